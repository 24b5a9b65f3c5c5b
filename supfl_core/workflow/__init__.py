"""What a user does with a task: plan training, keep models, summarize, explore, upload."""

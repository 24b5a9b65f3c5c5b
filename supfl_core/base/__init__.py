"""The vocabulary that every other package shares: videos, tasks, summaries, errors, storage."""

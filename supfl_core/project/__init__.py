"""What a user does with a task, the same in the app and on the command line.

In the order of use: `uploads` keeps files as a task folder, `training_plan` chooses the videos to
train on, `models` lists and saves a task's models, `summaries` gives a model's result on a video
with its scores and corrections, and `explore` follows one video as λ moves.
"""

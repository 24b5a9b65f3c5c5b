"""What a user does with a task, the same in the app and on the command line.

`project.Project` is their work on it: marks, steps, `models`, notes and `jobs`. Around it, in the
order of use: `uploads` keeps files as a task folder, `opening` loads it with the user's choices,
`training` makes a model, `review` asks about its doubts, `explore` follows one video as λ moves,
`report` compares all of them, and `transfer` takes the work elsewhere.
"""

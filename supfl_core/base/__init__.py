"""The vocabulary that every other package shares.

Start with `video` and `task`, which methods are given, and `summary`, which they return.
`annotations` has steps and marks, `segments` cuts frames into segments, and `splits` divides a
task's videos. `errors` and `limits` say what is refused, and `workspace` where things are stored.
"""

"""The vocabulary that every other package shares.

Start with `video`, which methods are given, and `summary`, which they return.
`annotations` has steps and marks, `signals` what was recorded, and `segments` how that is cut.
`errors` and `limits` say what is refused. `text` and `notes` are how these are put into words.
Nothing here opens a file.
"""

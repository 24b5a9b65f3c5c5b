"""A recording's files as signals.

`opening.py` chooses among features/, videos/, signals/ and what `lerobot.py` finds, and opens them.
`timing.py` gives each its rate and offset, for `videos.make_videos`.
"""

"""A recording's files as signals.

`unnamed.py` opens features/ or videos/ where they are all that a task has. Otherwise
`named.py` chooses among those in signals/, or those that `lerobot.py` finds, and opens them, with
`tables.py` for CSV and Parquet. Both ways end in `align.videos.make_videos`.
"""

"""A recording's files as signals.

`unnamed.py` opens features/ or videos/ where they are all that a task has. Otherwise `files.py`
finds the signals in a folder, or `lerobot.py` in a LeRobot data set, and `named.py` chooses and
opens them, with `tables.py` for CSV and Parquet. Both ways end in `align.videos.make_videos`.
"""

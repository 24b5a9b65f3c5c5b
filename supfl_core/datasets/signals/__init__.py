"""Tasks whose recordings have named signals.

`files.py` finds them in a folder and `lerobot.py` in a LeRobot data set. `opening.py` chooses and
opens them, with `tables.py` for CSV and Parquet, and `videos.py` puts them on one segment grid.
"""

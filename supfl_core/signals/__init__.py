"""A recording's features as one row per segment, from arrays or from the pictures of a video.

`features.py` has the sources that read or extract them on first use. `extraction.py` has
`prepare`, the one way to extract them ahead of that.
"""

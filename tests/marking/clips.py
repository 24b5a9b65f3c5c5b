"""Twenty seconds of features at 4 frames a second, and a summary of them."""

import numpy as np

from supfl_core.base.annotations import Mark
from supfl_core.base.summary import FoundStep, Summary
from supfl_core.marking import BOUNDARY, Add
from supfl_core.marking.files import SHEET


def frames():
    return np.random.default_rng(0).normal(size=(80, 3))


def three_chapters(video):
    """Cuts at 5 s and 12 s, with picks at 1 s, 6 s and 19 s."""
    picks = video.segment_at([1, 6, 19])
    spans = [("Chapter 1", 0.0, 5.0), ("pour", 5.0, 12.0), ("Chapter 3", 12.0, 20.0)]
    steps = tuple(
        FoundStep(*span, None, int(pick), naming="named" if span[0] == "pour" else "unnamed")
        for span, pick in zip(spans, picks, strict=True)
    )
    return Summary(video.name, "chapters", steps, video.edges)


def sheet_path(store, video):
    return SHEET.path(store.work.folder, store.work.stems[video])


def put(store, *marks, video="a", marks_at=None):
    """Add marks, given as (time, name), and boundaries, given as times."""
    pins = [Mark(*mark) if isinstance(mark, tuple) else Mark(mark, BOUNDARY) for mark in marks]
    return store.apply(video, Add({f"{pin.name}@{pin.time}": pin for pin in pins}, (), marks_at))

"""Reporting where segments cannot hold the annotations as they were written."""

from collections.abc import Sequence

import numpy as np

from supfl_core.base.notes import Notes
from supfl_core.base.video import Video
from supfl_core.datasets.align.steps import place

_OVERLAP = 1e-6
_ALL_BARE = "No video has steps or marks, so none can be trained on or scored yet"
_SOME_BARE = "Videos with no steps or marks are summarized, not trained on or scored"


def review(videos: Sequence[Video], notes: Notes) -> None:
    for video in videos:
        _review_steps(video, notes)
        segments = video.segment_at([mark.time for mark in video.marks])
        for i in np.flatnonzero(np.diff(segments) == 0):
            mark = video.marks[i + 1]
            where = place(video.name, mark.name, mark.time)
            notes.add("Marks in one segment with the mark before them count as one", where)
    _note_bare(videos, notes)


def renewed_notes(earlier: Sequence[str], videos: Sequence[Video]) -> tuple[str, ...]:
    """A task's notes, once its videos have gained or lost marks."""
    notes = Notes()
    _note_bare(videos, notes)
    kept = (note for note in earlier if not note.startswith((_ALL_BARE, _SOME_BARE)))
    return (*kept, *notes.sentences())


def _note_bare(videos: Sequence[Video], notes: Notes) -> None:
    bare = [video.name for video in videos if not video.steps and not video.marks]
    if len(bare) == len(videos):
        notes.add(_ALL_BARE)
    elif bare:
        notes.add(_SOME_BARE, *bare)


def _review_steps(video: Video, notes: Notes) -> None:
    steps = video.steps or ()
    overlapping, reach = False, 0.0
    for step in steps:
        if step.start < reach - _OVERLAP:
            overlapping = True
            where = place(video.name, step.name, step.start)
            notes.add("Where steps overlap, the one that starts later holds the time", where)
        reach = max(reach, step.end)
    # A step longer than this contains a whole segment, which spares most videos the full check.
    safe = float((video.times[1:, 1] - video.times[:-1, 0]).max(initial=0)) or video.duration
    if overlapping or any(min(step.end, video.duration) - step.start < safe for step in steps):
        held = set(np.asarray(video.occurrences).tolist())
        for step in (step for i, step in enumerate(steps) if i not in held):
            notes.add(
                "Steps too short to fill most of any segment have no representative (a smaller "
                "`segment_frames` keeps them)",
                place(video.name, step.name, step.start),
            )

"""From picks to a whole summary: clusters and chapters."""

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.summary import Chapter, Summary, numbered
from supfl_core.base.video import Video
from supfl_core.selection import assign, assign_intervals, distances


def summary_from_picks(
    video: Video,
    method: str,
    embedding: Floats,
    picks: Ints,
    assignment: Ints | None = None,
    lam: float | None = None,
) -> Summary:
    """Cluster the segments around `picks`, unless `assignment` does, and cut the chapters."""
    picks = np.unique(picks).astype(np.int64)
    if assignment is not None and np.all(np.diff(assignment) >= 0):
        stretches = assignment
    else:
        rows = distances(embedding[picks], to=embedding)
        stretches = assign_intervals(rows, picks)
        assignment = assign(rows, picks) if assignment is None else assignment
    return Summary(video.name, method, picks, assignment, chapters_of(video, stretches), lam)


def chapters_of(video: Video, stretches: Ints) -> tuple[Chapter, ...]:
    """Numbered chapters from an assignment in which each pick covers one stretch of time."""
    picks, firsts = np.unique(stretches, return_index=True)
    cuts = video.edges[np.append(firsts, video.n_segments)].tolist()
    return tuple(
        Chapter(cuts[i], cuts[i + 1], numbered(i + 1), int(pick)) for i, pick in enumerate(picks)
    )

"""Where a person's time is best spent: which summaries to check, and which videos to mark."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.summary import Summary
from supfl_core.base.video import Video, as_videos
from supfl_core.learning.pointwise import unit_radius
from supfl_core.methods.protocol import Method, capabilities
from supfl_core.procedure.grid import CellState, StepGrid, StepRow, group_steps
from supfl_core.selection import distances
from supfl_core.selection.search import spread

UNUSUAL = 1.0  # Standard deviations above the task's mean, from which a reason is given.
SKETCH_SEGMENTS = 24
MAX_TARGETS = 2000
_WORDS: dict[CellState, str] = {
    "skipped": "skipped",
    "not_found": "not found",
    "reordered": "out of order",
    "repeated": "repeated",
}


@dataclass(frozen=True)
class Concern:
    """How much a video's summary needs checking, and why.

    Attributes:
        video: Its name.
        score: In standard deviations above the mean of its task.
        reasons: Each in a short sentence.
        brief: The reasons in a few words, such as "2 not found, poor fit".
    """

    video: str
    score: float
    reasons: tuple[str, ...]
    brief: str = ""


def review_order(
    method: Method[Any],
    videos: Sequence[Video],
    summaries: Sequence[Summary],
    *,
    grid: StepGrid | None = None,
) -> list[Concern]:
    """Rank summaries by how doubtful they are, without labels and against one another.

    Args:
        method: The method whose embedding says how alike segments are.
        videos: Recordings of one task.
        summaries: One for each video, in the same order.
        grid: The result of `group_steps` for them, if you have it already.

    Returns:
        A concern for each video, the most doubtful first.

    Raises:
        InputError: If these are not videos, or the summaries are not theirs.
    """
    videos = as_videos(videos)
    grid = grid or group_steps(method, videos, summaries)
    if not videos:
        return []
    rows = zip(videos, summaries, grid.rows, strict=True)
    signs = _standardized(np.array([_signs(method, *each) for each in rows]))
    scores = _standardized(signs.sum(axis=1))
    concerns = [
        Concern(row.video, float(score), *_reasons(grid, row, cost, misfit))
        for row, score, (cost, misfit, _) in zip(grid.rows, scores, signs, strict=True)
    ]
    return sorted(concerns, key=lambda concern: -concern.score)


def next_to_mark(
    method: Method[Any], unmarked: Sequence[Video], marked: Sequence[Video]
) -> list[str]:
    """Order unmarked videos by how much each adds to the marked ones.

    This is facility location again, with videos as facilities: each next one most lowers the
    distance from the unmarked videos' segments to the nearest segment of a marked video.

    Args:
        method: The method whose embedding says how alike segments are.
        unmarked: The videos to choose from.
        marked: The videos that have marks already. May be empty.

    Returns:
        The names of all the unmarked videos, the one to mark next first.

    Raises:
        InputError: If these are not videos.
    """
    unmarked, marked = as_videos(unmarked, "unmarked"), as_videos(marked, "marked")
    appearance = capabilities(method).appearance
    if not unmarked:
        return []
    sketches = [spread(appearance(video), SKETCH_SEGMENTS) for video in (*unmarked, *marked)]
    targets = spread(np.concatenate(sketches[: len(unmarked)]), MAX_TARGETS)
    costs = np.array([distances(sketch, to=targets).min(axis=0) for sketch in sketches])
    nearest = costs[len(unmarked) :].min(axis=0, initial=costs.max())
    waiting, order = list(range(len(unmarked))), []
    while waiting:
        best = waiting.pop(int(np.minimum(costs[waiting], nearest).sum(axis=1).argmin()))
        nearest = np.minimum(nearest, costs[best])
        order.append(unmarked[best].name)
    return order


def _signs(
    method: Method[Any], video: Video, summary: Summary, row: StepRow
) -> tuple[float, float, float]:
    """The mean encoding cost, the chapters' misfit to their steps, and the missing steps."""
    points = unit_radius(capabilities(method).appearance(video))
    cost = np.linalg.norm(points - points[summary.assignment], axis=1).mean()
    # An unusual order is given as a reason, but it does not predict a poor summary.
    missing = sum(cell.state in ("skipped", "not_found") for cell in row.cells)
    return float(cost), float(np.mean(row.misfits)), missing


def _reasons(
    grid: StepGrid, row: StepRow, cost: float, misfit: float
) -> tuple[tuple[str, ...], str]:
    """The reasons in full, and in brief."""
    reasons = {}
    for state, word in _WORDS.items():
        if steps := grid.having(row, state):
            reasons[f"{word.capitalize()}: {', '.join(steps)}"] = f"{len(steps)} {word}"
    if cost > UNUSUAL:
        reasons["Its picks cover it less well than usual"] = "poor fit"
    if misfit > UNUSUAL:
        reasons["Its chapters look unlike those of other videos"] = "unusual"
    return tuple(reasons), ", ".join(reasons.values())


def _standardized(values: Floats) -> Floats:
    return np.asarray((values - values.mean(axis=0)) / (values.std(axis=0) + 1e-9))

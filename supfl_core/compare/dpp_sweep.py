"""The DPP on a task's own videos: a quick fit to look at, and precision against recall."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from supfl_core.base.annotations import Mark
from supfl_core.base.content import fingerprint
from supfl_core.base.errors import InputError
from supfl_core.base.progress import Progress
from supfl_core.base.video import Video
from supfl_core.dpp.synthetic import OMEGAS, OperatingPoint
from supfl_core.methods.baselines.dpp import DppLme, DppMle
from supfl_core.methods.protocol import Method
from supfl_core.scores.picks import benchmark_k, score_marks
from supfl_core.system.progress_bar import progress_bar
from supfl_core.task import Task

_QUICK_VIDEOS, _QUICK_EPOCHS = 8, 4


def quick_dpp(task: Task, video: Video) -> Method[Any] | None:
    """A `dpp-lme` fitted briefly on a few annotated videos other than `video`, if there are any."""
    others = [other for other in task.annotated if other.name != video.name]
    return DppLme(epochs=_QUICK_EPOCHS).fit(others[:_QUICK_VIDEOS]) if others else None


def omega_sweep(
    task: Task,
    omegas: Sequence[float] = OMEGAS,
    *,
    tradeoff: float | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> list[OperatingPoint]:
    """Fit `dpp-mle`, then `dpp-lme` at each ω, and let each choose its own number of picks.

    On the test videos, picks are matched to marks (or to the middles of steps) one to one in time,
    so a second pick in a step costs precision.

    Args:
        task: A task with at least two annotated videos.
        omegas: The values of ω, the cost of a missed pick against that of an extra one.
        tradeoff: The weight of the margin term. By default the number of key-steps, at which it
            pulls about as hard as the likelihood.
        seed: For the split and for the fits.
        progress: Called before each fit, with the fits done, the fits in all, and a few words.

    Returns:
        Mean precision, recall and number of picks: first of `dpp-mle`, whose `omega` is None, and
        then for each ω. `sf.plots.precision_recall` draws them.

    Raises:
        InputError: There is no annotated video to learn from, or none to score.
    """
    train, test = sweep_videos(task, seed)
    if not test:
        raise InputError(
            "A sweep of ω needs two annotated videos: one to learn from, one to score."
        )
    tradeoff = benchmark_k(train) if tradeoff is None else tradeoff
    points: list[OperatingPoint] = []
    report = progress or progress_bar("Sweeping ω")
    for omega in (None, *omegas):
        what = "Likelihood" if omega is None else f"ω = {omega:.3g}"
        report(len(points), len(omegas) + 1, what)
        method = DppMle(seed) if omega is None else DppLme(seed, omega=omega, tradeoff=tradeoff)
        method.fit(train)
        rows = []
        for video in test:
            summary = method.summarize(video)
            matched = score_marks(video, summary)
            rows.append((matched.precision, matched.recall, summary.k))
        points.append(OperatingPoint(omega, *np.mean(rows, axis=0).tolist()))
    return points


def against_likelihood(points: Sequence[OperatingPoint]) -> str:
    """Say what a sweep shows: where the margin beats the likelihood's point, and where it loses."""
    plain, *margins = points
    claims = []
    for name in ("precision", "recall"):
        theirs = round(100 * getattr(plain, name))
        best = max(round(100 * getattr(point, name)) for point in margins)
        if best > theirs:
            claims.append(
                f"The margin can raise {name} from the likelihood's {theirs}% to {best}%."
            )
        else:
            claims.append(f"No ω beats the likelihood's {name} of {theirs}%.")
    if not any(p.precision > plain.precision and p.recall > plain.recall for p in margins):
        claims.append("No ω is better in both.")
    return " ".join(claims)


def sweep_videos(task: Task, seed: int = 0) -> tuple[list[Video], list[Video]]:
    """The videos that `omega_sweep` learns from, and those that it scores."""
    train, validation, test = task.split(seed=seed)
    learned = [video for video in train + validation if video.annotated]
    return learned, [_with_marks(video) for video in test if video.annotated]


def sweep_stamp(task: Task) -> str:
    """Changes with the videos, steps and marks that a sweep rests on. It reads no features."""
    videos = task.annotated
    return fingerprint([(v.name, v.duration, v.steps, v.marks, v.marks_at) for v in videos])


def _with_marks(video: Video) -> Video:
    if video.marks:
        return video
    middles = video.centres[video.representatives].tolist()
    return replace(video, marks=tuple(Mark(time) for time in middles), marks_at="middle")

"""From cells to the rows of a table: tuning's choice, means, and differences with intervals."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from supfl_core.base.arrays import Floats
from supfl_core.compare.store import Cell, Outcome
from supfl_core.learning.validation import headline
from supfl_core.scores.picks import mean_scores
from supfl_core.scores.segmentation import ALL_SCORE_TITLES, Tally

LEVEL = 0.95
FEWEST_VIDEOS = 4
_RESAMPLES = 5_000


@dataclass(frozen=True)
class Estimate:
    """One score of one row, as fractions. What cannot be known is None.

    Attributes:
        mean: Over test videos, each first averaged over the trials that tested it. The
            field's scores are pooled over each trial's videos first.
        spread: The standard deviation between trials.
        difference: From `ufl`, on the same videos.
        low, high: The ends of that difference's 95% interval.
    """

    mean: float
    spread: float | None = None
    difference: float | None = None
    low: float | None = None
    high: float | None = None


class ChosenFit(NamedTuple):
    """A trial: the cell that validation chose for one split and seed, with its outcome."""

    cell: Cell
    outcome: Outcome


@dataclass(frozen=True)
class Row:
    """One method, or one variant of it, on one task.

    Attributes:
        task: The task's name, or "Average".
        method: The row's name in the tables.
        scores: An estimate by score, such as "f1".
        trials: The finished trials: for each split and seed, the fit that validation chose.
        planned: How many trials the row has once it is complete.
        group: In a row of `Results.groups`, the value that its test videos share.
    """

    task: str
    method: str
    scores: Mapping[str, Estimate]
    trials: tuple[ChosenFit, ...]
    planned: int
    group: str = ""

    @property
    def complete(self) -> bool:
        """Whether all planned trials have finished."""
        return len(self.trials) == self.planned

    @property
    def validation(self) -> dict[str, float]:
        """The mean scores on validation videos, as fractions."""
        return mean_scores(trial.outcome.validation for trial in self.trials)

    @property
    def supervision(self) -> str:
        """What the method learned from, in words."""
        return "; ".join(dict.fromkeys(trial.cell.supervision for trial in self.trials))

    @property
    def tallies(self) -> list[Tally]:
        """Each trial's counts by step, for each of its test videos that has true steps."""
        return [tally for trial in self.trials for tally in trial.outcome.tallies]

    @property
    def chosen(self) -> list[Mapping[str, Any]]:
        """The changes of settings that each trial was made with."""
        return [trial.cell.changes for trial in self.trials]

    @property
    def n_videos(self) -> int:
        """The number of distinct test videos behind the scores."""
        return len({(t.cell.task, video) for t in self.trials for video in t.outcome.test})


def choose(cells: Iterable[Cell], outcomes: Mapping[str, Outcome]) -> list[ChosenFit | None]:
    """For each split and seed among one row's cells, the candidate with the best validation F1.

    Ties go to the earlier candidate. None while a candidate is pending, or if all failed.
    """
    trials = []
    for _, group in groupby(cells, lambda cell: (cell.task, cell.fold, cell.seed)):
        candidates = list(group)
        done = [ChosenFit(cell, outcomes[cell.key]) for cell in candidates if cell.key in outcomes]
        usable = [trial for trial in done if not trial.outcome.error]
        trials.append(max(usable, key=_merit) if usable and len(done) == len(candidates) else None)
    return trials


def _merit(trial: ChosenFit) -> float:
    return headline(trial.outcome.validation) if trial.outcome.validation else 0.0


def estimates(trials: Sequence[ChosenFit], reference: Sequence[ChosenFit]) -> dict[str, Estimate]:
    """The scores that the trials have on all of their tasks, each task with equal weight."""
    found = {score: _estimate(trials, reference, score) for score in ALL_SCORE_TITLES if trials}
    return {score: estimate for score, estimate in found.items() if estimate}


def _estimate(
    trials: Sequence[ChosenFit], reference: Sequence[ChosenFit], score: str
) -> Estimate | None:
    """The difference is known if the reference has this score on the same splits and videos."""
    means, differences = [], []
    for task, group in groupby(trials, lambda trial: trial.cell.task):
        own = list(group)
        folds = {trial.cell.fold for trial in own}
        paired = [t for t in reference if t.cell.task == task and t.cell.fold in folds]
        ours, theirs = (mean_scores(_by_video(t, score) for t in side) for side in (own, paired))
        if not ours:
            return None
        means.append(np.mean(list(ours.values())))
        if {trial.cell.fold for trial in paired} == folds and ours.keys() == theirs.keys():
            differences.append(np.array([value - theirs[video] for video, value in ours.items()]))
    by_trial = [np.mean(list(values.values())) for t in trials if (values := _by_video(t, score))]
    spread = float(np.std(by_trial, ddof=1)) if len(means) == 1 < len(by_trial) else None
    gain = paired_difference(differences) if len(differences) == len(means) else ()
    return Estimate(float(np.mean(means)), spread, *gain)


def _by_video(trial: ChosenFit, score: str) -> dict[str, float]:
    return {video: own[score] for video, own in trial.outcome.per_video.items() if score in own}


def paired_difference(differences: Sequence[Floats]) -> tuple[float, float | None, float | None]:
    """The mean over tasks of the mean difference over videos, and the ends of its 95% interval.

    `differences` has one array per task, of one method's score less the other's on each video.
    Videos are resampled within their task. The ends are None where there are too few.

    The plain percentile interval is too narrow for ten videos. So it is widened by as much as
    turns a normal interval into Student's, with Welch's degrees of freedom.
    """
    sizes = np.array([len(values) for values in differences])
    centre = float(np.mean([values.mean() for values in differences]))
    if sizes.min() < 2 or sizes.sum() < FEWEST_VIDEOS:
        return centre, None, None
    variances = np.array([values.var(ddof=1) for values in differences]) / sizes
    if not variances.any():
        return centre, centre, centre
    rng = np.random.default_rng(0)
    errors = [
        rng.choice(values - values.mean(), (_RESAMPLES, n)).mean(axis=1) * math.sqrt(n / (n - 1))
        for values, n in zip(differences, sizes, strict=True)
    ]
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    tail = (1 - LEVEL) / 2
    low, high = np.quantile(np.mean(errors, axis=0), [tail, 1 - tail])
    widening = stdtrit(freedom, tail) / ndtri(tail)
    return centre, float(centre + widening * low), float(centre + widening * high)

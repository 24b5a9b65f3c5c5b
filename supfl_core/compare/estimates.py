"""From cells to the rows of a table: tuning's choice, means, and differences with intervals."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from supfl_core.base.arrays import Floats
from supfl_core.compare.cells import Cell, Outcome
from supfl_core.learning.validation import headline
from supfl_core.scores.picks import mean_scores
from supfl_core.scores.segmentation import ALL_SCORE_TITLES, Tally

AVERAGE = "Average"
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


@dataclass(frozen=True)
class ChosenFit:
    """The cell that validation chose for one split and seed."""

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


def choose(cells: Sequence[Cell], outcomes: Mapping[str, Outcome]) -> tuple[ChosenFit | None, ...]:
    """For each split and seed among one row's cells, the candidate with the best validation F1.

    Ties go to the earlier candidate. None while a candidate is pending, or if all failed.
    """
    groups = defaultdict(list)
    for cell in cells:
        groups[cell.fold, cell.seed].append(cell)
    trials = []
    for candidates in groups.values():
        done = [ChosenFit(cell, outcomes[cell.key]) for cell in candidates if cell.key in outcomes]
        usable = [trial for trial in done if not trial.outcome.error]
        settled = usable and len(done) == len(candidates)
        trials.append(max(usable, key=_merit) if settled else None)
    return tuple(trials)


def task_row(
    task: str, method: str, trials: Sequence[ChosenFit | None], reference: Row | None
) -> Row:
    finished = tuple(trial for trial in trials if trial)
    per_trial = [mean_scores(trial.outcome.per_video.values()) for trial in finished]
    scores = {}
    for score in ALL_SCORE_TITLES:
        if values := _per_video(finished, score):
            means = [mean[score] for mean in per_trial if score in mean]
            spread = float(np.std(means, ddof=1)) if len(means) > 1 else None
            differences = [_differences(finished, reference, score)]
            scores[score] = _estimate(values.values(), spread, differences)
    return Row(task, method, scores, finished, len(trials))


def average_row(rows: Sequence[Row], references: Sequence[Row | None]) -> Row:
    """One method over all tasks, each with equal weight, in the scores that they all have."""
    scores = {}
    for score in ALL_SCORE_TITLES:
        if all(score in row.scores for row in rows):
            differences = [
                _differences(row.trials, reference, score)
                for row, reference in zip(rows, references, strict=True)
            ]
            scores[score] = _estimate([row.scores[score].mean for row in rows], None, differences)
    trials = tuple(trial for row in rows for trial in row.trials)
    return Row(AVERAGE, rows[0].method, scores, trials, sum(row.planned for row in rows))


def _merit(trial: ChosenFit) -> float:
    validation = trial.outcome.validation
    return headline(validation) if validation else 0.0


def _per_video(trials: Iterable[ChosenFit], score: str) -> dict[str, float]:
    return mean_scores(
        {video: own[score] for video, own in trial.outcome.per_video.items() if score in own}
        for trial in trials
    )


def _differences(trials: Sequence[ChosenFit], reference: Row | None, score: str) -> Floats | None:
    """Per video, the score less the reference's on the same splits. None if that is not known."""
    if reference is None or reference.method == trials[0].cell.variant:
        return None
    folds = {trial.cell.fold for trial in trials}
    paired = [trial for trial in reference.trials if trial.cell.fold in folds]
    if {trial.cell.fold for trial in paired} != folds:
        return None
    ours, theirs = _per_video(trials, score), _per_video(paired, score)
    if ours.keys() != theirs.keys():
        return None
    return np.array([value - theirs[video] for video, value in ours.items()])


def _estimate(
    values: Iterable[float], spread: float | None, differences: Sequence[Floats | None]
) -> Estimate:
    mean = float(np.mean(list(values)))
    known = [per_video for per_video in differences if per_video is not None]
    if len(known) < len(differences):
        return Estimate(mean, spread)
    difference = float(np.mean([per_video.mean() for per_video in known]))
    low, high = paired_interval(known) or (None, None)
    return Estimate(mean, spread, difference, low, high)


def paired_interval(differences: Sequence[Floats]) -> tuple[float, float] | None:
    """A 95% interval for the mean over tasks of the mean difference over videos.

    `differences` has one array per task, of one method's score less the other's on each video.
    Videos are resampled within their task. None where there are too few to resample.

    The plain percentile interval is too narrow for ten videos. So it is widened by as much as
    turns a normal interval into Student's, with Welch's degrees of freedom.
    """
    sizes = np.array([len(values) for values in differences])
    if sizes.min() < 2 or sizes.sum() < FEWEST_VIDEOS:
        return None
    centre = float(np.mean([values.mean() for values in differences]))
    variances = np.array([values.var(ddof=1) for values in differences]) / sizes
    if not variances.any():
        return centre, centre
    rng = np.random.default_rng(0)
    errors = [
        rng.choice(values - values.mean(), (_RESAMPLES, n)).mean(axis=1) * math.sqrt(n / (n - 1))
        for values, n in zip(differences, sizes, strict=True)
    ]
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    tail = (1 - LEVEL) / 2
    low, high = np.quantile(np.mean(errors, axis=0), [tail, 1 - tail])
    widening = stdtrit(freedom, tail) / ndtri(tail)
    return float(centre + widening * low), float(centre + widening * high)

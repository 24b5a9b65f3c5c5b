"""Giving every segment of some videos a step, when nothing is known of the steps but their number.

Too many steps are found first, and the most alike are then merged. Looking for the right number at
once spends several on a long step that varies, and leaves short ones to share one.
In between, Viterbi training refines them: the decoder labels the videos anew, with the steps' looks
and habits taken from the labels so far.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.progress import Progress
from supfl_core.learning.grouping import describe, group
from supfl_core.learning.order import usual_order
from supfl_core.methods.decoding import FINEST, LEAST_CHANCE, Evidence, Habits, StepProblem
from supfl_core.scores.picks import runs
from supfl_core.selection import distances, select, suggest_k

SURPLUS = 1.5
ROUNDS = 2
# Chosen on training videos.
SHARPNESS = 0.06  # Neighbouring segments are far from independent, so the Gaussians are too sure.
LOOKS, PLACES = 1.4, 0.4  # The weights of how a step looks, and of when it comes.
SHRINKAGE = 0.3
DISTANCES = 0.4  # Their weight, where an embedding that was learned from marks has 1.


@dataclass(frozen=True, eq=False)
class Looks:
    """What each of K steps looks like, as Gaussians with one covariance, and when it comes.

    Attributes:
        weights: (e + 1, K) of the linear discriminants. The last row is the constant.
        places: (2, K) the mean and standard deviation of the share of a video that has passed.
        length: Of a typical step, in segments.
        least_look: Is added to the chance that its look gives a step.
        least_chance, finest: As in `Evidence`.
    """

    weights: Floats
    places: Floats
    length: float
    least_look: float = 0.0
    least_chance: float = LEAST_CHANCE
    finest: float = FINEST

    def evidence(self, points: Floats) -> Evidence:
        """What the decoder needs of one video's (n, e) points. Nothing is known of boundaries."""
        n, (mean, spread) = len(points), self.places
        looks = softmax(SHARPNESS * (points @ self.weights[:-1] + self.weights[-1]), axis=1)
        places = ((_passed(n)[:, None] - mean) / spread) ** 2 / 2 + np.log(spread)
        odds = (looks + self.least_look) ** LOOKS * np.exp(-PLACES * places)
        chances = np.pad(odds / odds.sum(axis=1, keepdims=True), ((0, 0), (0, 1)))
        seen = self.length, DISTANCES * points, np.zeros(n), chances, np.full(n, 1 / self.length)
        # A step that was found may hold two true ones, so it is free to come back.
        return Evidence(
            *seen, one_run=False, idle=False, least_chance=self.least_chance, finest=self.finest
        )


def fitted(videos: Sequence[Floats], labels: Sequence[Ints], k: int) -> tuple[Looks, Habits]:
    """The model of K steps that the labels of these (n, e) videos give."""
    points, steps = np.concatenate(videos), np.concatenate(labels)
    means = _step_means(points, steps, k)
    covariance = np.atleast_2d(np.cov((points - means[steps]).T, bias=True))
    ridge = SHRINKAGE * covariance.diagonal().mean() + 1e-4 / len(covariance)
    slopes = np.linalg.solve(covariance + ridge * np.eye(len(covariance)), means.T)
    weights = np.vstack([slopes, -(means.T * slopes).sum(axis=0) / 2])

    passed = np.concatenate([_passed(len(own)) for own in labels])
    counts = np.bincount(steps, minlength=k) + 0.5  # Each mean is drawn towards the middle.
    when = (np.bincount(steps, passed, k) + 0.25) / counts
    variances = np.bincount(steps, (passed - when[steps]) ** 2, k) / counts
    spans = [runs(own) for own in labels]
    length = len(steps) / sum(map(len, spans))
    orders = [own[each[:, 0]] for own, each in zip(labels, spans, strict=True)]
    habits = Habits.fit(orders, [np.diff(each)[:, 0] / length for each in spans], k)
    return Looks(weights, np.array([when, np.sqrt(variances + 0.1**2)]), length), habits


def decoded(points: Floats, looks: Looks, habits: Habits) -> Ints:
    """(n,) the likeliest step of each segment."""
    labels, firsts, ends = np.transpose(StepProblem(looks.evidence(points), habits).steps())
    return np.repeat(labels, ends - firsts)


def shared_steps(videos: Sequence[Floats], count: int, progress: Progress) -> list[Ints]:
    """Each segment's step in each of the (n, e) videos. Steps are numbered in their usual order.

    There are fewer than `count` only if the videos do not hold that many different stretches.
    """
    many = int(SURPLUS * count)
    pieces: list[Ints] = []
    for points in videos:
        progress(len(pieces), 2 * len(videos), "Cutting the videos into chapters")
        pieces.append(_cut(points, max(many, suggest_k(distances(points)))))
    progress(len(videos), 2 * len(videos), "Sorting the chapters into steps")
    described = [
        describe(x, np.eye(own[-1] + 1)[own].T) for x, own in zip(videos, pieces, strict=True)
    ]
    grouping = group(described, [[""] * len(own) for own in described], many)
    labels = [steps[own] for steps, own in zip(grouping.steps, pieces, strict=True)]
    labels = _refined(videos, labels, count)
    while _count(labels) > count:
        labels = _merged(videos, labels)
    for _ in range(ROUNDS):
        labels = _refined(videos, labels, count)
    ranks = np.argsort(usual_order([own[runs(own)[:, 0]].tolist() for own in labels]))
    return [ranks[own] for own in labels]


def divided(videos: Sequence[Floats], labels: Sequence[Ints], step: int, new: int) -> list[Ints]:
    """Give a part of one step the label `new`.

    Each stretch of it is cut in two, and the pieces are sorted into two kinds. That parts two steps
    that come in a row, as well as two that look alike.
    """
    pieces = []
    for i, (points, own) in enumerate(zip(videos, labels, strict=True)):
        for first, end in (span for span in runs(own) if own[span[0]] == step):
            pieces += [(i, slice(*first + span)) for span in runs(_cut(points[first:end], 2))]
    result = [own.copy() for own in labels]
    if len(pieces) < 2:
        return result
    looks = np.array([videos[i][span].mean(axis=0) for i, span in pieces])
    centred = looks - looks.mean(axis=0)
    kinds = (centred @ np.linalg.svd(centred, full_matrices=False)[2][0] > 0).astype(np.int64)
    for _ in range(10):
        kinds = distances(_step_means(looks, kinds, 2), to=looks).argmin(axis=0)
    for (i, span), kind in zip(pieces, kinds, strict=True):
        result[i][span] = step if kind == kinds[0] else new
    return result


def _cut(points: Floats, k: int) -> Ints:
    """(n,) the number of each segment's chapter."""
    chapters = select(distances(points), k=min(k, len(points)), solver="intervals").assignment
    return np.unique(chapters, return_inverse=True)[1]


def _refined(videos: Sequence[Floats], labels: list[Ints], least: int) -> list[Ints]:
    """A round of Viterbi training, unless it would leave fewer than `least` steps."""
    model = fitted(videos, labels, _count(labels))
    refined = _renumbered([decoded(points, *model) for points in videos])
    return refined if _count(refined) >= min(least, _count(labels)) else labels


def _merged(videos: Sequence[Floats], labels: list[Ints]) -> list[Ints]:
    """Merge two steps by Ward's criterion, in which a step weighs as many videos as have it."""
    k = _count(labels)
    means = _step_means(np.concatenate(videos), np.concatenate(labels), k)
    means /= np.linalg.norm(means, axis=1, keepdims=True) + 1e-12
    having = np.sum([np.bincount(own, minlength=k) > 0 for own in labels], axis=0)
    costs = (1 - means @ means.T) / np.add.outer(1 / having, 1 / having)
    np.fill_diagonal(costs, np.inf)
    kept, gone = np.unravel_index(costs.argmin(), costs.shape)
    return _renumbered([np.where(own == gone, kept, own) for own in labels])


def _renumbered(labels: list[Ints]) -> list[Ints]:
    used = np.unique(np.concatenate(labels))
    return [np.searchsorted(used, own) for own in labels]


def _count(labels: Sequence[Ints]) -> int:
    return int(max(own.max() for own in labels)) + 1


def _step_means(points: Floats, steps: Ints, k: int) -> Floats:
    """(k, e) the mean of each step's points, or 0 where it has none."""
    sums = np.zeros((k, points.shape[1]))
    np.add.at(sums, steps, points)
    return sums / np.bincount(steps, minlength=k).clip(min=1)[:, None]


def _passed(n: int) -> Floats:
    return (np.arange(n) + 0.5) / n

"""What each of K steps looks like, when it comes, how long it lasts and what follows it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.scores.steps import runs
from supfl_core.selection.labelled import LabelledProblem

# The weights of the costs, chosen on training videos. Sums over segments are per typical step.
DISTANCES = 2.0
LOOKS = 7.0
PLACES = 2.0
LENGTHS = 0.75
ORDER = 1.2
SHARPNESS = 0.06  # Neighbouring segments are far from independent, so the Gaussians are too sure.
LEAST_CHANCE = 0.02
SHRINKAGE = 0.3
LONGEST = 7  # Typical steps in one interval. A longer step is several intervals in a row.


@dataclass(frozen=True, eq=False)
class StepModel:
    """A semi-Markov model, whose steps are Gaussians with one covariance.

    Attributes:
        weights: (e + 1, K) of the linear discriminants. The last row is the constant.
        places: (2, K) the mean and standard deviation of the share of a video that has passed.
        lengths: (2, K) the same of the logarithm of the length, in segments.
        follows: (K + 1, K + 1) the chance of the column's step after the row's. The last row is
            the start, and the last column the end.
    """

    weights: Floats
    places: Floats
    lengths: Floats
    follows: Floats

    @classmethod
    def fit(cls, videos: Sequence[Floats], labels: Sequence[Ints], k: int) -> "StepModel":
        """From each video's (n, e) points and their steps, (n,)."""
        points, steps = np.concatenate(videos), np.concatenate(labels)
        means = step_means(points, steps, k)
        covariance = np.atleast_2d(np.cov((points - means[steps]).T, bias=True))
        ridge = SHRINKAGE * covariance.diagonal().mean() + 1e-4 / len(covariance)
        slopes = np.linalg.solve(covariance + ridge * np.eye(len(covariance)), means.T)
        weights = np.vstack([slopes, -(means.T * slopes).sum(axis=0) / 2])

        follows, stretches = np.full((k + 1, k + 1), 2 / k), [runs(own) for own in labels]
        orders = [own[spans[:, 0]] for own, spans in zip(labels, stretches, strict=True)]
        for order in orders:
            np.add.at(follows, (np.append(k, order), np.append(order, k)), 1)
        passed = np.concatenate([_passed(len(own)) for own in labels])
        sizes = np.diff(np.concatenate(stretches))[:, 0]
        return cls(
            weights,
            _normals(passed, steps, k, least_spread=0.1),
            _normals(np.log(sizes), np.concatenate(orders), k, least_spread=0.3),
            follows / follows.sum(axis=1, keepdims=True),
        )

    def surprise(self, points: Floats) -> Floats:
        """(n, K) what each segment pays for each step, by its look and its place in the video."""
        scores = SHARPNESS * (points @ self.weights[:-1] + self.weights[-1])
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        looks = -np.log(odds / odds.sum(axis=1, keepdims=True) + LEAST_CHANCE)
        mean, spread = self.places
        places = ((_passed(len(points))[:, None] - mean) / spread) ** 2 / 2 + np.log(spread)
        return np.asarray(LOOKS * looks + PLACES * places)

    def labels(self, points: Floats, least: int = 1) -> Ints:
        """(n,) the likeliest step of each segment, in stretches of at least `least`."""
        n, (mean, spread) = len(points), self.lengths
        typical, least = np.exp(mean + spread**2 / 2).mean(), min(least, n)
        sizes = np.arange(min(max(int(LONGEST * typical), 2 * least), n) + 1)[:, None]
        lengths = LENGTHS * ((np.log(sizes.clip(min=1)) - mean) / spread) ** 2 / 2
        problem = LabelledProblem(
            points=points * (DISTANCES / typical),
            opening=np.zeros(n),
            labels=self.surprise(points) / typical,
            outliers=np.full(n, 1e6),
            cuts=np.zeros(n + 1),
            lengths=np.where(sizes < least, np.inf, lengths),
            follows=-ORDER * np.log(self.follows),
            gap=0.0,
            returns=np.zeros(len(mean)),
        )
        labels, firsts, ends = np.transpose(problem.solve().steps)
        return np.repeat(labels, ends - firsts)


def step_means(points: Floats, steps: Ints, k: int) -> Floats:
    """(k, e) the mean of each step's points, or 0 where it has none."""
    sums = np.zeros((k, points.shape[1]))
    np.add.at(sums, steps, points)
    return sums / np.bincount(steps, minlength=k).clip(min=1)[:, None]


def _passed(n: int) -> Floats:
    return (np.arange(n) + 0.5) / n


def _normals(values: Floats, steps: Ints, k: int, least_spread: float) -> Floats:
    """(2, k) each step's mean and spread. The mean is drawn towards that of all steps."""
    counts = np.bincount(steps, minlength=k) + 0.5
    means = (np.bincount(steps, values, k) + values.mean() / 2) / counts
    variances = np.bincount(steps, (values - means[steps]) ** 2, k) / counts
    return np.array([means, np.sqrt(variances + least_spread**2)])

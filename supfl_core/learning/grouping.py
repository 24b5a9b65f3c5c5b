"""Sorting the pieces of many videos into the steps of their task, with or without names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from supfl_core.base.arrays import Floats, Ints

STARTS = 6
ROUNDS = 10
TIME_WEIGHT = 1.0
LENGTH_WEIGHT = 0.25
REPEAT_COST = 0.25  # In squared distance between descriptions, whose appearance has length 1.


@dataclass(frozen=True, eq=False)
class Grouping:
    """For each video, the step of each piece.

    `names` has a name for each step, empty where none of its pieces has one.
    """

    steps: tuple[Ints, ...]
    names: tuple[str, ...]


def describe(embedding: Floats, membership: Floats) -> Floats:
    """How each piece looks beside the rest of its video, when it comes, and how long it lasts.

    `embedding` is (n, e), and `membership` (pieces, n) says which segments each piece holds.
    """
    n = len(embedding)
    sizes = membership.sum(axis=1)
    appearance = membership @ (embedding - embedding.mean(axis=0))
    appearance /= np.linalg.norm(appearance, axis=1, keepdims=True) + 1e-12
    when = membership @ ((np.arange(n) + 0.5) / n) / sizes
    return np.column_stack([appearance, TIME_WEIGHT * when, LENGTH_WEIGHT * np.log(sizes / n)])


def group(descriptions: Sequence[Floats], names: Sequence[Sequence[str]], n_steps: int) -> Grouping:
    """K-means in which a video pays for using a step twice, and named pieces stay in their step.

    There is a step for each name, and unnamed ones up to `n_steps` if some pieces have no name.
    Each start takes those from one video. The result does not depend on chance.
    """
    known = list(dict.fromkeys(name for video in names for name in video if name))
    numbers = {name: i for i, name in enumerate(known)}
    fixed = [np.array([numbers.get(name, -1) for name in video]) for video in names]
    pieces, given = np.concatenate(descriptions), np.concatenate(fixed)
    named = _means(pieces, given, np.zeros((len(known), pieces.shape[1])))
    open_videos = [d[f < 0] for d, f in zip(descriptions, fixed, strict=True) if f.min() < 0]
    extra = max(n_steps - len(known), 0)
    open_videos.sort(key=lambda d: (len(d) < n_steps, abs(len(d) - n_steps)))
    starts = [_add_farthest(named, d, extra) for d in open_videos[: STARTS if extra else 1]]
    runs = [_refine(descriptions, fixed, centres) for centres in starts or [named]]
    _, steps = min(runs, key=lambda run: run[0])
    used = np.unique(np.concatenate(steps))
    return Grouping(
        tuple(np.searchsorted(used, each) for each in steps),
        tuple(known[i] if i < len(known) else "" for i in used),
    )


def _refine(
    descriptions: Sequence[Floats], fixed: Sequence[Ints], centres: Floats
) -> tuple[float, list[Ints]]:
    pieces = np.concatenate(descriptions)
    for _ in range(ROUNDS):
        costs = [_squared_distances(video, centres) for video in descriptions]
        steps, totals = zip(*map(_match, costs, fixed), strict=True)
        previous, centres = centres, _means(pieces, np.concatenate(steps), centres)
        if np.array_equal(previous, centres):
            break
    return sum(totals), list(steps)


def _match(costs: Floats, fixed: Ints) -> tuple[Ints, float]:
    """The cheapest steps for one video's pieces, given their costs (pieces, steps)."""
    from scipy.optimize import linear_sum_assignment

    steps, free, n_steps = fixed.copy(), np.flatnonzero(fixed < 0), costs.shape[1]
    first_use = costs[free] + REPEAT_COST * np.isin(np.arange(n_steps), fixed)
    # Beside the steps, each piece has a column of its own: a repeat of its nearest step.
    repeat = np.where(np.eye(len(free)), costs[free].min(axis=1) + REPEAT_COST, np.inf)
    options = np.hstack([first_use, repeat])
    rows, columns = linear_sum_assignment(options)
    steps[free] = np.where(columns < n_steps, columns, costs[free].argmin(axis=1))
    return steps, float(options[rows, columns].sum())


def _add_farthest(centres: Floats, candidates: Floats, count: int) -> Floats:
    for _ in range(min(count, len(candidates))):
        gaps = _squared_distances(candidates, centres).min(axis=1, initial=np.inf)
        centres = np.vstack([centres, candidates[gaps.argmax()]])
    return centres


def _means(pieces: Floats, steps: Ints, fallback: Floats) -> Floats:
    members = (steps == np.arange(len(fallback))[:, None]).astype(float)
    sizes = members.sum(axis=1, keepdims=True)
    return np.where(sizes > 0, members @ pieces / np.maximum(sizes, 1), fallback)


def _squared_distances(points: Floats, centres: Floats) -> Floats:
    squares = np.square(points).sum(axis=1)[:, None] + np.square(centres).sum(axis=1)
    return np.asarray((squares - 2 * points @ centres.T).clip(min=0))

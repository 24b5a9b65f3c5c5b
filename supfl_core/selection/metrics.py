"""From embeddings to the cost matrix D of eq. (4), and from picks to the clusters of eq. (5)."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Floats, Ints, as_features, as_indices
from supfl_core.base.errors import InputError
from supfl_core.base.limits import check_segment_count

METRICS = ("euclidean", "sqeuclidean", "cosine", "manhattan")

_BLOCK = 256
# Below this share of the squared norms, ‖x‖² + ‖y‖² − 2x·y has lost float32's digits.
_CANCELLED = 1e-7


def distances(E: ArrayLike, metric: str = "euclidean", *, to: ArrayLike | None = None) -> Floats:
    """Measure the distances between embeddings, which are the costs D of eq. (4).

    Args:
        E: (n, d) one embedding per row.
        metric: "euclidean", "sqeuclidean", "cosine" or "manhattan". Under "cosine" a row of zeros
            is at distance 1 from every other kind of row.
        to: (m, d) other embeddings to measure to, in place of E itself.

    Returns:
        (n, n) float32, or (n, m) with `to`. Equal rows are at distance exactly 0, and without `to`
        the result is exactly symmetric.

    Raises:
        InputError: The metric is unknown, the embeddings are no finite tables of one width, or a
            distance is too large for float32.
        LimitError: There are more than `limits.MAX_SEGMENTS` rows.

    Examples:
        >>> distances([[0, 0], [3, 4]]).tolist()
        [[0.0, 5.0], [5.0, 0.0]]
    """
    if metric not in METRICS:
        raise InputError(f"There is no metric {metric!r}. Choose one of {', '.join(METRICS)}.")
    left = _as_points(E, "The embeddings")
    right = left if to is None else _as_points(to, "The embeddings in `to`")
    if left.shape[1] != right.shape[1]:
        raise InputError(
            f"The embeddings have {left.shape[1]} dimensions, and those in `to` {right.shape[1]}."
        )
    # One table holds both, with the embeddings of the columns from `offset` on.
    points, offset = (left, 0) if to is None else (np.vstack([left, right]), len(left))
    measure, D = _measure(metric, points, offset), np.empty((len(left), len(right)), np.float32)
    for first in range(0, len(left), _BLOCK):
        rows, skipped = slice(first, min(first + _BLOCK, len(left))), first if to is None else 0
        block = measure(rows, slice(offset + skipped, None))
        if block.max() > np.finfo(np.float32).max:
            raise InputError("Some distances are too large for float32. Scale the embeddings down.")
        D[rows, skipped:] = block
        if to is None:
            D[first:, rows] = np.ascontiguousarray(D[rows, first:].T)
            D[rows, rows] = np.minimum(D[rows, rows], D[rows, rows].T)
    return D


def _as_points(values: ArrayLike, what: str) -> Floats:
    if shape := getattr(values, "shape", ()):
        check_segment_count(shape[0])
    check_segment_count(len(as_features(values, what)))
    # From the caller's values: far from the origin, float32 would round the differences away.
    return np.asarray(values, np.float64)


def _measure(metric: str, points: Floats, offset: int) -> Callable[[slice, slice], Floats]:
    """A function from two ranges of `points` to their distances."""
    if metric == "manhattan":
        from scipy.spatial.distance import cdist

        return lambda rows, columns: cdist(points[rows], points[columns], "cityblock")
    if metric == "cosine":
        # Unit vectors. Rows of zeros point along one more axis, at right angles to all others.
        lengths = np.linalg.norm(points, axis=1, keepdims=True)
        points = np.hstack([points / np.where(lengths > 0, lengths, 1), lengths == 0])
    centred, seen = points - points[offset:].mean(axis=0), dict[bytes, int]()
    norms = np.einsum("ij,ij->i", centred, centred)
    kinds = np.array([seen.setdefault(row.tobytes(), len(seen)) for row in points])

    def measure(rows: slice, columns: slice) -> Floats:
        """By one matrix product, and term by term where that cancels and the points differ."""
        scale = norms[rows, None] + norms[columns]
        squares = (-2 * centred[rows]) @ centred[columns].T
        squares += scale
        scale *= _CANCELLED
        doubtful = squares <= scale
        squares[doubtful] = 0
        doubtful &= kinds[rows, None] != kinds[columns]
        for row in np.flatnonzero(doubtful.any(axis=1)):
            differences = points[columns][doubtful[row]] - points[rows][row]
            squares[row, doubtful[row]] = np.einsum("ij,ij->i", differences, differences)
        if metric == "cosine":
            squares /= 2
        return np.asarray(np.sqrt(squares) if metric == "euclidean" else squares)

    return measure


def assign(rows: ArrayLike, picks: ArrayLike) -> Ints:
    """Give each segment its nearest pick, as in eq. (5).

    In a tie a pick keeps itself, so that duplicates leave no cluster empty. Other ties go to the
    lowest index.

    Args:
        rows: (k, n) the picks' rows of the costs, `D[picks]`.
        picks: (k,) sorted, distinct segment indices.

    Returns:
        (n,) the pick that represents each segment.

    Raises:
        InputError: The shapes disagree, or `picks` are not such indices.
    """
    costs, chosen = _checked(rows, picks)
    assignment = chosen[costs.argmin(axis=0)]
    among = costs[:, chosen]
    tied = chosen[among.diagonal() == among.min(axis=0)]
    assignment[tied] = tied
    return np.asarray(assignment)


def assign_intervals(rows: ArrayLike, picks: ArrayLike) -> Ints:
    """Find the cheapest assignment in which each pick covers one stretch that contains it.

    One cut lies between each two picks, and no cut bears on another. Ties favour the earlier pick.

    Args:
        rows: (k, n) the picks' rows of the costs, `D[picks]`.
        picks: (k,) sorted, distinct segment indices.

    Returns:
        (n,) the pick that represents each segment. It never falls from one segment to the next.

    Raises:
        InputError: The shapes disagree, or `picks` are not such indices.
    """
    costs, chosen = _checked(rows, picks)
    cuts = [0]
    for slot, (pick, following) in enumerate(pairwise(chosen.tolist())):
        earlier, later = costs[slot : slot + 2, pick + 1 : following].astype(np.float64)
        # What each cut costs, from the last to the first. Both sums only add, so nothing cancels.
        totals = np.zeros(following - pick)
        totals[1:] = later[::-1].cumsum()
        totals[:-1] += earlier.cumsum()[::-1]
        cuts.append(following - int(totals.argmin()))
    return np.repeat(chosen, np.diff([*cuts, costs.shape[1]]))


def _checked(rows: ArrayLike, picks: ArrayLike) -> tuple[Floats, Ints]:
    costs = np.asarray(rows)
    if costs.ndim != 2 or not costs.size:
        raise InputError(f"rows must have a row of costs for each pick, not shape {costs.shape}.")
    chosen = as_indices(picks, costs.shape[1], "picks")
    if len(chosen) != len(costs) or np.any(np.diff(chosen) <= 0):
        raise InputError("Give sorted, distinct picks, and a row of costs for each.")
    return costs, chosen

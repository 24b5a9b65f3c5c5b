"""From embeddings to the cost matrix D of eq. (4)."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Floats, Ints, as_features
from supfl_core.base.errors import InputError
from supfl_core.base.limits import check_segment_count

METRICS = ("euclidean", "sqeuclidean", "cosine", "manhattan")

_BLOCK = 256
# Below this share of the squared norms, ‖x‖² + ‖y‖² − 2x·y has lost float32's digits.
_CANCELLED = 1e-7

_Measure = Callable[[slice, slice], Floats]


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
    measure = _measure(metric, left, right)
    D = np.empty((len(left), len(right)), np.float32)
    for first in range(0, len(left), _BLOCK):
        rows, columns = slice(first, first + _BLOCK), slice(first if to is None else 0, None)
        block = measure(rows, columns)
        if block.max() > np.finfo(np.float32).max:
            raise InputError("Some distances are too large for float32. Scale the embeddings down.")
        D[rows, columns] = block
        if to is None:
            D[columns, rows] = np.ascontiguousarray(D[rows, columns].T)
            D[rows, rows] = np.minimum(D[rows, rows], D[rows, rows].T)
    return D


def _as_points(values: ArrayLike, what: str) -> Floats:
    if shape := getattr(values, "shape", ()):
        check_segment_count(shape[0])
    check_segment_count(len(as_features(values, what)))
    # From the caller's values: far from the origin, float32 would round the differences away.
    return np.asarray(values, np.float64)


def _measure(metric: str, left: Floats, right: Floats) -> _Measure:
    """A function from a range of `left` and a range of `right` to their distances."""
    if metric == "manhattan":
        from scipy.spatial.distance import cdist

        return lambda rows, columns: cdist(left[rows], right[columns], "cityblock")
    if metric == "cosine":
        chords = _Squares(_directions(left), _directions(right))
        return lambda rows, columns: chords(rows, columns) / 2
    squares = _Squares(left, right)
    if metric == "euclidean":
        return lambda rows, columns: np.sqrt(squares(rows, columns))
    return squares


def _directions(points: Floats) -> Floats:
    """Unit vectors. Rows of zeros point along one more axis, at right angles to all others."""
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    return np.hstack([points / np.where(lengths > 0, lengths, 1), lengths == 0])


class _Squares:
    """Squared distances by one matrix product, and term by term where that cancels."""

    def __init__(self, left: Floats, right: Floats) -> None:
        centre, names = right.mean(axis=0), dict[bytes, int]()
        self.right = _Points(right, centre, names)
        self.left = self.right if left is right else _Points(left, centre, names)

    def __call__(self, rows: slice, columns: slice) -> Floats:
        left, right = self.left, self.right
        scale = left.norms[rows, None] + right.norms[columns]
        squares = (-2 * left.centred[rows]) @ right.centred[columns].T
        squares += scale
        scale *= _CANCELLED
        doubtful = squares <= scale
        squares[doubtful] = 0
        doubtful &= left.names[rows, None] != right.names[columns]
        for row in np.flatnonzero(doubtful.any(axis=1)):
            differences = right.points[columns][doubtful[row]] - left.points[rows][row]
            squares[row, doubtful[row]] = np.einsum("ij,ij->i", differences, differences)
        return np.asarray(squares)


class _Points:
    """Points with their squared norms about `centre`, and a number that equal points share."""

    def __init__(self, points: Floats, centre: Floats, names: dict[bytes, int]) -> None:
        self.points = points
        self.centred = points - centre
        self.norms = np.einsum("ij,ij->i", self.centred, self.centred)
        self.names: Ints = np.array([names.setdefault(row.tobytes(), len(names)) for row in points])

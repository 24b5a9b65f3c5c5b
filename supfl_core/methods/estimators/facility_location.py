"""`FacilityLocation`: eq. (1) as a scikit-learn estimator."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import InputError
from supfl_core.base.limits import MAX_SEGMENTS, check_point_count
from supfl_core.selection import METRICS, distances, select
from supfl_core.selection.checks import as_count

_DEFAULT_K = 8  # As in KMeans.


class FacilityLocation(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator
):
    """Choose the points that best represent all others, with a proof of how good the choice is.

    It minimises Σⱼ wⱼ·d(j, its representative) + λ·k. With `k` given, that is k-medoids. Equal
    points count as one, with the sum of their weights. Nothing is random, and unless the distances
    are precomputed, the order of the rows has no bearing on the clusters.

    Args:
        k: The number of representatives. With neither `k` nor `lam`, 8.
        lam: λ, the price of a representative, in the unit of the distances. A higher price gives
            fewer.
        metric: "euclidean", "sqeuclidean", "cosine", "manhattan", or any other that
            `sklearn.metrics.pairwise_distances` takes. With "precomputed", X[i, j] is the cost of
            point i being represented by the fitted point j.

    Attributes:
        representatives_: (k,) the chosen rows of X, from the heaviest cluster to the lightest.
        cluster_centers_: (k, d) those rows.
        labels_: (n,) each point's cluster, as a position in `representatives_`.
        cost_: The weighted distances, plus λk if `lam` was given.
        lower_bound_: No choice costs less.
        gap_: The share of `cost_` that a better choice might still save. At 0 it is optimal.
        lam_: `lam`, or else the λ that comes nearest to giving k representatives.

    Examples:
        >>> model = FacilityLocation(k=2).fit([[0], [1], [2], [10], [11], [12], [11]])
        >>> model.representatives_.tolist(), model.cost_, round(model.lower_bound_, 2)
        ([4, 1], 4.0, 4.0)
        >>> model.predict([[3], [9]]).tolist()
        [1, 0]
    """

    def __init__(
        self,
        k: int | None = None,
        *,
        lam: float | None = None,
        metric: str | Callable[..., float] = "euclidean",
    ) -> None:
        self.k = k
        self.lam = lam
        self.metric = metric

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Choose the representatives. It warns if there are fewer than `k` distinct points.

        Args:
            X: (n, d) points, or (n, n) precomputed distances.
            y: Ignored.
            sample_weight: (n,) how many times each point counts. One of weight 0 is never chosen.

        Returns:
            This estimator, fitted.

        Raises:
            ValueError: X, the weights or a parameter cannot be used.
            LimitError: There are more than 20,000 distinct points.
        """
        points = self._checked(X, reset=True)
        if self.metric == "precomputed" and points.shape[0] != points.shape[1]:
            raise InputError(
                f"Precomputed distances must be square, not of shape {points.shape}. For "
                "candidates that are not the points, use `select`."
            )
        rows, weights = self._distinct(points, _as_weights(sample_weight, len(points)))
        k = self._count(len(points), len(rows))
        check_point_count(len(rows), len(rows))
        if self.metric == "precomputed":
            D = points.T[np.ix_(rows, rows)]
        else:
            D = self._between(points[rows], None).T
        found = select(D if np.all(weights == 1) else D * weights, self.lam, k)

        masses = np.bincount(found.assignment, weights, len(rows))[found.representatives]
        self.representatives_ = rows[found.representatives[np.argsort(-masses, kind="stable")]]
        self.cluster_centers_ = points[self.representatives_]
        self.labels_ = self._to_representatives(points).argmin(axis=1)
        self.cost_, self.lower_bound_ = found.cost, found.lower_bound
        self.gap_, self.lam_ = found.gap, found.lam
        self._n_features_out = found.k
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Measure each point's distance to each representative.

        Args:
            X: (m, d) points, or (m, n) precomputed distances to the fitted points.

        Returns:
            (m, k) distances, in the order of `representatives_`.
        """
        return self._to_representatives(self._checked(X))

    def predict(self, X: ArrayLike) -> Ints:
        """Give each point to its nearest representative.

        Args:
            X: (m, d) points, or (m, n) precomputed distances to the fitted points.

        Returns:
            (m,) positions in `representatives_`.
        """
        return np.asarray(self._to_representatives(self._checked(X)).argmin(axis=1))

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Say how well the representatives serve these points. Higher is better.

        Args:
            X: (m, d) points, or (m, n) precomputed distances to the fitted points.
            y: Ignored.
            sample_weight: (m,) how many times each point counts.

        Returns:
            Minus the weighted sum of each point's distance to its nearest representative.
        """
        nearest = self._to_representatives(self._checked(X)).min(axis=1)
        return -float(nearest @ _as_weights(sample_weight, len(nearest)))

    def _checked(self, X: ArrayLike, reset: bool = False) -> Floats:
        if not reset:
            check_is_fitted(self, "representatives_")
        options = {"dtype": [np.float64, np.float32], "reset": reset}
        points = validate_data(self, X, **options, ensure_non_negative=self.metric == "precomputed")
        return np.asarray(points)

    def _distinct(self, points: Floats, weights: Floats) -> tuple[Ints, Floats]:
        """The rows to choose from, in an order that their values decide, and their weights."""
        rows = np.flatnonzero(weights)
        if self.metric == "precomputed":
            return rows, weights[rows]
        _, firsts, copies = np.unique(points[rows], axis=0, return_index=True, return_inverse=True)
        return rows[firsts], np.asarray(np.bincount(copies.ravel(), weights[rows]), float)

    def _count(self, n: int, distinct: int) -> int | None:
        if self.k is None:
            return min(_DEFAULT_K, distinct) if self.lam is None else None
        k = as_count(self.k, "k")
        if k > n:
            raise InputError(f"k = {k} is more than the points to choose from (n_samples = {n}).")
        if k > distinct:
            message = f"k = {k}, but only {distinct} distinct points have weight. All are chosen."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return min(k, distinct)

    def _between(self, points: Floats, others: Floats | None) -> Floats:
        if isinstance(self.metric, str) and self.metric in METRICS:
            D = distances(points, self.metric, to=others)
            # Without `to` it is symmetric, and `fit` gets it back in C order with no copy.
            return D.T if others is None else D
        return np.asarray(pairwise_distances(points, others, self.metric))

    def _to_representatives(self, points: Floats) -> Floats:
        if self.metric == "precomputed":
            return points[:, self.representatives_]
        blocks = np.split(points, range(MAX_SEGMENTS, len(points), MAX_SEGMENTS))
        measured = [self._between(block, self.cluster_centers_) for block in blocks]
        return np.concatenate(measured, dtype=points.dtype)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _as_weights(values: ArrayLike | None, n: int) -> Floats:
    if values is None:
        return np.ones(n)
    weights = check_array(values, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (n,):
        raise InputError(
            f"sample_weight needs a number for each of {n} points, not shape {weights.shape}."
        )
    if weights.min() < 0 or not weights.any():
        raise InputError("Every sample_weight must be 0 or more, and some weight must be non-zero.")
    return np.asarray(weights)

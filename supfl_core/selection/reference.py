"""The ADMM of DS3 (Elhamifar, Sapiro and Sastry, TPAMI 2016) on the full matrix, to be read."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.selection.bounds import certify, largest_rows, most_open
from supfl_core.selection.checks import as_instance, as_number, with_goal, with_solver
from supfl_core.selection.problem import Instance, Selection, relative_gap
from supfl_core.selection.search import improve

_MAX_ITERATIONS = 5000


@dataclass(frozen=True, eq=False)
class Iterate:
    """One state of the plain ADMM. Neither bound need improve at every step.

    Attributes:
        number: The iterations done, from 1.
        Z: (n, n) feasible for (3). Z[i, j] is the share of j that i represents.
        upper: The cost of Z in (3).
        lower: No Z costs less.
        duals: (n,) the vector that proves `lower`.
    """

    number: int
    Z: Floats = field(repr=False)
    upper: float
    lower: float
    duals: Floats = field(repr=False)


def admm_iterates(
    D: ArrayLike,
    lam: float,
    p: float = np.inf,
    *,
    opening: ArrayLike | None = None,
    mu: float | None = None,
    tolerance: float = 1e-4,
    max_iterations: int = _MAX_ITERATIONS,
) -> Iterator[Iterate]:
    """Run the plain ADMM on (3) step by step, to watch it converge.

    Args:
        D: (n, n) finite, non-negative costs. D[i, j] is the cost of i representing j.
        lam: The price of a pick, in the unit of D.
        p: The norm of the relaxation, ∞ or 2.
        opening: (n,) a further cost of picking each segment.
        mu: ADMM's penalty, above 0. The default suits the scale of D and λ.
        tolerance: The run ends once the bounds are within this share of each other.
        max_iterations: The run ends here at the latest.

    Yields:
        The state after each iteration.

    Raises:
        InputError: `mu` is not above 0, or `select` would refuse the rest.
    """
    instance = with_goal(as_instance(D, opening), lam, None, p)
    if mu is not None and as_number(mu, "mu") == 0:
        raise InputError("The penalty mu must be above 0.")
    return _iterates(with_solver(instance, "reference", tolerance, max_iterations), mu)


def solve_reference(instance: Instance) -> Selection:
    """Iterate to the end, and round the last Z."""
    (last,), binary = deque(_iterates(instance), maxlen=1), None
    if instance.p == 2:
        rows, columns = np.nonzero(last.Z)
        picks, binary = largest_rows(instance, rows, columns, last.Z[rows, columns])
    else:
        picks = improve(instance, most_open(instance, np.arange(instance.m), last.Z.max(axis=1)))
    return instance.selection(picks, last.lower, last.duals, last.upper, last.number, binary)


def _iterates(instance: Instance, mu: float | None = None) -> Iterator[Iterate]:
    """Split Z = C: Z pays the row norms, C pays the distances and has columns that sum to 1."""
    D, p = instance.D[instance.allowed].astype(np.float64), instance.p
    # A pinned row has paid its price, so its norm is free.
    paid = instance.prices[instance.pins].sum()
    prices = np.where(instance.pinned, 0, instance.prices)[instance.allowed]
    mu = mu or _penalty(D, prices, p)
    C, U = np.full_like(D, 1 / len(D)), np.zeros_like(D)
    for number in range(1, (instance.max_iterations or _MAX_ITERATIONS) + 1):
        Z = _shrink_rows(C - U, prices / mu, p)
        target = Z + U - D / mu
        thresholds = _thresholds(target.T, np.ones(instance.n))
        C = np.maximum(target - thresholds, 0)
        U += Z - C

        feasible = C / C.sum(axis=0)
        upper = float(paid + prices @ np.linalg.norm(feasible, p, axis=1) + (D * feasible).sum())
        duals = -mu * thresholds
        lower = certify(instance, duals).bound
        whole = np.zeros(instance.D.shape)
        whole[instance.allowed] = feasible
        yield Iterate(number, whole, upper, lower, duals)
        if relative_gap(upper, max(lower, 0)) <= instance.tolerance:
            return


def _penalty(D: Floats, prices: Floats, p: float) -> float:
    """About the margin λ/|G|, the scale on which the dual variables move."""
    n, price = D.shape[1], prices.mean()
    margin = price / np.sqrt(n) if p == 2 else max(np.sqrt(price * D.mean() / n), price / n)
    return float(2 * margin or D.mean() or 1)


def _shrink_rows(rows: Floats, weights: Floats, p: float) -> Floats:
    """The proximal step of weightᵢ‖·‖ₚ on each row."""
    if p == 2:
        lengths = np.linalg.norm(rows, axis=1)
        kept = np.maximum(lengths - weights, 0) / np.where(lengths > 0, lengths, 1)
        return np.asarray(rows * kept[:, None])
    levels = np.maximum(_thresholds(np.abs(rows), weights), 0)[:, None]
    return np.clip(rows, -levels, levels)


def _thresholds(rows: Floats, masses: Floats) -> Floats:
    """For each row a, the t with Σ (a − t)₊ = mass."""
    largest_sums = np.cumsum(np.sort(rows, axis=1)[:, ::-1], axis=1)
    counts = np.arange(1, rows.shape[1] + 1)
    return np.asarray(((largest_sums - masses[:, None]) / counts).max(axis=1))

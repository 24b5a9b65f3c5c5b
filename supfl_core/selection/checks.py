"""The checks that callers' arguments pass once, at the edge."""

import math
from collections.abc import Iterable, Sequence, Sized
from dataclasses import replace
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Bools, Floats, Ints, as_indices, as_whole
from supfl_core.base.errors import InputError
from supfl_core.base.limits import check_point_count, check_segment_count
from supfl_core.selection.problem import SOLVERS, Instance, Solver

# Sums over a whole matrix of such costs, and their squares, still fit in float64.
_LARGEST_COST = 1e140


def as_instance(
    D: ArrayLike,
    opening: ArrayLike | None = None,
    pinned: Iterable[int] = (),
    forbidden: Iterable[int] = (),
    *,
    square: bool = True,
) -> Instance:
    """The problem on D, with λ = 0. D is shared if it is float32 or float64 in C order."""
    if isinstance(D, Sequence) and D and isinstance(D[0], Sized):
        _check_size(len(D), len(D[0]))
    matrix = _as_reals(D, "D")
    if matrix.ndim != 2 or not matrix.size or (square and matrix.shape[0] != matrix.shape[1]):
        raise InputError(
            f"D must be a {'square ' if square else ''}matrix with at least one row and column, "
            f"not of shape {matrix.shape}. `distances` makes one from embeddings."
        )
    _check_size(*matrix.shape)
    precision = np.float32 if np.can_cast(matrix.dtype, np.float32) else np.float64
    matrix = np.require(matrix, precision, ["C", "A"]).view()
    matrix.flags.writeable = False
    ceiling = _largest_cost(matrix, "D")

    prices, pins, allowed = as_constraints(len(matrix), opening, pinned, forbidden)
    listed = np.flatnonzero(pins), np.flatnonzero(allowed & ~pins)
    return Instance(matrix, ceiling, prices, pins, allowed, *listed)


def as_constraints(
    m: int, opening: ArrayLike | None, pinned: Iterable[int], forbidden: Iterable[int]
) -> tuple[Floats, Bools, Bools]:
    """Of each of m candidates: its opening cost, and whether it is pinned and allowed."""
    pins = np.bincount(as_indices(pinned, m, "pinned"), minlength=m) > 0
    banned = np.bincount(as_indices(forbidden, m, "forbidden"), minlength=m) > 0
    if (pins & banned).any():
        raise InputError(f"Number {(pins & banned).argmax()} is both pinned and forbidden.")
    if banned.all():
        raise InputError("Every pick is forbidden. Allow at least one.")
    return _each(0 if opening is None else opening, m, "opening", "candidate"), pins, ~banned


def with_goal(instance: Instance, lam: float | None, k: int | None, p: float) -> Instance:
    """`instance` with the caller's λ or k, and norm."""
    if not isinstance(p, Real) or p not in (2, math.inf):
        raise InputError(f"p is 2 or infinity, not {p!r}.")
    if k is None:
        return replace(instance, lam=as_number(0.0 if lam is None else lam, "lam"), p=float(p))
    if lam is not None:
        raise InputError("Give either lam, the price of a pick, or k, their number, not both.")
    if p == 2:
        raise InputError("p=2 needs lam. For exactly k picks, leave p at infinity.")
    return instance.with_k(as_k(k, instance.pinned, instance.allowed))


def as_k(k: object, pinned: Bools, allowed: Bools) -> int:
    """A number of picks that the pinned and the allowed candidates leave possible."""
    count, fewest, most = as_count(k, "k"), pinned.sum(), allowed.sum()
    if not fewest <= count <= most:
        raise InputError(
            f"k must be from {max(fewest, 1)} to {most}, not {count}. There are {len(allowed)} "
            f"candidates, with {fewest} pinned and {len(allowed) - most} forbidden."
        )
    return count


def with_solver(
    instance: Instance, solver: Solver, tolerance: float = 1e-4, max_iterations: int | None = None
) -> Instance:
    """`instance` with a solver that can meet its goal, and with when that is to stop."""
    if solver not in SOLVERS:
        raise InputError(f"There is no solver {solver!r}. Choose one of {', '.join(SOLVERS)}.")
    if instance.k and solver in ("reference", "double-greedy"):
        raise InputError(f"The solver {solver!r} needs lam. For exactly k picks use 'admm'.")
    if instance.p == 2 and solver not in ("admm", "reference"):
        raise InputError(f"The solver {solver!r} has no norm p. For p=2 use 'admm'.")
    if solver == "intervals" and instance.m != instance.n:
        raise InputError(
            f"The solver 'intervals' needs a square matrix, not one of shape {instance.D.shape}."
        )
    limit = None if max_iterations is None else as_count(max_iterations, "max_iterations")
    tolerance = as_number(tolerance, "tolerance")
    return replace(instance, solver=solver, tolerance=tolerance, max_iterations=limit)


def with_outliers(instance: Instance, outliers: ArrayLike) -> Instance:
    """`instance` with a price at which each segment may go unrepresented."""
    if instance.p == 2:
        raise InputError("p=2 takes no outliers. Leave p at infinity.")
    prices = _each(outliers, instance.n, "outliers", "point")
    if instance.solver == "intervals":
        return replace(instance, outliers=prices)
    # No segment pays more than its price, whatever is picked. So the problem and its relaxation
    # are the usual ones on the capped costs, and every bound on those holds.
    capped = np.minimum(instance.D, prices)
    capped.flags.writeable = False
    return replace(instance, D=capped, ceiling=float(capped.max()), outliers=prices)


def latest_starts(n: int, min_size: float, sizes: ArrayLike) -> Ints:
    """`Instance.latest` for stretches in which the `sizes` of n segments add up to `min_size`."""
    least = as_number(min_size, "min_size") * (1 - 1e-9)  # Sizes in seconds are rounded.
    edges = np.append(0, np.cumsum(_each(sizes, n, "sizes", "segment")))
    return np.searchsorted(edges, edges - least, side="right") - 1


def as_number(value: object, name: str) -> float:
    value = _unwrapped(value)
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise InputError(f"{name} must be a finite number, 0 or more, not {value!r}.")
    if float(value) > _LARGEST_COST:
        raise InputError(f"{name} = {float(value):g} is too large to compute with.")
    return float(value)


def as_count(value: object, name: str) -> int:
    return as_whole(_unwrapped(value), name)


def _check_size(m: int, n: int) -> None:
    if m == n:
        check_segment_count(n)
    check_point_count(n, m)


def _unwrapped(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        return value.item()
    return value


def _as_reals(values: ArrayLike, name: str) -> Floats:
    try:
        array = np.asarray(values)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{name} is not an array of real numbers: {error}") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not values of type {array.dtype}.")
    return array


def _largest_cost(costs: Floats, name: str) -> float:
    # Minima and maxima carry NaN along, and need no mask as large as D.
    least, largest = float(costs.min()), float(costs.max())
    if not math.isfinite(least) or not math.isfinite(largest):
        raise InputError(f"{name} holds NaN or infinite values. Every cost must be finite.")
    if least < 0:
        raise InputError(f"{name} holds negative values, down to {least:g}. Costs are 0 or more.")
    if largest > _LARGEST_COST:
        raise InputError(f"{name} holds values up to {largest:g}, too large to sum. Scale it down.")
    return largest


def _each(values: ArrayLike, n: int, name: str, noun: str) -> Floats:
    """(n,) non-negative numbers, from one for each segment or one for all."""
    costs = _as_reals(values, name)
    if costs.shape not in ((), (n,)):
        raise InputError(f"{name} needs a number for each of {n} {noun}s, not shape {costs.shape}.")
    _largest_cost(costs, name)
    return np.full(n, costs, np.float64)

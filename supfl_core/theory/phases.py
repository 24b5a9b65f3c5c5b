"""Two clusters moved apart: at which λ the theorem promises recovery, and at which it happens."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Floats
from supfl_core.selection import distances
from supfl_core.selection.checks import as_count
from supfl_core.theory.conditions import check_conditions
from supfl_core.theory.recovery import recovery_range

_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


@dataclass(frozen=True, eq=False)
class Phases:
    """Two ranges of λ at each of m separations. A row is NaN where there is no range.

    Attributes:
        separations: (m,) the distances between the clusters' centres, in cluster radii.
        guaranteed: (m, 2) the lowest and highest λ at which Theorem 1 promises recovery.
        recovered: (m, 2) the lowest and highest λ at which ADMM recovers the centres.
    """

    separations: Floats
    guaranteed: Floats
    recovered: Floats


def two_clusters(sizes: tuple[int, int], separation: float) -> Floats:
    """Two discs of radius 1, `separation` apart. Their centres are points 0 and `sizes[0]`."""
    left, right = (_disc(as_count(size, "A cluster's size")) for size in sizes)
    return np.concatenate([left, np.array([separation, 0]) - right])


def recovery_phases(
    sizes: tuple[int, int] = (8, 8), separations: ArrayLike | None = None
) -> Phases:
    """Move two discs of points apart, and find at which λ their centres are recovered.

    Args:
        sizes: The number of points in each disc. Both have radius 1.
        separations: (m,) the distances between their centres. By default 26, from 1 to 6.

    Returns:
        The window of Theorem 1 and ADMM's range of recovery, at each separation.

    Raises:
        InputError: A size is no whole number from 1 up.
    """
    apart = np.linspace(1, 6, 26) if separations is None else np.array(separations, float, ndmin=1)
    centres, nowhere = (0, sizes[0]), (np.nan, np.nan)
    guaranteed, recovered = [], []
    for separation in apart:
        D = distances(two_clusters(sizes, separation))
        conditions = check_conditions(D, centres, lam=0)
        guaranteed.append((conditions.medoid and conditions.lam_window) or nowhere)
        recovered.append(recovery_range(D, centres) or nowhere)
    return Phases(apart, np.array(guaranteed), np.array(recovered))


def _disc(size: int) -> Floats:
    """Points spread as evenly as a sunflower's seeds, from the centre out to radius 1."""
    seeds = np.arange(size)
    spots = np.sqrt(seeds / max(size - 1, 1)) * np.exp(1j * _GOLDEN_ANGLE * seeds)
    return np.column_stack([spots.real, spots.imag])

"""Which pick represents each segment."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import InputError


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
    costs, chosen = np.asarray(rows), np.asarray(picks)
    if costs.ndim != 2 or chosen.shape != costs.shape[:1] or not chosen.size:
        raise InputError(
            f"Assigning needs at least one pick and a row of costs for each, not picks of shape "
            f"{chosen.shape} and rows of shape {costs.shape}."
        )
    n = costs.shape[1]
    ordered = chosen.dtype.kind in "iu" and np.all(chosen[1:] > chosen[:-1])
    if not (ordered and chosen[0] >= 0 and chosen[-1] < n):
        raise InputError(f"Picks are sorted, distinct segment numbers, here from 0 to {n - 1}.")
    return costs, chosen.astype(np.int64)

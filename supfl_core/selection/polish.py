"""The search for better picks where the relaxation leaves a gap."""

from dataclasses import replace

import numpy as np

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.selection.bounds import Certificate, relative_gap
from supfl_core.selection.instance import Clusters, Instance
from supfl_core.selection.search import improve

# Entries of D that all trials together may read: about a second's work.
_WORK = 10**9
_MAX_CONTENDERS = 2000


def settle(instance: Instance, best: Clusters, certificate: Certificate) -> Clusters:
    """Make the last swaps, which may save less than the tolerance."""
    picks = improve(instance, best.picks, _contenders(instance, certificate, best.cost))
    return best if np.array_equal(picks, best.picks) else instance.clusters(picks)


def _contenders(instance: Instance, certificate: Certificate, cost: float) -> Ints:
    """The rows that a selection cheaper than `cost` could hold, most promising first.

    Opening a row raises the bound by its shortfall, so that cannot exceed the gap.
    """
    ranking = np.argsort(-certificate.excess, kind="stable")[: len(instance.free)]
    excess, wanted = certificate.excess[ranking], (instance.k or 0) - len(instance.pins)
    last_in = excess[wanted - 1] if wanted > 0 else 0
    return ranking[last_in - excess <= cost * (1 + 1e-9) - certificate.bound]


def polish(
    instance: Instance,
    best: Clusters,
    certificate: Certificate,
    levels: Floats,
    goal: float,
    patience: float,
) -> Clusters:
    """Iterated local search, led by the relaxation's `levels` (m,), until the gap is within `goal`.

    A trial forces a few rows in or out, searches around that, and then releases them. The search
    ends after `patience` fruitless trials per undecided row.
    """
    most = max(_MAX_CONTENDERS, 2 * len(best.picks))
    rows = _contenders(instance, certificate, best.cost)[:most]
    if len(rows) < 2:
        return best
    random, current, fruitless = np.random.default_rng(0), best, 0
    doubt = levels[rows] * (1 - levels[rows])
    allowance = patience * max(int(np.count_nonzero(doubt > 0.01)), 4)
    for _ in range(_WORK // (6 * instance.n * (len(rows) + len(best.picks)))):
        if fruitless >= allowance or relative_gap(best.cost, certificate.bound) <= goal:
            break
        chosen = np.zeros(instance.m, bool)
        chosen[current.picks] = True
        # The further a row is from where the relaxation has it, the likelier it is to be forced.
        urge = np.abs(levels[rows] - chosen[rows]) + 0.2 * (doubt.mean() + 1e-9)
        count = min(1 + random.geometric(0.5) // 2, len(rows))
        forced = rows[np.argsort(random.exponential(size=len(rows)) / urge)[:count]]
        trial = instance.clusters(_forced_search(instance, chosen, rows, forced))
        fruitless += 1
        # Slightly worse picks are accepted too, so that the search can cross a ridge.
        if trial.cost <= best.cost + 0.1 * (best.cost - certificate.bound):
            current = trial
        if trial.cost < best.cost * (1 - 1e-12):
            best, fruitless = trial, 0
    return best


def _forced_search(instance: Instance, chosen: Bools, rows: Ints, forced: Ints) -> Ints:
    """Search with the `forced` rows out if they are picks and in if they are not, then freely."""
    # A price beyond any saving drives a pick out, and as large a reward draws another row in.
    force = instance.n * instance.ceiling + instance.prices.max()
    opening = instance.opening.copy()
    opening[forced] += np.where(chosen[forced], force, -force)
    picks = improve(replace(instance, opening=opening), np.flatnonzero(chosen), rows)
    return improve(instance, picks, rows)

"""The default solver: ADMM on a working set of rows, stopped by a proof.

Local search usually finds the best picks, and ADMM has only to find the duals that prove it. It
runs in batches of iterations, between which the duals are priced against all of D. That gives the
proven bound, and shows which rows are missing from the working set.
"""

from functools import cached_property

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.selection.bounds import Certificate, certify, guess_duals, relative_gap
from supfl_core.selection.instance import Clusters, Instance
from supfl_core.selection.polish import polish, settle
from supfl_core.selection.result import Effort, Solution, Start
from supfl_core.selection.rounding import euclidean_cost, filled_cost, largest_rows, most_open
from supfl_core.selection.search import admissible, improve, quick_picks
from supfl_core.selection.working_set import WorkingSet

# With a given k the very best picks are worth a longer search, even within the tolerance.
_PATIENCE, _PATIENCE_FOR_K, _PATIENCE_WITHIN_TOLERANCE, _GOAL_FOR_K = 1, 20, 4, 1e-12


_MAX_ITERATIONS = 10_000
# Iterations times entries. This ends the largest problems after about half a minute.
_MAX_WORK = 4 * 10**9
# No more rows enter a set of this many entries, which takes about 0.7 GB to work on.
_MAX_SIZE = 10**7
_BATCH = 30
_ROWS_PER_CLUSTER = 4
# A closed row is worth keeping while its gain is within this share of its price.
_NEARLY = 0.1
# A row that has entered this often never leaves again, so the set cannot cycle.
_MAX_ARRIVALS = 3


def solve_admm(instance: Instance, effort: Effort, start: Start | None = None) -> Solution:
    """The best picks that are found, with bounds on the relaxation from both sides."""
    if instance.p == 2:
        return _solve_euclidean(instance, effort, start)
    best, certificate = _first_guess(instance, start)
    run, relaxed, rounded = Batches(instance, effort, best, certificate), best.cost, best.picks
    while not run.proves(relaxed):
        if not run.advance() or run.proves(relaxed):
            break
        rows, levels = run.working.rows, run.working.levels
        previous, rounded = rounded, most_open(instance, rows, levels)
        if not np.array_equal(rounded, previous):
            trial = instance.clusters(improve(instance, rounded, rows))
            best = trial if trial.cost < best.cost else best
            relaxed = min(relaxed, best.cost)
        if not run.proves(relaxed):
            relaxed = min(relaxed, filled_cost(instance, rows, levels))

    # Picks that came with their own duals were settled when those were found.
    if start is None or start.duals is None or not np.array_equal(best.picks, start.picks):
        best = settle(instance, best, run.proof)
    goal, patience = effort.tolerance, _PATIENCE
    if instance.k:
        goal = _GOAL_FOR_K
        patience = _PATIENCE_WITHIN_TOLERANCE if run.proves(best.cost) else _PATIENCE_FOR_K
    if relative_gap(best.cost, run.proof.bound) > goal:
        best = polish(instance, best, run.proof, run.levels, goal, patience)
    bounds = (min(relaxed, best.cost), run.proof.bound, run.proof.duals)
    return Solution(best.picks, best.cost, *bounds, run.iterations)


def _first_guess(instance: Instance, start: Start | None) -> tuple[Clusters, Certificate]:
    if start is not None and start.duals is not None:
        return instance.clusters(start.picks), certify(instance, start.duals)
    if start is None:
        picks = quick_picks(instance)
    else:
        picks = improve(instance, admissible(instance, start.picks))
    clusters = instance.clusters(picks)
    return clusters, certify(instance, guess_duals(instance, clusters))


def _solve_euclidean(instance: Instance, effort: Effort, start: Start | None) -> Solution:
    """For p = 2 the best Z is usually fractional, and no picks bound it from above."""
    # A pick costs λ√|G| here. The first guess supposes about ten clusters.
    similar = instance.with_lam(instance.lam * np.sqrt(max(instance.n / 10, 1)))
    picks = quick_picks(similar) if start is None else admissible(instance, start.picks)
    first = instance.clusters(picks)
    run = Batches(instance, effort, first, certify(instance, guess_duals(instance, first)))
    Z = run.working.shares()
    relaxed = euclidean_cost(instance, *Z)
    while not run.proves(relaxed) and run.advance():
        latest = run.working.shares()
        if (cost := euclidean_cost(instance, *latest)) < relaxed:
            Z, relaxed = latest, cost
    picks, binary = largest_rows(instance, *Z)
    bounds = (min(relaxed, binary), run.proof.bound, run.proof.duals)
    return Solution(picks, binary, *bounds, run.iterations)


class Batches:
    """One run of ADMM from the picks `first` and a certificate. `proof` is the best one so far."""

    def __init__(
        self, instance: Instance, effort: Effort, first: Clusters, certificate: Certificate
    ) -> None:
        self._instance, self._effort, self._first = instance, effort, first
        self.proof = self._latest = certificate
        self.iterations = self._work = self._batches = 0
        self._arrivals = np.zeros(instance.m, np.int64)

    @cached_property
    def working(self) -> WorkingSet:
        return WorkingSet(self._instance, self._first, self._latest)

    @property
    def levels(self) -> Floats:
        """(m,) how far each row is open."""
        levels = np.zeros(self._instance.m)
        levels[self.working.rows] = self.working.levels
        return levels

    def proves(self, cost: float) -> bool:
        """Whether the bound is within the tolerance of `cost`."""
        return relative_gap(cost, max(self.proof.bound, 0)) <= self._effort.tolerance

    def advance(self) -> bool:
        """Run one more batch, unless the limit is reached. Batches lengthen as the run goes on."""
        limit = self._effort.max_iterations
        if limit is None:
            limit = _MAX_ITERATIONS if self._work < _MAX_WORK else 0
        count = min(max(_BATCH, self.iterations // 8), limit - self.iterations)
        if count <= 0:
            return False
        self._renew_rows()
        self.working.iterate(count)
        self.iterations += count
        self._work += count * self.working.size
        self._batches += 1
        self._latest = certify(self._instance, self.working.duals)
        if self._latest.bound > self.proof.bound:
            self.proof = self._latest
        return True

    def _renew_rows(self) -> None:
        rows, lam = self.working.rows, self.working.lam
        excess = self._latest.excess - lam
        nearly = excess > -_NEARLY * np.abs(self._instance.prices + lam)
        kept = (self.working.levels > 0) | nearly[rows] | (self._arrivals[rows] >= _MAX_ARRIVALS)
        # At the start, rows that fall short by less than others overshoot will soon be wanted too.
        wanted = excess > 0 if self._batches else nearly & (excess > -excess.max())
        wanted &= self.working.size < _MAX_SIZE
        wanted[rows] = False
        added = self._best_of_each_cluster(np.flatnonzero(wanted), excess)
        self._arrivals[added] += 1
        self.working.regather(np.flatnonzero(kept), added)

    def _best_of_each_cluster(self, rows: Ints, excess: Floats) -> Ints:
        """Neighbours have nearly the same excess, so the best rows overall would all be alike."""
        D, slots = self._instance.D, self._first.slots
        # A candidate that is not one of the points counts to the cluster of its nearest point.
        nearest = rows if len(D) == len(slots) else np.array([D[i].argmin() for i in rows], int)
        order = np.lexsort((-excess[rows], slots[nearest]))
        rows, clusters = rows[order], slots[nearest[order]]
        ranks = np.arange(len(rows)) - clusters.searchsorted(clusters)
        return rows[ranks < _ROWS_PER_CLUSTER * (1 + self._batches // 2)]

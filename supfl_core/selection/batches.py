"""ADMM in batches of iterations, between which the duals are priced against all of D.

Pricing gives the proven bound, and shows which rows are missing from the working set.
"""

from functools import cached_property

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.selection.bounds import Certificate, certify, relative_gap
from supfl_core.selection.instance import Clusters, Instance
from supfl_core.selection.result import Effort
from supfl_core.selection.working_set import WorkingSet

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


class Batches:
    """One run of ADMM from the picks `first` and a certificate. `proof` is the best one so far."""

    def __init__(
        self, instance: Instance, effort: Effort, first: Clusters, certificate: Certificate
    ) -> None:
        self._instance, self._effort, self._first = instance, effort, first
        self.proof = self._latest = certificate
        self.iterations = self._work = self._batches = 0
        self._arrivals = np.zeros(instance.n, np.int64)

    @cached_property
    def working(self) -> WorkingSet:
        return WorkingSet(self._instance, self._first, self._latest)

    @property
    def levels(self) -> Floats:
        """(n,) how far each row is open."""
        levels = np.zeros(self._instance.n)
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
        rows = rows[np.lexsort((-excess[rows], self._first.slots[rows]))]
        clusters = self._first.slots[rows]
        ranks = np.arange(len(rows)) - clusters.searchsorted(clusters)
        return rows[ranks < _ROWS_PER_CLUSTER * (1 + self._batches // 2)]

"""The default solver: ADMM on a working set of rows, stopped by a proof.

Local search usually finds the best picks, and ADMM has only to find the duals that prove it. It
runs in batches of iterations, between which the duals are priced against all of D. That gives the
proven bound, and shows which rows are missing from the working set. Where the relaxation leaves a
gap, a last search polishes the picks.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.selection import kernels
from supfl_core.selection.bounds import (
    Certificate,
    certify,
    euclidean_cost,
    filled_cost,
    guess_duals,
    largest_rows,
    most_open,
)
from supfl_core.selection.problem import Clusters, Instance, Selection, relative_gap
from supfl_core.selection.search import admissible, improve, quick_picks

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

_PENALTY = 0.5
# An entry stays in the set while its cost is within this many μ of its column's offer vⱼ.
_REACH = 0.7
# The weight of the constraint on the number of picks, as a share of the mean cluster's size.
_PULL = 0.2
# How far μ may drift from its first value, either way.
_MAX_DRIFT = 1e6

# Entries of D that all trials together may read: about a tenth of a second's work.
_POLISH_WORK = 15 * 10**7
# Trials look at the most promising rows only. Further ones cost time, and were hardly ever used.
_CONTENDERS_PER_PICK, _FEWEST_CONTENDERS = 4, 64


def solve_admm(instance: Instance, start: Ints | None, duals: Floats | None) -> Selection:
    """The best picks that are found, with bounds on the relaxation from both sides."""
    if instance.p == 2:
        return _solve_euclidean(instance, start)
    # Picks that come with their own duals were settled when those were found.
    settled = None if duals is None else start
    best = instance.clusters(quick_picks(instance, start) if settled is None else settled)
    run, relaxed, rounded = Batches(instance, best, duals), best.cost, best.picks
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

    if settled is None or not np.array_equal(best.picks, settled):
        # The last swaps may save less than the tolerance.
        rows = _contenders(instance, run.proof, best.cost)
        best = instance.clusters(improve(instance, best.picks, rows))
    # With a given k the very best picks are worth a longer search, even within the tolerance.
    goal, patience = (1e-12, 4) if instance.k else (instance.tolerance, 1)
    if relative_gap(best.cost, run.proof.bound) > goal:
        best = _polish(instance, best, run.proof, run.levels, goal, patience)
    return instance.selection(best.picks, run.proof.bound, run.proof.duals, relaxed, run.iterations)


def _solve_euclidean(instance: Instance, start: Ints | None) -> Selection:
    """For p = 2 the best Z is usually fractional, and no picks bound it from above."""
    # A pick costs λ√|G| here. The first guess supposes about ten clusters.
    similar = instance.with_lam(instance.lam * np.sqrt(max(instance.n / 10, 1)))
    picks = quick_picks(similar) if start is None else admissible(instance, start)
    run = Batches(instance, instance.clusters(picks), None)
    Z = run.working.shares()
    relaxed = euclidean_cost(instance, *Z)
    while not run.proves(relaxed) and run.advance():
        latest = run.working.shares()
        if (cost := euclidean_cost(instance, *latest)) < relaxed:
            Z, relaxed = latest, cost
    picks, binary = largest_rows(instance, *Z)
    proof = run.proof
    return instance.selection(picks, proof.bound, proof.duals, relaxed, run.iterations, binary)


class WorkingSet:
    """ADMM's state on some rows of Z, and in them on the entries with dᵢⱼ below or near vⱼ.

    An optimal Z is zero wherever dᵢⱼ > vⱼ, so a row keeps about one cluster's worth of entries.
    The state starts at the 0/1 matrix of the clusters `first`, with the certificate's duals.
    """

    def __init__(self, instance: Instance, first: Clusters, certificate: Certificate) -> None:
        n, slots, margins = instance.n, first.slots, certificate.duals - first.first
        # The duals move on the scale of the margins λ/|G|, and the entries of Z on a scale of 1.
        mu = _PENALTY * max(np.maximum(margins, 0).sum(), 1e-3 * first.cost) / n or 1.0
        self._instance, self._mu, self._first_mu = instance, mu, mu
        self.rows, self.levels = first.picks, np.ones(len(first.picks))
        self._masses, self._thresholds, self._pull = np.ones(n), -certificate.duals / mu, 0.0
        columns, multipliers = np.arange(n), -margins / mu
        if instance.k:
            self._pull = max(_PULL * n / instance.k, 1.0)
            excess = certificate.excess[first.picks[~instance.pinned[first.picks]]]
            threshold = (np.median(excess) if len(excess) else 0.0) / (mu * self._pull)
            self._masses = np.append(self._masses, instance.k)
            self._thresholds = np.append(self._thresholds, threshold)
            slots = np.append(slots, np.arange(instance.k))
            columns = np.append(columns, np.full(instance.k, n))
            multipliers = np.append(multipliers, np.full(instance.k, threshold))
        order = np.argsort(slots, kind="stable")
        self._starts = slots[order].searchsorted(np.arange(len(self.rows) + 1))
        # Unsigned indices spare the kernels a test for negative ones.
        self._columns = columns[order].astype(np.uint32)
        self._values = np.ones((3, len(order)))
        self._values[2] = multipliers[order]

    @property
    def size(self) -> int:
        return int(self._starts[-1])

    @property
    def duals(self) -> Floats:
        return -self._mu * self._thresholds[: self._instance.n]

    @property
    def lam(self) -> float:
        """The multiplier of the constraint on the number of picks, or 0 if there is none."""
        return float(self._mu * self._pull * self._thresholds[-1])

    def regather(self, kept: Ints, added: Ints) -> None:
        """Keep the rows at the positions `kept`, add the rows `added`, and renew their entries."""
        self.rows = np.concatenate([self.rows[kept], added])
        self.levels = np.concatenate([self.levels[kept], np.zeros(len(added))])
        spans = np.zeros((len(self.rows), 2), np.int64)
        spans[: len(kept), 0], spans[: len(kept), 1] = self._starts[kept], self._starts[kept + 1]
        starts, width = np.zeros(len(self.rows) + 1, np.int64), self._instance.n + 1
        source = (self._instance.D, self.rows, self._thresholds, self._mu, _REACH)
        capacity = self.size + 16 * width
        while True:
            columns, values = np.empty(capacity, np.uint32), np.empty((3, capacity))
            old = (spans, self._columns, self._values)
            if kernels.gather_entries(*source, *old, starts, columns, values):
                break
            capacity += capacity // 2
        self._starts, self._columns, self._values = starts, columns, values

    def iterate(self, count: int) -> None:
        """Run `count` iterations, and then move μ so that C and U would travel equally far."""
        instance, values = self._instance, self._values[:, : self.size]
        entries = (self._starts, self._columns[: self.size], values[0], values[1], values[2])
        rows = (instance.prices[self.rows] / self._mu, instance.pinned[self.rows], self.levels)
        columns = (self._masses, self._thresholds)
        balance = kernels.iterate(*entries, *rows, *columns, self._pull, instance.p == 2, count)
        mu = self._mu * min(max(balance**0.5, 0.5), 2.0)
        if 1 / _MAX_DRIFT < mu / self._first_mu < _MAX_DRIFT:
            values[::2] *= self._mu / mu
            self._thresholds *= self._mu / mu
            self._mu = mu

    def shares(self) -> tuple[Ints, Ints, Floats]:
        """The rows, columns and values of the positive entries of Z. Its columns sum to about 1."""
        used = np.flatnonzero(self._values[1, : self.size] > 0)
        rows = self.rows[np.searchsorted(self._starts, used, side="right") - 1]
        return rows, self._columns[used].astype(np.int64), self._values[1, used]


class Batches:
    """A run of ADMM from the picks `first`, and `duals` or a guess. `proof` is its best yet."""

    def __init__(self, instance: Instance, first: Clusters, duals: Floats | None) -> None:
        self._instance, self._first = instance, first
        duals = guess_duals(instance, first) if duals is None else duals
        self.proof = self._latest = certify(instance, duals)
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
        return relative_gap(cost, max(self.proof.bound, 0)) <= self._instance.tolerance

    def advance(self) -> bool:
        """Run one more batch, unless the limit is reached. Batches lengthen as the run goes on."""
        limit = self._instance.max_iterations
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
        wanted = (excess > 0) & (self.working.size < _MAX_SIZE)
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


def _contenders(instance: Instance, certificate: Certificate, cost: float) -> Ints:
    """The rows that a selection cheaper than `cost` could hold, most promising first.

    Opening a row raises the bound by its shortfall, so that cannot exceed the gap.
    """
    ranking = np.argsort(-certificate.excess, kind="stable")[: len(instance.free)]
    excess, wanted = certificate.excess[ranking], (instance.k or 0) - len(instance.pins)
    last_in = excess[wanted - 1] if wanted > 0 else 0
    return ranking[last_in - excess <= cost * (1 + 1e-9) - certificate.bound]


def _polish(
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
    most = max(_FEWEST_CONTENDERS, _CONTENDERS_PER_PICK * len(best.picks))
    rows = _contenders(instance, certificate, best.cost)[:most]
    if len(rows) < 2:
        return best
    # A pick that a trial forces out must be able to come back.
    rows = np.union1d(rows, np.setdiff1d(best.picks, instance.pins))
    random, current, fruitless = np.random.default_rng(0), best, 0
    doubt = levels[rows] * (1 - levels[rows])
    allowance = patience * max(int(np.count_nonzero(doubt > 0.01)), 4)
    for _ in range(_POLISH_WORK // (6 * instance.n * (len(rows) + len(best.picks)))):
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

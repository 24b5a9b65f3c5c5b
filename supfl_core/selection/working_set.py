"""The few entries of Z that ADMM works on."""

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.selection import kernels
from supfl_core.selection.bounds import Certificate
from supfl_core.selection.instance import Clusters, Instance

_PENALTY = 0.5
# An entry stays in the set while its cost is within this many μ of its column's offer vⱼ.
_REACH = 0.7
# The weight of the constraint on the number of picks, as a share of the mean cluster's size.
_PULL = 0.2
# How far μ may drift from its first value, either way.
_MAX_DRIFT = 1e6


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

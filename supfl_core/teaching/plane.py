"""Points in the plane, where distances are true and margins can be drawn to scale."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.selection import admm_iterates, distances
from supfl_core.theory import Conditions, Recovery, check_conditions, check_recovery

WIDTH, HEIGHT, MAX_LAM = 16, 9, 40
"""The extent of the playground's plane and of its λ axis."""
NAMES = "ABCDEFHJKLMNPQRSTUVWXYZ"
"""Points are called by letter, in order. G names a cluster, and I and O look like digits."""


@dataclass(frozen=True)
class Arrangement:
    """Points (x, y), the indices of those that should be the representatives, and λ."""

    points: tuple[tuple[float, float], ...]
    representatives: tuple[int, ...]
    lam: float

    @cached_property
    def D(self) -> Floats:
        return distances(np.array(self.points))

    @cached_property
    def conditions(self) -> Conditions:
        return check_conditions(self.D, self.representatives, self.lam)

    @cached_property
    def recovery(self) -> Recovery:
        return check_recovery(self.D, self.representatives, self.lam)

    @cached_property
    def openness(self) -> Floats:
        """(n,) how much of a representative ADMM makes each point: the largest z of its row."""
        if self.recovery.fractional:
            *_, last = admm_iterates(self.D, self.lam, tolerance=1e-3, max_iterations=200)
            return np.asarray(last.Z.max(axis=1))
        return np.isin(range(len(self.points)), self.recovery.selection.representatives) * 1.0

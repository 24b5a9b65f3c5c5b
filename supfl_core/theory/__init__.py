"""Theorem 1 on a matrix of distances: its conditions, their margins, and what they guarantee.

Start with `check_conditions`, which says whether given representatives are sure to be recovered,
and returns `Conditions`. The conditions suffice and are not necessary, so `check_recovery` and
`recovery_range` find out what the solver really does. `recovery_phases` sets the two side by side.
"""

from supfl_core.theory.conditions import (
    CONDITIONS,
    Cluster,
    Condition,
    Conditions,
    Witness,
    check_conditions,
)
from supfl_core.theory.recovery import (
    Phases,
    Recovery,
    check_recovery,
    recovery_phases,
    recovery_range,
)

__all__ = [
    "CONDITIONS",
    "Cluster",
    "Condition",
    "Conditions",
    "Phases",
    "Recovery",
    "Witness",
    "check_conditions",
    "check_recovery",
    "recovery_phases",
    "recovery_range",
]

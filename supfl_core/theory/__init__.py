"""Theorem 1 on a matrix of distances: its conditions, their margins, and what they guarantee."""

from supfl_core.theory.conditions import check_conditions
from supfl_core.theory.phases import Phases, recovery_phases
from supfl_core.theory.recovery import Recovery, check_recovery, recovery_range
from supfl_core.theory.report import CONDITIONS, Cluster, Condition, Conditions, Witness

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

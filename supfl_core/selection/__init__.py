"""Facility location on a matrix: eq. (1), its relaxation (3), and the version with intervals."""

from supfl_core.selection.api import select, select_many, warm_up
from supfl_core.selection.assignment import assign, assign_intervals
from supfl_core.selection.metrics import METRICS, distances
from supfl_core.selection.path import LamPath, Piece, lam_path
from supfl_core.selection.reference import Iterate, admm_iterates
from supfl_core.selection.result import SOLVERS, Selection, Solver
from supfl_core.selection.suggestion import suggest_k

__all__ = [
    "METRICS",
    "SOLVERS",
    "Iterate",
    "LamPath",
    "Piece",
    "Selection",
    "Solver",
    "admm_iterates",
    "assign",
    "assign_intervals",
    "distances",
    "lam_path",
    "select",
    "select_many",
    "suggest_k",
    "warm_up",
]

"""Facility location on a matrix: eq. (1), its relaxation (3), and the version with intervals.

`distances` turns embeddings into costs, `select` picks representatives, and `lam_path` does so for
every λ at once. Nothing here knows of videos: a segment is an index.

To read the code, start with `api` and `problem`. `reference` is the plain ADMM, `admm` the fast
one, `search` the greedy solvers, and `intervals` the dynamic programme for chapters, which `long`
runs without the matrix. `bounds` proves how near an answer is to the best, and `solvers` finds the
λ that goes with a k. The inner loops, compiled by Numba, are in `kernels`.
"""

from supfl_core.selection.api import select, select_many, warm_up
from supfl_core.selection.intervals import suggest_k
from supfl_core.selection.metrics import METRICS, assign, assign_intervals, distances
from supfl_core.selection.path import LamPath, Piece, lam_path
from supfl_core.selection.problem import SOLVERS, Selection, Solver
from supfl_core.selection.reference import Iterate, admm_iterates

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

"""Every solver behind one call."""

import numpy as np

from supfl_core.base.arrays import Ints
from supfl_core.base.errors import InputError
from supfl_core.selection.admm import solve_admm
from supfl_core.selection.assignment import keeping_themselves
from supfl_core.selection.bounds import certify, guess_duals, plain_certificate
from supfl_core.selection.intervals import Cuts, cut_around
from supfl_core.selection.problem import SOLVERS, Effort, Instance, Solution, Solver, Start
from supfl_core.selection.reference import solve_reference
from supfl_core.selection.search import admissible, double_greedy, greedy, improve


def check_solver(solver: str, instance: Instance) -> None:
    if solver not in SOLVERS:
        raise InputError(f"There is no solver {solver!r}. Choose one of {', '.join(SOLVERS)}.")
    if instance.k and solver in ("reference", "double-greedy"):
        raise InputError(f"The solver {solver!r} needs lam. For exactly k picks use 'admm'.")
    if instance.p == 2 and solver not in ("admm", "reference"):
        raise InputError(f"The solver {solver!r} has no norm p. For p=2 use 'admm'.")
    if solver == "intervals" and instance.m != instance.n:
        raise InputError(
            f"The solver 'intervals' needs a square matrix, not one of shape {instance.D.shape}."
        )
    if instance.latest is not None and solver != "intervals":
        raise InputError(f"The solver {solver!r} has no min_size. Use 'intervals'.")


def solve(
    instance: Instance, solver: Solver, effort: Effort, start: Start | None = None
) -> Solution:
    if solver == "admm":
        return solve_admm(instance, effort, start)
    if solver == "reference":
        return solve_reference(instance, effort)
    if solver == "intervals":
        k = instance.k or 0
        return Cuts(instance, range(k, k + 1)).solution(k)
    if solver == "double-greedy":
        picks = double_greedy(instance)
    else:
        first = greedy(instance) if start is None else admissible(instance, start.picks)
        picks = improve(instance, first, eager=False)
    clusters = instance.clusters(picks)
    guessed = certify(instance, guess_duals(instance, clusters))
    proof = max(guessed, plain_certificate(instance), key=lambda certificate: certificate.bound)
    return Solution(picks, clusters.cost, clusters.cost, proof.bound, proof.duals)


def assigned(instance: Instance, solver: Solver, picks: Ints) -> tuple[Ints, float]:
    """Each segment's representative, and what they cost in all but λ."""
    segments = np.arange(instance.n)
    if solver == "intervals":
        assignment = cut_around(instance, picks)
    elif instance.m != instance.n:
        assignment = picks[instance.clusters(picks).slots]
    else:
        assignment = keeping_themselves(instance.D, picks, picks, instance.clusters(picks).slots)
    costs = instance.D[assignment, segments]
    if instance.outliers is not None:
        if solver != "intervals":
            assignment[costs >= instance.outliers] = -1
        costs = np.where(assignment < 0, instance.outliers, costs)
    return assignment, float(costs.sum(dtype=np.float64) + instance.opening[picks].sum())

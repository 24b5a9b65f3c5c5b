"""The default solver: ADMM on a working set of rows, stopped by a proof.

Local search usually finds the best picks, and ADMM has only to find the duals that prove it.
"""

import numpy as np

from supfl_core.selection.batches import Batches
from supfl_core.selection.bounds import Certificate, certify, guess_duals, relative_gap
from supfl_core.selection.instance import Clusters, Instance
from supfl_core.selection.polish import polish, settle
from supfl_core.selection.result import Effort, Solution, Start
from supfl_core.selection.rounding import euclidean_cost, filled_cost, largest_rows, most_open
from supfl_core.selection.search import admissible, improve, quick_picks

# With a given k the very best picks are worth a longer search, even within the tolerance.
_PATIENCE, _PATIENCE_FOR_K, _PATIENCE_WITHIN_TOLERANCE, _GOAL_FOR_K = 1, 20, 4, 1e-12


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

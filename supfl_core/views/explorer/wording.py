"""What the explorer says about an answer."""

from supfl_core.base.text import counted
from supfl_core.selection import Selection
from supfl_core.theory import Conditions
from supfl_core.workflow.explore import Exploration

_TOLERANCE = 1e-4


def proof(selection: Selection) -> str:
    """How far the solver vouches for its picks."""
    if selection.solver == "intervals":
        return "Exact: no other cut into chapters costs less."
    gap = f"{100 * selection.gap:.2g}%"
    if selection.gap <= _TOLERANCE:
        return f"ADMM proved these picks optimal in {counted(selection.iterations, 'iteration')}."
    if selection.converged:
        return (
            f"ADMM's relaxation is fractional here. The rounded picks are within {gap} of optimal."
        )
    return f"ADMM reached its iteration limit. These picks are within {gap} of optimal."


def subject(exploration: Exploration) -> str:
    """Which answer the map, the margins and the verdict are about, where there are two."""
    if exploration.same_answer:
        return ""
    reason = (
        "Theorem 1 speaks of neither intervals nor varying opening costs"
        if exploration.method.has_lam
        else f"{exploration.method.name} does not select by facility location"
    )
    pins = "" if exploration.intervals else " Pinning and forbidding move only that row."
    return (
        f"{reason}, so the map, the margins and this verdict are about the row “ADMM clusters”: "
        f"plain facility location on the same embedding, with as many picks.{pins}"
    )


def verdict(conditions: Conditions) -> str:
    if conditions.holds:
        return "All three conditions hold, so Theorem 1 guarantees these picks."
    shares = ", ".join(f"{name} {100 * share:.2g}%" for name, share in conditions.violated.items())
    return (
        f"Share of Theorem 1's inequalities that fail: {shares}. The conditions are sufficient, "
        "not necessary, and on real video they rarely all hold."
    )

"""What the explorer says about an answer."""

from supfl_core.base.text import counted, timestamp
from supfl_core.project.explore import Answer, Constraints, Exploration
from supfl_core.project.explore_long import MOST_IN_STRETCH, Window
from supfl_core.selection import Selection
from supfl_core.theory import Conditions
from supfl_core.views.explorer.choices import Choices

LONG_RECORDING = (
    f"This recording is long, so ADMM and the maps show up to {MOST_IN_STRETCH:,} segments, from "
    "the left end of the timeline. Drag across the timeline to zoom to another stretch."
)
_TOLERANCE = 1e-4


def status(exploration: Exploration, answer: Answer, choices: Choices) -> str:
    """Where the picks beside the scores come from, and what is proved of them."""
    own = choices.k is None and choices.lam is None
    sentences = ["The model's own summary."] if own else []
    if answer.selection and exploration.method.finds_steps:
        sentences.append(
            f"The decoder's cheapest {counted(answer.summary.k, 'step')}, with idle time."
        )
    elif answer.selection:
        sentences.append(_proof(answer.selection, choices))
    else:
        sentences.append(f"{exploration.method.name} chose these picks. Nothing is proved of them.")
    if choices.min_length:
        sentences.append(f"No step is shorter than {choices.min_length:g} s.")
    if nearest := answer.nearest:
        sure = "" if nearest.converged else ", as far as the solver can tell"
        sure = sure if nearest.solver == "intervals" else ", as far as ADMM can tell"
        sentences.append(
            f"No λ gives {counted(answer.summary.k, 'pick')}{sure}. "
            f"The nearest, λ = {nearest.lam:.3g}, gives {nearest.k}."
        )
    return " ".join(sentences)


def subject(exploration: Exploration, answer: Answer, choices: Choices) -> str:
    """Which answer the map, the margins and the verdict are about, where there are two."""
    if answer.by_admm is None or answer.selection is answer.by_admm:
        return ""
    reason = "Theorem 1 speaks of neither intervals nor varying opening costs"
    if exploration.same_answer:
        reason = "The model's picks are not those of ADMM"
    elif not exploration.method.has_lam:
        reason = f"{exploration.method.name} does not select by facility location"
    moves_both = exploration.intervals or exploration.same_answer
    pins = "" if moves_both else " Pinning and forbidding move only that row."
    return (
        f"{reason}, so the map, the margins and this verdict are about the row “ADMM clusters”: "
        f"plain facility location on the same embedding, with as many picks.{pins} "
        + _proof(answer.by_admm, choices, "that row's picks")
    )


def stretch_subject(stretch: Window, choices: Choices) -> str:
    """The same for a long recording."""
    assert stretch.answer.by_admm
    start, end = map(timestamp, stretch.exploration.video.edges[[0, -1]])
    return (
        f"The row “ADMM clusters”, the maps, the margins and this verdict are about {start} to "
        f"{end}: plain facility location on that stretch, with as many picks as the chapters have "
        "there, and at least one. " + _proof(stretch.answer.by_admm, choices, "that row's picks")
    )


def _proof(selection: Selection, choices: Choices, picks: str = "these picks") -> str:
    """How far the solver vouches for its picks."""
    within = "" if choices.constraints == Constraints() else ", given what you pinned and forbade"
    if selection.solver == "intervals" and not selection.converged:
        return f"The best cut found{within}. At this length it is not proven the cheapest."
    if selection.solver == "intervals":
        return f"Exact: no other cut into {counted(selection.k, 'chapter')} costs less{within}."
    if selection.gap <= _TOLERANCE:
        iterations = counted(selection.iterations, "iteration")
        return f"ADMM proved {picks} optimal in {iterations}{within}."
    cause = "ADMM reached its iteration limit"
    if selection.converged:
        cause = "ADMM's relaxation is fractional here, and was rounded"
    return f"{cause}: {picks} are within {100 * selection.gap:.2g}% of optimal{within}."


def verdict(conditions: Conditions) -> str:
    if conditions.holds:
        return "All three conditions hold, so Theorem 1 guarantees these picks."
    shares = ", ".join(f"{name} {100 * share:.2g}%" for name, share in conditions.violated.items())
    return (
        f"Share of Theorem 1's inequalities that fail: {shares}. The conditions are sufficient, "
        "not necessary, and on real video they rarely all hold."
    )

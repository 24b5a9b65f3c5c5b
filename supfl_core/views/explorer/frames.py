"""Answers as the plain data that the explorer's scripts draw, and what is said about them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from string import ascii_uppercase
from typing import Any

import numpy as np

from supfl_core.base.summary import Summary, how_sure, nearest_step
from supfl_core.base.text import counted
from supfl_core.marking.colours import NEUTRAL, PALETTE, ink_on, step_places
from supfl_core.methods.problems import LongProblem
from supfl_core.project.explore import Answer, Choices, Exploration
from supfl_core.scores.picks import available_scores, runs, score
from supfl_core.theory import CONDITIONS

Frame = dict[str, Any]
_TOLERANCE = 1e-4


def badge(name: str, steps: Sequence[str]) -> Frame:
    """A step's one number and one colour. What is no step, such as the background, has neither."""
    if name not in steps:
        return _badge(name, "", NEUTRAL)
    place = step_places(steps)[name]
    # A label such as the digit "0" must not be numbered 1.
    return _badge(name, name if name.isdecimal() else str(place + 1), PALETTE[place % len(PALETTE)])


def _badge(name: str, sign: str, colour: str) -> Frame:
    return {"name": name, "sign": sign, "colour": colour, "ink": ink_on(colour)}


def _badges(exploration: Exploration, summary: Summary, steps: Sequence[str]) -> list[Frame]:
    """Each pick's. A pick with no name stands for the step that it lies in, true or found."""
    video, own, picks = exploration.video, exploration.own, summary.representatives
    if summary.identified:
        return [badge(step.name, steps) | {"sure": how_sure(step)} for step in summary.steps]
    if video.labels is not None:
        return [badge(name, steps) for name in video.labels[picks].tolist()]
    if own.identified and own.steps:
        places = nearest_step(video.edges, ((step.start, step.end) for step in own.steps))[picks]
        around = zip((own.steps[i] for i in places), video.centres[picks], strict=True)
        return [badge(x.name if x.start <= time < x.end else "Idle", steps) for x, time in around]
    # Nothing says which step it is. It gets letters, and a colour after those of the steps.
    letters = [*ascii_uppercase, *(a + b for a in ascii_uppercase for b in ascii_uppercase)]
    free = max(step_places(steps).values(), default=-1) + 1
    return [
        _badge("", letters[i % len(letters)], PALETTE[(free + i) % len(PALETTE)])
        for i in range(len(picks))
    ]


def frame(
    exploration: Exploration, choices: Choices, summary: Summary, steps: Sequence[str]
) -> Frame:
    """All that changes from one λ to the next. Idle time belongs to the pick -1."""
    video, picks = exploration.video, summary.representatives
    owners = np.searchsorted(picks, summary.assignment)
    for first, end in np.searchsorted(video.centres, summary.idle):
        owners[first:end] = -1
    seen = owners[exploration.rows(choices)] if choices.lead == "admm" else owners
    sizes = np.bincount(seen + 1, minlength=len(picks) + 1)[1:]
    stretches, shown = runs(owners), slice(None, None, exploration.stride)
    embedding = exploration.embedding(choices.space)
    distance = np.linalg.norm(embedding[shown] - embedding[summary.assignment[shown]], axis=1)
    decimals = 5 - math.ceil(math.log10(distance.max() or 1))  # Five digits keep the frame short.
    return {
        "k": summary.k,
        "picks": [
            each | {"segment": picks[i], "size": sizes[i]}
            for i, each in enumerate(_badges(exploration, summary, steps))
        ],
        "runs": np.column_stack([stretches, owners[stretches[:, 0]]]).tolist(),
        "distance": distance.astype(np.float64).round(decimals).tolist(),
        "scores": available_scores(video, summary),
        "missed": () if video.steps is None else score(video, summary).missed,
    }


def theorem(exploration: Exploration, answer: Answer) -> Frame:
    """For each condition, how many points of each cluster break it, and which of those shown."""
    conditions, rows = exploration.conditions(answer), exploration.rows(answer.choices)
    _, clusters = np.unique(conditions.assignment, return_inverse=True)
    broken = {name: conditions.broken(name) for name in CONDITIONS}
    verdict = "All three conditions hold, so Theorem 1 guarantees these picks."
    if failing := [title.lower() for name, title in CONDITIONS.items() if broken[name].any()]:
        verdict = (
            f"Theorem 1 gives no guarantee here. Broken: {', '.join(failing)}. "
            "Its conditions suffice, but are not necessary."
        )
    return {
        "holds": conditions.holds,
        "verdict": verdict,
        "conditions": [
            {
                "title": title,
                "counts": np.bincount(clusters, broken[name]).astype(int).tolist(),
                "broken": broken[name][rows % exploration.stride == 0].astype(int).tolist(),
            }
            for name, title in CONDITIONS.items()
        ],
    }


def reasons(exploration: Exploration, choices: Choices) -> dict[str, str]:
    """Why a control does nothing here, for each that does."""
    name, why = exploration.method.name, {}
    if exploration.selects_by_admm and choices.lead == "admm":
        why["lead"] = "This model's steps are ADMM's."
    if not any(isinstance(space, int) for space in exploration.spaces):
        why["epoch"] = "Train supfl-linear or supfl-net for this."
    if "raw" not in exploration.spaces:
        why["space"] = why["epoch"] = "This model learns no embedding."
    if choices.lead == "intervals":
        why["space"] = why["epoch"] = "Only ADMM works on other embeddings."
        if not exploration.problem:
            why |= {"lam": f"{name} has no λ. Give a number of picks.", "pin": "It takes no pins."}
    return why


def status(exploration: Exploration, answer: Answer) -> str:
    """Where the picks come from, and what is proved of them."""
    choices, k = answer.choices, answer.summary.k
    sentences = [_proof(exploration, answer)]
    if choices.min_length:
        sentences.append(f"No step is shorter than {choices.min_length:g} s.")
    if replace(choices, space="learned") == Choices() and k != exploration.own.k:
        sentences.append(f"No λ was found for the model's {counted(exploration.own.k, 'step')}.")
    if nearest := answer.nearest:
        sentences.append(
            f"No λ was found that gives {counted(k, 'pick')}. "
            f"The nearest, λ = {nearest.lam:.3g}, gives {nearest.k}."
        )
    return " ".join(sentences)


def _proof(exploration: Exploration, answer: Answer) -> str:
    choices, found, k = answer.choices, answer.selection, answer.summary.k
    within = ", given what you pinned and forbade" if choices.constrained else ""
    if choices.lead == "intervals":
        own = "The model's own steps. " if choices == Choices("intervals") else ""
        if exploration.method.finds_steps:
            return own.strip() or f"The model's best {counted(k, 'step')}{within}."
        if exploration.cuts_exactly:
            return f"{own}Exact: no other cut into {counted(k, 'step')} costs less{within}."
        if isinstance(exploration.problem, LongProblem):
            return f"{own}The best cut found{within}. At this length it is not proven the cheapest."
        return f"{exploration.method.name} chose these picks. Nothing is proved of them."
    assert found
    if exploration.sampled:
        within += f", on one segment in {exploration.stride} of this long recording"
    if found.gap <= _TOLERANCE:
        iterations = counted(found.iterations, "iteration")
        return f"ADMM proved these picks optimal in {iterations}{within}."
    cause = "ADMM reached its iteration limit"
    if found.converged:
        cause = "ADMM's relaxation is fractional here, and was rounded"
    return f"{cause}: these picks are within {100 * found.gap:.2g}% of optimal{within}."

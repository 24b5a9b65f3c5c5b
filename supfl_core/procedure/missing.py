"""The one rule by which a step that a run lacks is called skipped, or only not found.

Short steps are often missed, so most steps without a stretch were done after all. A claim of a skip
therefore needs the step's own record: the model found it in the held-out videos that had it. And
the run must be read so surely that the step cannot hide under another's name.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Literal, NamedTuple

from supfl_core.base.summary import FoundStep

EXPECTED = 2 / 3  # The share of the other runs that must have a step for it to be missed.
LEAST_HELD_OUT = 3
RELIABLE = 0.9  # The share of held-out videos, and of the other runs, in which it was found.
SKIP_RATE = 0.1  # How often a step is taken to be skipped, before the run is looked at.
UNMEASURED = 0.5  # Stands in for a confidence that the method does not give.
DOUBTFUL = 0.5
HIDING = 1.25  # So many of its usual lengths, if probably misnamed, may hide a step.


class Missing(NamedTuple):
    """`confidence` is that the step was really left out."""

    kind: Literal["skipped", "not_found"]
    confidence: float
    reason: str


def sureness(step: FoundStep) -> float:
    return UNMEASURED if step.confidence is None else step.confidence


def is_corrected(steps: Sequence[FoundStep]) -> bool:
    """Whether these are the user's own steps. No model is ever quite sure."""
    return bool(steps) and all(step.confidence == 1 for step in steps)


def seconds_by_name(steps: Sequence[FoundStep]) -> dict[str, float]:
    """The total time of each step."""
    totals: dict[str, float] = {}
    for step in steps:
        totals[step.name] = totals.get(step.name, 0.0) + step.end - step.start
    return totals


def missing_steps(
    runs: Sequence[Sequence[FoundStep] | None], found: Mapping[str, tuple[int, ...]]
) -> list[dict[str, Missing]]:
    """For each run, the steps that it lacks though most runs have them.

    Args:
        runs: Each run's steps, or None for an unfamiliar run, whose steps mean nothing.
        found: The model's record, as in `Capabilities.found`.
    """
    having = Counter(name for run in runs for name in {step.name for step in run or ()})
    others = sum(run is not None for run in runs) - 1
    held_out = max((tried for _, tried in found.values()), default=0)
    lengths = defaultdict(list)
    for step in (step for run in runs for step in run or ()):
        lengths[step.name].append(step.end - step.start)
    usual = {name: median(own) for name, own in lengths.items()}
    shares = _shares_of_usual_time(runs)
    results: list[dict[str, Missing]] = [{} for _ in runs]
    for run, share, result in zip(runs, shares, results, strict=True):
        for name in dict.fromkeys([*having, *found]) if run is not None else ():
            assert run is not None
            own = [step for step in run if step.name == name]
            hits, tried = found.get(name, (0, 0))
            seen = having[name] - bool(own)
            if not seen + tried or seen + tried < EXPECTED * (others + held_out):
                continue
            if not own:
                length = usual.get(name) or median(usual.values() or [0])
                result[name] = _judged(run, length, hits, tried, seen, others)
            elif (best := max(map(sureness, own))) < DOUBTFUL:
                reason = f"Only a doubtful stretch was found, with a confidence of {best:.0%}."
                result[name] = Missing("not_found", SKIP_RATE * (1 - best), reason)
            elif tried and best < 1 and best * share[name] < DOUBTFUL:
                reason = (
                    f"Only {share[name]:.0%} of its usual time was found. A model that expects a "
                    "step may see a trace of it where it was left out."
                )
                result[name] = Missing("not_found", SKIP_RATE * (1 - best * share[name]), reason)
    return results


def _shares_of_usual_time(runs: Sequence[Sequence[FoundStep] | None]) -> list[dict[str, float]]:
    """Each step's time in each run, over its median in all runs, at that run's pace."""
    seconds = [seconds_by_name(run or ()) for run in runs]
    names = {name for own in seconds for name in own}
    usual = {name: median(own[name] for own in seconds if name in own) for name in names}
    ratios = [{name: own[name] / usual[name] for name in own} for own in seconds]
    paces = [median(own.values() or [1]) for own in ratios]
    return [
        {name: own[name] / pace for name in own} for own, pace in zip(ratios, paces, strict=True)
    ]


def _judged(
    run: Sequence[FoundStep], length: float, hits: int, tried: int, seen: int, others: int
) -> Missing:
    elsewhere = f" {seen} of the {others} other runs have it." if others else ""
    if is_corrected(run):
        return Missing("skipped", 1.0, f"It is not among the steps as corrected.{elsewhere}")
    misses = (tried - hits + others - seen + 0.5) / (tried + others + 1)
    chance = SKIP_RATE / (SKIP_RATE + (1 - SKIP_RATE) * misses)
    record = f"The model found it in {hits} of {tried} held-out videos.{elsewhere}"
    if tried >= LEAST_HELD_OUT and hits >= RELIABLE * tried and seen >= RELIABLE * others:
        misnamed = sum((1 - sureness(step)) * (step.end - step.start) for step in run)
        if misnamed < HIDING * length:
            return Missing("skipped", chance, f"No stretch shows it. {record}")
        record = f"This run has doubtful stretches that are long enough to hide it. {record}"
    if not tried:
        record = f"How often the model misses it has not been measured.{elsewhere}"
    reason = f"No stretch shows it, but it may have been missed. {record}"
    return Missing("not_found", min(chance, 0.4), reason)

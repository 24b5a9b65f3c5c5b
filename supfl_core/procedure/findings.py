"""What went differently in a run, judged against the other runs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal, TypeAlias

import numpy as np

from supfl_core.base.arrays import Bools, Floats
from supfl_core.base.notes import listed
from supfl_core.base.summary import UNFAMILIAR, FoundStep
from supfl_core.procedure.motion import Motion
from supfl_core.procedure.runs import Run, sureness

Kind: TypeAlias = Literal[
    "skipped", "not_found", "reordered", "repeated", "slow", "fast", "stall", "unfamiliar"
]
KIND_TITLES = {
    "skipped": "Skipped",
    "not_found": "Not found",
    "reordered": "Out of order",
    "repeated": "Repeated",
    "slow": "Slow",
    "fast": "Fast",
    "stall": "Stall",
    "unfamiliar": "Unfamiliar",
}
CONFIDENT = 0.5
"""The confidence from which a finding is to be shown plainly. Those below it are hints."""

HINT = 0.25  # Below this confidence nothing is said, except that a step was not found.
LEAST_RUNS = 4  # Fewer do not show what is usual.
RARE = 0.15  # The largest share of the other runs that may do the same.
LEAST_SPREAD = 0.2  # Of the logarithm of a time or distance, however alike the runs are.
ALIKE = 0.7  # The correlation from which a run takes the usual course.
OUTLYING = 2.5  # Spreads from the median, at which a value is as likely odd as not.
SUREST = 0.95

EXPECTED = 2 / 3  # The share of the other runs that must have a step for it to be missed.
LEAST_HELD_OUT = 3
RELIABLE = 0.9  # The share of held-out videos, and of the other runs, in which it was found.
SKIP_RATE = 0.1  # How often a step is taken to be skipped, before the run is looked at.
DOUBTFUL = 0.5
HIDING = 1.25  # So many of its usual lengths, if probably misnamed, may hide a step.


@dataclass(frozen=True)
class Finding:
    """One thing that went differently in a run. See `Procedure.findings` for the fields."""

    run: Run
    kind: Kind
    step: str | None
    confidence: float
    reason: str
    start: float
    end: float


def findings_of(
    runs: Sequence[Run], order: Sequence[str], found: Mapping[str, tuple[int, ...]]
) -> list[Finding]:
    """All findings. `order` has the steps' usual order, and `found` is the model's record."""
    usual = [run for run in runs if run.familiar]
    motion = Motion(runs) if len(usual) >= LEAST_RUNS else None
    findings = [_unfamiliar(run, motion) for run in runs if not run.familiar]
    findings += _missing(usual, order, found)
    if motion:
        others = [*_reordered(usual, order), *_repeated(usual), *_timed(usual, order)]
        others += [
            *_stalls(runs, motion),
            *_odd_courses(runs, motion),
            *_unlike(usual, order, motion),
        ]
        findings += [finding for finding in others if finding.confidence >= HINT]
    findings.sort(key=lambda finding: finding.confidence)
    return list({(each.run, each.kind, each.step): each for each in findings}.values())


def _unfamiliar(run: Run, motion: Motion | None) -> Finding:
    if motion and motion.likeness(run) >= ALIKE:
        reason = (
            f"{UNFAMILIAR} It moves like the other runs, so perhaps only the setup has changed."
        )
        return Finding(run, "unfamiliar", None, 0.3, reason, run.start, run.end)
    return Finding(run, "unfamiliar", None, SUREST, UNFAMILIAR, run.start, run.end)


def _odd_courses(runs: Sequence[Run], motion: Motion) -> Iterator[Finding]:
    """Faults that a model reads past, because it knows which steps to expect."""
    stuck = {run: motion.stuck(run) for run in runs}
    counts = Counter(channel for own in stuck.values() for channel in own)
    for run in runs:
        if own := [str(i) for i in stuck[run] if counts[i] - 1 <= RARE * (len(runs) - 1)]:
            reason = f"Channels that move in the other runs hardly move here: {listed(own)}."
            confidence = SUREST * (1 - 0.6 ** len(own))
            yield Finding(run, "unfamiliar", None, confidence, reason, *run.active)
        backwards = motion.likeness(run, backwards=True)
        if backwards >= 0.5 and (lead := backwards - motion.likeness(run)) >= 0.1:
            reason = "The run is more like the others when it is played backwards."
            confidence = SUREST * min(backwards + lead / 2, 1)
            yield Finding(run, "reordered", None, confidence, reason, *run.active)


def _missing(
    runs: Sequence[Run], order: Sequence[str], found: Mapping[str, tuple[int, ...]]
) -> Iterator[Finding]:
    """The steps that a run lacks, or has only a trace of, though most runs have them.

    Short steps are often missed, so most steps without a stretch were done after all. A confidence
    here is that the step was really left out.
    """
    having = Counter(name for run in runs for name in run.seconds)
    others, held_out = len(runs) - 1, max((tried for _, tried in found.values()), default=0)
    lengths = defaultdict(list)
    for step in (step for run in runs for step in run.steps):
        lengths[step.name].append(step.end - step.start)
    usual = {name: median(own) for name, own in lengths.items()}
    for run, shares in zip(runs, _shares_of_usual_time(runs), strict=True):
        for name in dict.fromkeys([*having, *found]):
            hits, tried = found.get(name, (0, 0))
            seen = having[name] - (name in run.seconds)
            if not seen + tried or seen + tried < EXPECTED * (others + held_out):
                continue
            if name in run.seconds:
                yield from _trace(run, name, shares[name], tried)
            else:
                length = usual.get(name) or median(usual.values() or [0])
                kind, confidence, reason = _skipped_or_missed(
                    run, length, hits, tried, seen, others
                )
                yield Finding(run, kind, name, confidence, reason, *_gap_for(run, name, order))


def _skipped_or_missed(
    run: Run, length: float, hits: int, tried: int, seen: int, others: int
) -> tuple[Kind, float, str]:
    """The one rule for a step that a run lacks, which is usually `length` seconds long.

    Only a finished run makes a skip certain. Otherwise the claim needs the step's own record: the
    model found it in `hits` of the `tried` held-out videos that had it, and in `seen` of the
    `others`. And the run must be read so surely that the step cannot hide under another's name.
    """
    elsewhere = f" {seen} of the {others} other runs have it." if others else ""
    if run.finished:
        return "skipped", 1.0, f"A person finished this recording without it.{elsewhere}"
    misses = (tried - hits + others - seen + 0.5) / (tried + others + 1)
    chance = SKIP_RATE / (SKIP_RATE + (1 - SKIP_RATE) * misses)
    record = f"The model found it in {hits} of {tried} held-out videos.{elsewhere}"
    if tried >= LEAST_HELD_OUT and hits >= RELIABLE * tried and seen >= RELIABLE * others:
        misnamed = sum((1 - sureness(step)) * (step.end - step.start) for step in run.steps)
        if misnamed < HIDING * length:
            return "skipped", chance, f"No stretch shows it. {record}"
        record = f"This run has doubtful stretches that are long enough to hide it. {record}"
    if not tried:
        record = f"How often the model misses it has not been measured.{elsewhere}"
    reason = f"No stretch shows it, but it may have been missed. {record}"
    return "not_found", min(chance, 0.4), reason


def _trace(run: Run, name: str, share: float, tried: int) -> Iterator[Finding]:
    """A step that the model saw only doubtfully, or for a small `share` of its usual time."""
    own = [step for step in run.steps if step.name == name]
    if run.finished or any(step.source == "person" for step in own):
        return
    if (chance := max(map(sureness, own))) < DOUBTFUL:
        reason = f"Only a doubtful stretch was found, with a confidence of {chance:.0%}."
    elif tried and (chance := chance * share) < DOUBTFUL:
        reason = (
            f"Only {share:.0%} of its usual time was found. A model that expects a step may see a "
            "trace of it where it was left out."
        )
    else:
        return
    step = _main(run, name)
    yield Finding(run, "not_found", name, SKIP_RATE * (1 - chance), reason, step.start, step.end)


def _shares_of_usual_time(runs: Sequence[Run]) -> Iterator[dict[str, float]]:
    """Each step's time in each run, over its median in all runs, at that run's pace."""
    names = {name for run in runs for name in run.seconds}
    usual = {name: median(r.seconds[name] for r in runs if name in r.seconds) for name in names}
    for run in runs:
        ratios = {name: seconds / usual[name] for name, seconds in run.seconds.items()}
        pace = median(ratios.values() or [1])
        yield {name: ratio / pace for name, ratio in ratios.items()}


def _gap_for(run: Run, name: str, order: Sequence[str]) -> tuple[float, float]:
    """Where a step would have come: the gap with most earlier steps before it, and later after."""
    before = set(order[: order.index(name)] if name in order else order)
    gap = int(np.cumsum([0, *(1 if step.name in before else -1 for step in run.steps)]).argmax())
    start = run.steps[gap - 1].end if gap else run.start
    return start, run.steps[gap].start if gap < len(run.steps) else run.end


def _reordered(runs: Sequence[Run], order: Sequence[str]) -> Iterator[Finding]:
    """Only steps that a run shows once have a place in it."""
    onsets = np.full((len(runs), len(order)), np.nan)
    for row, run in zip(onsets, runs, strict=True):
        counts = Counter(step.name for step in run.visits)
        once = {step.name: step.start for step in run.visits if counts[step.name] == 1}
        row[:] = [once.get(name, np.nan) for name in order]
    before = (onsets[:, :, None] < onsets[:, None, :]).sum(axis=0)
    both = before + before.T - 1  # The run that breaks the order is not one of the others.
    settled = (before >= LEAST_RUNS - 1) & (before >= (1 - RARE) * both)
    share = (before + 0.5) / (both + 1).clip(min=1)
    for row, run in zip(onsets, runs, strict=True):
        for i in np.flatnonzero(_out_of_order(row, settled)).tolist():
            late, early = settled[i] & (row[i] > row), settled[:, i] & (row[i] < row)
            options = []
            for j in np.flatnonzero(late | early).tolist():
                pair = (i, j) if late[j] else (j, i)
                options.append((share[pair] * sureness(_main(run, order[j])), j, pair))
            chance, j, pair = max(options)
            step, (here, there) = _main(run, order[i]), ("after", "before")[:: 1 if late[j] else -1]
            reason = (
                f"It came {here} “{order[j]}”, but {there} it in {before[pair]} of the "
                f"{both[pair]} other runs that have both."
            )
            confidence = _sure(run, chance * sureness(step))
            yield Finding(run, "reordered", step.name, confidence, reason, step.start, step.end)


def _out_of_order(onsets: Floats, settled: Bools) -> Bools:
    """The few steps that account for all broken orders. Two that changed places both do."""
    broken = settled & (onsets[:, None] > onsets[None, :])
    broken |= broken.T
    moved = np.zeros(len(onsets), bool)
    while broken.any():
        counts = broken.sum(axis=1)
        moved |= counts == counts.max()
        broken[moved], broken[:, moved] = False, False
    return moved


def _repeated(runs: Sequence[Run]) -> Iterator[Finding]:
    counts = [Counter(step.name for step in run.visits) for run in runs]
    at_least = Counter((name, i + 1) for own in counts for name in own for i in range(own[name]))
    for run, own in zip(runs, counts, strict=True):
        for name, count in own.items():
            alike, others = at_least[name, count] - 1, at_least[name, 1] - 1
            if count > 1 and others >= LEAST_RUNS - 1 and alike <= RARE * others:
                visits = [step for step in run.visits if step.name == name]
                chance = np.prod([*map(sureness, visits), 1 - (alike + 0.5) / (others + 1)])
                reason = f"It came {count} times, as it did in {alike} of {others} other runs."
                moment = visits[-1].start, visits[-1].end
                yield Finding(run, "repeated", name, _sure(run, float(chance)), reason, *moment)


def _timed(runs: Sequence[Run], order: Sequence[str]) -> Iterator[Finding]:
    """Of each step, and of the run as a whole, from its first step to its last."""
    for name in (*order, None):
        times = {
            run: run.seconds[name] if name else run.steps[-1].end - run.steps[0].start
            for run in runs
            if (name in run.seconds if name else run.steps)
        }
        if len(times) < LEAST_RUNS:
            continue
        seconds = np.array(list(times.values()))
        usual = float(np.median(seconds))
        for run, own, deviation in zip(times, seconds, _deviations(seconds), strict=True):
            step = _main(run, name) if name else None
            chance = _oddness(abs(deviation)) * (sureness(step) if step else 1)
            reason = f"{'It' if name else 'The run'} took {own:.1f} s, and usually {usual:.1f} s."
            moment = (step.start, step.end) if step else (run.start, run.end)
            yield Finding(run, "slow" if own > usual else "fast", name, chance, reason, *moment)


def _stalls(runs: Sequence[Run], motion: Motion) -> Iterator[Finding]:
    """Each run's longest pause between its first step and its last: without change, or idle."""
    still = {run: motion.still(run) for run in runs}
    idle = {r: [(a, b) for a, b in r.idle if r.start < a and b < r.end] for r in runs if r.familiar}
    for words, pauses, slack in (
        ("Hardly anything changed", still, motion.step_seconds / 5),
        ("No step was under way", idle, motion.step_seconds / 2),
    ):
        longest = [max(own, key=lambda p: p[1] - p[0], default=(0, 0)) for own in pauses.values()]
        seconds = np.diff(longest)[:, 0]
        usual = f"A run's longest such pause is usually {np.median(seconds):.1f} s."
        for run, (a, b), deviation in zip(
            pauses, longest, _deviations(seconds + slack), strict=True
        ):
            steps = run.steps if run.familiar else ()
            during = next((s.name for s in steps if s.start <= (a + b) / 2 < s.end), None)
            reason = f"{words} for {b - a:.1f} s. {usual}"
            yield Finding(run, "stall", during, _oddness(deviation - 1), reason, a, b)


def _unlike(runs: Sequence[Run], order: Sequence[str], motion: Motion) -> Iterator[Finding]:
    """A step whose signals are far from that step's in the other runs."""
    for name in order:
        steps = {run: _main(run, name) for run in runs if name in run.seconds}
        if len(steps) < LEAST_RUNS:
            continue
        looks = np.array([motion.look(run, step) for run, step in steps.items()])
        gaps = np.linalg.norm(looks - np.median(looks, axis=0), axis=1) + 0.1
        for (run, step), gap, deviation in zip(steps.items(), gaps, _deviations(gaps), strict=True):
            reason = f"It looks {gap / np.median(gaps):.1f} times as far from the norm as usual."
            yield Finding(
                run, "unfamiliar", name, _oddness(deviation - 1.5), reason, step.start, step.end
            )


def _main(run: Run, name: str) -> FoundStep:
    """The longest stretch of a step."""
    return max((s for s in run.steps if s.name == name), key=lambda step: step.end - step.start)


def _sure(run: Run, chance: float) -> float:
    return 1.0 if run.finished else float(chance)


def _deviations(values: Floats) -> Floats:
    """How far each value lies above the median, in robust standard deviations of the logarithm.

    A few values can agree by chance, so their spread is taken to be wider than it looks.
    """
    logs = np.log(values) - np.median(np.log(values))
    spread = np.hypot(1.4826 * np.median(np.abs(logs)), LEAST_SPREAD)
    return np.asarray(logs / (spread * (1 + 1 / len(values))))


def _oddness(deviation: float) -> float:
    return float(SUREST * (1 + np.tanh(deviation - OUTLYING)) / 2)

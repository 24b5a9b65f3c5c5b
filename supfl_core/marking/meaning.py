"""What a sheet's pins amount to: for a video's steps, and for training."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, Protocol, Self

from supfl_core.base.annotations import BOUNDARY, IDLE, IDLE_ENDS, Mark, Step, is_step, mark_fields
from supfl_core.base.summary import FoundStep, Summary, numbered
from supfl_core.base.video import Video
from supfl_core.marking.sheet import ACCEPTED, DRAGGED, HELD, OVERRULED, SAME_MOMENT, Sheet
from supfl_core.signals.marked_parts import unmarked_tails


class MethodLike(Protocol):
    """As much of a `Method` as marks need. Methods lie in a layer above."""

    @property
    def step_names(self) -> tuple[str, ...]: ...

    def with_names(self, names: Mapping[str, str | None]) -> Self: ...

    def summarize(
        self, video: Video, *, marks: Iterable[Mark | Step], exhaustive: bool
    ) -> Summary: ...


def constraints(sheet: Sheet, video: Video) -> list[Mark | Step]:
    """The `marks` of `Method.summarize`: the pins, and the steps that they fix whole."""
    pins = (m for m in _within(sheet, video) if m != Mark(video.duration, BOUNDARY))
    return [*pins, *fixed_steps(sheet, video)]


def fixed_steps(sheet: Sheet, video: Video) -> list[Step]:
    """The steps whose name, start and end are all given.

    That is a mark with a boundary on either side and nothing else between them. A mark on the
    boundary says only where its step starts, and other steps may follow. In a finished sheet none
    can, so the step runs to the next pin; and there several marks of one name are one step.
    """
    marks, steps = _within(sheet, video), []
    cuts = sorted({mark.time for mark in marks if mark.name == BOUNDARY})
    others = [mark for mark in marks if mark.name not in (BOUNDARY, IDLE_ENDS)]
    for start, end in pairwise([*cuts, float("inf")]):
        inside = [mark for mark in others if start <= mark.time < end]
        if not inside or not is_step(first := inside[0]):
            continue
        rest = [
            mark for mark in inside[1:] if not (sheet.finished and mark.name == first.name != "")
        ]
        if sheet.finished and first.time - start < SAME_MOMENT:
            if not any(map(is_step, rest)):
                ends = [end, video.duration, *(mark.time for mark in rest)]
                steps.append(Step(first.name, start, min(ends)))
        elif not rest and start < first.time and end <= video.duration:
            steps.append(Step(first.name, start, end))
    return [step for step in steps if step.start < step.end]


def as_trained_on(sheet: Sheet, video: Video) -> Video:
    """The video with all that the user gave: exact where they were exact, and loose elsewhere."""
    if video.steps and not sheet.finished:
        sheet = Sheet({})  # A few marks must not take the place of the task's own labels.
    pins = {k.removeprefix(OVERRULED): p for k, p in sheet.pins.items() if not k.startswith(HELD)}
    sheet = replace(sheet, pins=pins)
    own = Sheet({key: pin for key, pin in sheet.pins.items() if not key.startswith(ACCEPTED)})
    cuts = sorted({mark.time for mark in _within(own, video) if mark.name == BOUNDARY})
    fields, fixed = mark_fields(_within(sheet, video), video.duration), fixed_steps(sheet, video)
    video = replace(video, exhaustive=sheet.finished or not own.pins, fixed=(), **fields)

    def is_on_cut(mark: Mark) -> bool:
        return any(0 <= mark.time - cut < SAME_MOMENT for cut in cuts)

    def is_fixed(mark: Mark) -> bool:
        return any(step.start <= mark.time < step.end for step in fixed)

    if sheet.finished and all(is_on_cut(mark) and is_fixed(mark) for mark in video.marks):
        told = {video.duration, *(step.start for step in fixed), *(a for a, _ in video.idle)}
        starts = tuple(Mark(step.start, step.name) for step in fixed)
        ends = tuple(cut for cut in cuts if cut not in told)
        return replace(video, marks=starts, marks_at="start", boundaries=ends)

    # One mark for each step, and none on its very edge, where a segment shows two steps.
    marks = []
    for mark in (mark for mark in video.marks if not is_fixed(mark)):
        later = (other.time for other in sheet.marks if other.time > mark.time + SAME_MOMENT)
        room = min(next(later, video.duration) - mark.time, 2 * video.duration / video.n_segments)
        marks.append(replace(mark, time=mark.time + room / 2) if is_on_cut(mark) else mark)
    for step in fixed:
        inside = (m for m in video.marks if step.start + SAME_MOMENT <= m.time < step.end)
        marks.append(next(inside, Mark((step.start + step.end) / 2, step.name)))
    exact = tuple(step for step in fixed if {step.start, step.end} <= {*cuts, video.duration})
    marks.sort(key=lambda mark: mark.time)
    marks_at = "middle" if marks else video.marks_at
    return replace(
        video, marks=tuple(marks), marks_at=marks_at, boundaries=tuple(cuts), fixed=exact
    )


def honouring(
    sheet: Sheet, video: Video, method: MethodLike | None, summary: Summary | None = None
) -> Summary:
    """The video's steps, given the sheet: solved by `method`, or else made from `summary`'s."""
    marks, fixed = _within(sheet, video), fixed_steps(sheet, video)
    loose = [m for m in marks if not any(s.start <= m.time < s.end for s in fixed) and is_step(m)]
    whole = sheet.finished and _is_marked_throughout(sheet, video)
    # Where the user has settled everything, no model has a say.
    if method and (loose or not whole):
        summary = method.summarize(video, marks=constraints(sheet, video), exhaustive=whole)
    else:
        summary = summary or Summary(video.name, "", (), video.edges)
        steps = _laid_over(summary, video, marks, loose, fixed, whole)
        summary = replace(summary, steps=steps, lam=None, clusters=None)
    for key in (key for key in sheet.pins if key.startswith(DRAGGED)):
        summary = replace(summary, steps=_reaching(summary.steps, sheet.pins[key].time, marks))
    return replace(summary, finished=whole, familiar=summary.familiar or whole)


def _reaching(
    steps: Sequence[FoundStep], cut: float, marks: Sequence[Mark]
) -> tuple[FoundStep, ...]:
    """Stretch the steps of the nearest marks up to a cut.

    A boundary alone lets the model keep its old cut as well, and fill the stretch that was dragged
    over with idle time or another step.
    """
    before = [mark for mark in marks if mark.time < cut][-1:]
    after = [mark for mark in marks if mark.time >= cut and mark != Mark(cut, BOUNDARY)][:1]
    for mark in filter(is_step, before + after):
        for own in [step for step in steps if step.start <= mark.time < step.end]:
            grown = replace(own, start=min(own.start, cut), end=max(own.end, cut))
            rest = (step for step in steps if not grown.start <= step.start < grown.end)
            steps = sorted([*rest, grown], key=lambda step: step.start)
    return tuple(steps)


def _within(sheet: Sheet, video: Video) -> list[Mark]:
    """Marks that were made on another recording, and given to this one, may lie past its end."""
    marks, end = [], video.duration
    for mark in Sheet({k: p for k, p in sheet.pins.items() if not k.startswith(OVERRULED)}).marks:
        if mark.name in (BOUNDARY, IDLE_ENDS) and mark.time > end - SAME_MOMENT:
            marks += [Mark(end, BOUNDARY)] * (mark.name == BOUNDARY)  # Or a sliver would be left.
        elif mark.time <= end + 1:
            marks.append(mark)
    return marks


def _is_marked_throughout(sheet: Sheet, video: Video) -> bool:
    """Marks that stop long before the end were left off, unless the user saw the steps."""
    video, seen = as_trained_on(sheet, video), any(key.startswith(ACCEPTED) for key in sheet.pins)
    return video.marked_until is None and (seen or not unmarked_tails([video]))


class _Anchor(NamedTuple):
    """A moment or, if `exact`, the stretch that a step must hold. `own` is the model's step."""

    start: float
    end: float
    name: str
    exact: bool = False
    own: FoundStep | None = None


def _laid_over(
    summary: Summary,
    video: Video,
    marks: Sequence[Mark],
    loose: Sequence[Mark],
    fixed: Sequence[Step],
    whole: bool,
) -> tuple[FoundStep, ...]:
    """With no model to ask, two steps meet at a boundary, or the summary's cut, or halfway."""
    fields = mark_fields(marks, video.duration)
    exact = [*fixed, *(Step(IDLE, *stretch) for stretch in fields["idle"])]
    anchors = sorted(_anchors(summary, loose, exact, whole), key=lambda anchor: anchor[:2])
    theirs = [time for step in summary.steps for time in (step.start, step.end)]
    first, last = (_Anchor(time, time, IDLE, True) for time in video.edges[[0, -1]].tolist())
    steps: list[FoundStep] = []
    start = first.start
    for left, right in pairwise([first, *anchors, last]):
        middle = (left.end + right.start) / 2
        cuts = [left.end] * left.exact
        cuts += [cut for cut in fields["boundaries"] if left.end < cut <= right.start]
        cuts += [right.start] * right.exact
        between = [cut for cut in theirs if left.end < cut <= right.start]
        if not (cuts or between or whole) and left.name == right.name != "":
            continue  # Two marks in one step.
        cuts = cuts or [min(between or [middle], key=lambda cut: abs(cut - middle))]
        if left.name != IDLE and start < cuts[0]:
            steps.append(_step(left, start, cuts[0], video, len(steps) + 1))
        start = cuts[-1]
    return tuple(steps)


def _anchors(
    summary: Summary, loose: Sequence[Mark], exact: Sequence[Step], whole: bool
) -> list[_Anchor]:
    """What the user gave, and each stretch of the summary that they left mostly as it was."""
    anchors = [_Anchor(step.start, step.end, step.name, True) for step in exact]
    for mark in loose:
        holding = (s for s in summary.steps if s.start <= mark.time < s.end)
        name = mark.name or next((s.name for s in holding if s.naming != "unnamed"), "")
        anchors.append(_Anchor(mark.time, mark.time, name))
    parts = [_Anchor(start, end, IDLE) for start, end in summary.idle]
    parts += [_Anchor(s.start, s.end, s.name, own=s) for s in summary.steps if not whole]
    for part in parts:
        inner = (t for s in exact for t in (s.start, s.end) if part.start < t < part.end)
        for start, end in pairwise(sorted({part.start, *inner, part.end})):
            middle = (start + end) / 2
            taken = any(step.start <= middle < step.end for step in exact)
            taken |= any(start <= mark.time < end for mark in loose)
            if not taken and end - start > (part.end - part.start) / 4:
                anchors.append(part._replace(start=middle, end=middle))
    return anchors


def _step(anchor: _Anchor, start: float, end: float, video: Video, place: int) -> FoundStep:
    middle = int(video.segment_at((start + end) / 2))
    step = FoundStep(anchor.name, start, end, 1.0, middle, "person")
    if own := anchor.own:
        # The model's confidence was for the step as it found it.
        moved = replace(own, start=start, end=end, confidence=None, representative=middle)
        step = own if (own.start, own.end) == (start, end) else moved
    if step.naming == "unnamed" or not step.name:
        return replace(step, name=numbered(place), naming="unnamed")
    return step

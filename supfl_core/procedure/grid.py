"""The chapters of many videos, sorted into the steps of their task. Needs no labels or names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby
from typing import Any, Literal, TypeAlias

import numpy as np

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.base.errors import InputError
from supfl_core.base.summary import Chapter, FoundStep, Summary, own_name
from supfl_core.base.text import html_table
from supfl_core.base.video import Video, as_videos
from supfl_core.learning.grouping import describe, group
from supfl_core.methods.protocol import Method, capabilities
from supfl_core.procedure.missing import Missing, is_corrected, missing_steps

CellState: TypeAlias = Literal["usual", "skipped", "not_found", "absent", "reordered", "repeated"]
SETTLED = 0.75  # Share that must agree on the order of two steps for the other order to stand out.


@dataclass(frozen=True)
class StepCell:
    """One step in one video.

    Without chapters it is "absent", unless most videos have the step. Then it is "skipped" if the
    model reliably found that step in held-out videos, and otherwise "not_found". It is "reordered"
    if it breaks an order that most videos keep, and "repeated" if it comes back.

    Attributes:
        chapters: The video's chapters that show the step.
        state: "usual", or one of the five above.
    """

    chapters: tuple[Chapter, ...]
    state: CellState

    @property
    def seconds(self) -> float:
        """The total length of the chapters."""
        return sum(chapter.end - chapter.start for chapter in self.chapters)


@dataclass(frozen=True)
class StepRow:
    """One video in a `StepGrid`.

    Attributes:
        video: Its name.
        cells: A cell for each of the grid's steps.
        steps: For each chapter, the index of its step.
        misfits: For each chapter, its distance from the mean of its step.
    """

    video: str
    cells: tuple[StepCell, ...]
    steps: tuple[int, ...]
    misfits: tuple[float, ...]


@dataclass(frozen=True)
class StepGrid:
    """Videos by steps.

    Attributes:
        steps: The steps' names in their usual order, such as "Step 3" where they have none.
        rows: A row for each video.
    """

    steps: tuple[str, ...]
    rows: tuple[StepRow, ...]

    def having(self, row: StepRow, state: CellState) -> list[str]:
        """Find the steps that are in one state in a video.

        Args:
            row: One of `rows`.
            state: "usual", "skipped", "not_found", "absent", "reordered" or "repeated".

        Returns:
            The names of those steps.
        """
        pairs = zip(self.steps, row.cells, strict=True)
        return [name for name, cell in pairs if cell.state == state]

    def _repr_html_(self) -> str:
        rows = [(row.video, *map(_cell_text, row.cells)) for row in self.rows]
        return html_table("Seconds in each step", ("Video", *self.steps), rows)


def group_steps(
    method: Method[Any], videos: Sequence[Video], summaries: Sequence[Summary]
) -> StepGrid:
    """Group the chapters of `summaries`, one summary for each video, by how they look.

    Chapters with one name are one step. A chapter that holds a named mark has that name.

    Args:
        method: The method whose embedding says how alike segments are.
        videos: Recordings of one task.
        summaries: One for each video, in the same order. Make them with no k: a fixed k forces a
            chapter for a step that was skipped.

    Returns:
        A grid of videos by steps, which shows what each video lacks, reordered or repeated.

    Raises:
        InputError: If these are not videos, or the summaries are not theirs.

    Examples:
        >>> import supfl_core as sf
        >>> frames = np.repeat(np.eye(3), 5, axis=0)
        >>> videos = sf.Task.from_arrays({"a": frames, "b": frames, "c": frames[:10]}, fps=1).videos
        >>> method = sf.make_method("chapters")
        >>> grid = group_steps(method, videos, [method.summarize(v, lam=1) for v in videos])
        >>> [grid.having(row, "not_found") for row in grid.rows]
        [[], [], ['Step 3']]
    """
    appearance, videos = capabilities(method).appearance, as_videos(videos)
    check_summaries(videos, summaries)
    if not videos:
        return StepGrid((), ())
    descriptions, names = [], []
    for video, summary in zip(videos, summaries, strict=True):
        descriptions.append(describe(appearance(video), _membership(video, summary.chapters)))
        of_steps = {step.representative: own_name(step) for step in summary.steps}
        names.append(
            [
                own_name(c) or of_steps.get(c.representative) or _marked_name(video, c)
                for c in summary.chapters
            ]
        )
    usual_count = round(float(np.median([len(summary.chapters) for summary in summaries])))
    grouping = group(descriptions, names, min(method.k or usual_count, usual_count))

    onsets = np.full((len(videos), len(grouping.names)), np.nan)
    for row, video, summary, steps in zip(onsets, videos, summaries, grouping.steps, strict=True):
        np.fmin.at(row, steps, [chapter.start / video.duration for chapter in summary.chapters])
    order = np.argsort(np.nanmedian(onsets, axis=0), kind="stable")
    onsets, column = onsets[:, order], np.argsort(order)
    titles = _titles([grouping.names[step] for step in order])
    runs = [
        named_steps(summary, [titles[i] for i in column[steps]])
        if summary.familiar or is_corrected(summary.steps)
        else None
        for summary, steps in zip(summaries, grouping.steps, strict=True)
    ]
    missing, settled = missing_steps(runs, capabilities(method).found), _settled_order(onsets)
    rows = [
        _row(summary, column[steps], misfits, [*map(own.get, titles)], out_of_order(row, settled))
        for summary, steps, misfits, own, row in zip(
            summaries, grouping.steps, grouping.misfits, missing, onsets, strict=True
        )
    ]
    return StepGrid(tuple(titles), tuple(rows))


def check_summaries(videos: Sequence[Video], summaries: Sequence[Summary]) -> None:
    if [video.name for video in videos] != [getattr(each, "video", None) for each in summaries]:
        raise InputError("Give one summary for each video, in the same order.")


def named_steps(summary: Summary, names: Sequence[str]) -> tuple[FoundStep, ...]:
    """The summary's steps, with the chapters' `names` for those that were only numbered.

    Such a name is the grouping's guess, so it has no confidence, even where the user set the times.
    """
    by_pick = dict(zip((c.representative for c in summary.chapters), names, strict=True))
    return tuple(
        step
        if own_name(step)
        else replace(step, name=by_pick[step.representative], confidence=None)
        for step in summary.steps
    )


def _titles(names: Sequence[str]) -> list[str]:
    """Number the steps without a name by their place, passing over numbers that are taken."""
    titles = list(names)
    for i in (i for i, name in enumerate(names) if not name):
        titles[i] = next(title for n in count(i + 1) if (title := f"Step {n}") not in titles)
    return titles


def _membership(video: Video, chapters: Sequence[Chapter]) -> Floats:
    """(chapters, n) how much of each segment lies in each chapter."""
    spans = np.array([(chapter.start, chapter.end) for chapter in chapters])
    shared = np.minimum(spans[:, 1:], video.edges[1:]) - np.maximum(spans[:, :1], video.edges[:-1])
    return np.asarray((shared / np.diff(video.edges)).clip(min=1e-9))


def _marked_name(video: Video, chapter: Chapter) -> str:
    marks = zip(video.centres[video.representatives], video.representative_names, strict=True)
    # True steps are for scoring, so only the names of marks count.
    inside = {name for time, name in marks if video.marks and chapter.start <= time < chapter.end}
    inside.discard("")
    return inside.pop() if len(inside) == 1 else ""


def _settled_order(onsets: Floats) -> Bools:
    """(steps, steps) whether the row's step comes before the column's in nearly all videos."""
    before = (onsets[:, :, None] < onsets[:, None, :]).sum(axis=0)
    return np.asarray((before >= 2) & (before >= SETTLED * (before + before.T)))


def out_of_order(onsets: Floats, settled: Bools) -> Bools:
    """The few steps that account for all broken orders. Two that changed places both do."""
    broken = settled & (onsets[:, None] > onsets[None, :])
    broken |= broken.T
    moved = np.zeros(len(onsets), bool)
    while broken.any():
        counts = broken.sum(axis=1)
        moved |= counts == counts.max()
        broken[moved], broken[:, moved] = False, False
    return moved


def _row(
    summary: Summary, steps: Ints, misfits: Floats, missing: Sequence[Missing | None], moved: Bools
) -> StepRow:
    visits = np.bincount([step for step, _ in groupby(steps)], minlength=len(missing))
    cells = []
    for step, (times, lacking) in enumerate(zip(visits, missing, strict=True)):
        state: CellState = lacking.kind if lacking else "absent"
        if times:
            state = "reordered" if moved[step] else "repeated" if times > 1 else "usual"
        cells.append(
            StepCell(tuple(summary.chapters[i] for i in np.flatnonzero(steps == step)), state)
        )
    return StepRow(summary.video, tuple(cells), tuple(steps.tolist()), tuple(misfits.tolist()))


def _cell_text(cell: StepCell) -> str:
    if not cell.chapters:
        return "" if cell.state == "absent" else cell.state.replace("_", " ")
    return f"{cell.seconds:.0f}" + ("" if cell.state == "usual" else f" ({cell.state})")

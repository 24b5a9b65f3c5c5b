"""order.txt: the steps' names in their usual order, one to a line."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from supfl_core.base.errors import FormatError
from supfl_core.base.limits import check_step_count
from supfl_core.base.notes import Notes
from supfl_core.base.task import Task
from supfl_core.base.video import Video
from supfl_core.datasets.parsing.text import folded, read_text, tidy

_BULLET = re.compile(
    r"^(?:[-*+–—] (?:\[[ x]\] )?|[•·◦▪] ?|(?:step ?|\()?\d{1,3}(?:[.):](?!\d) ?| [-–] ))(?=\S)",
    re.I,
)


def is_order_file(path: Path) -> bool:
    return path.name.lower() in ("order.txt", "order.txt.txt")


def with_order(task: Task, path: Path | None, fixed: bool, notes: Notes) -> Task:
    """The task with the order that a file gives. If it is `fixed`, each video has it too.

    This is the last step of loading, so the task gets `notes` here.
    """
    order = _read(path, _names_in(task.videos), notes) if path else ()
    if fixed and not order:
        raise FormatError(
            f'task.toml says order = "fixed", but order.txt is {"empty" if path else "missing"}. '
            "Put it beside task.toml, with the steps' names in their order, one to a line."
        )
    note_order(order, task.videos, notes)
    videos = tuple(replace(video, order=order) for video in task.videos) if fixed else task.videos
    return replace(task, videos=videos, order=order, notes=notes.sentences())


def note_order(order: Sequence[str], videos: Sequence[Video], notes: Notes) -> None:
    """Report the names that only the order has, and those that only the marks have."""
    marked, listed = _names_in(videos), {folded(name): name for name in order}
    if not (marked and listed):
        return
    if unmarked := [name for key, name in listed.items() if key not in marked]:
        notes.add("These names in order.txt match no step or mark", *unmarked, kind="order")
    if unlisted := [name for key, name in marked.items() if key not in listed]:
        notes.add("These steps are not in order.txt", *unlisted, kind="order")


def _names_in(videos: Sequence[Video]) -> dict[str, str]:
    steps = [step.name for video in videos for step in video.steps or ()]
    marks = [mark.name for video in videos for mark in video.marks]
    return {folded(name): name for name in dict.fromkeys(steps + marks) if name}


def _read(path: Path, marked: dict[str, str], notes: Notes) -> tuple[str, ...]:
    """The names, without bullets or numbers, and spelled as the marks spell them."""
    lines = [tidy(line).rstrip(",;") for line in read_text(path, notes).split("\n")]
    lines = [line[1:-1] if len(line) > 1 and line[0] == line[-1] == '"' else line for line in lines]
    lines = [line for line in lines if line and (line[0] != "#" or folded(line) in marked)]
    check_step_count(len(lines), str(path))
    if lines and lines[0].endswith(":") and folded(lines[0]) not in marked:
        notes.add("The first line of order.txt was skipped as a title", lines.pop(0))
    # A number with no dot after it counts only if all lines have theirs: "3 eggs" is a name.
    counted = all(line.startswith(f"{i} ") for i, line in enumerate(lines, start=1))
    bare = [
        line.partition(" ")[2].lstrip("-– ") if counted else _BULLET.sub("", line) for line in lines
    ]
    return tuple(
        marked.get(folded(line)) or marked.get(folded(name), name)
        for line, name in zip(lines, bare, strict=True)
    )

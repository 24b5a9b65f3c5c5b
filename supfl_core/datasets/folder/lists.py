"""A task's plain lists.

- mapping.txt, and CrossTask's tasks_primary.txt: the steps' names by id.
- order.txt: the steps' names in their usual order, one to a line.
- splits/train.split1.bundle, or splits/Split_1/train.txt: the videos of a published split.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from supfl_core.base.errors import FormatError
from supfl_core.base.limits import check_step_count
from supfl_core.base.notes import Notes, listed
from supfl_core.base.video import Video
from supfl_core.datasets.folder.names import VideoNames
from supfl_core.datasets.parsing.text import folded, read_text, tidy
from supfl_core.task import Split, Task

_ID_FIRST = re.compile(r'"?(\d+)"?[\s,;:.)|]+(.*[^\s,;])[\s,;]*')
_ID_LAST = re.compile(r'(.*[^\s,;:])[\s,;:]+"?(\d+)"?[\s,;]*')
_CROSSTASK_ENTRY = re.compile(r"^(\d+)\n(.+)\nhttp.*\n\d+\n(.+)$", re.M)
_CROSSTASK_FILE = re.compile(r"(\d{4,6})_.+\.csv")
_LONGEST_LINE = 500
_BULLET = re.compile(
    r"^(?:[-*+–—] (?:\[[ x]\] )?|[•·◦▪] ?|(?:step ?|\()?\d{1,3}(?:[.):](?!\d) ?| [-–] ))(?=\S)",
    re.I,
)
_ROLE = re.compile(r"train|val|test", re.I)
_NUMBER = re.compile(r"\d{1,6}")


def crosstask_id(path: Path) -> str:
    """The TASK of annotations/TASK_VIDEO.csv, or "" for any other file."""
    found = _CROSSTASK_FILE.fullmatch(path.name)
    return found[1] if found and path.parent.name.lower() == "annotations" else ""


def read_step_names(paths: Iterable[Path], activity: str | None, notes: Notes) -> dict[str, str]:
    """Names by id. Each of CrossTask's tasks has its own, whose keys are TASK/ID.

    Of several mappings, the one named after the activity counts.
    """
    names, mappings = dict[str, str](), {}
    for path in paths:
        lines = [line.strip() for line in read_text(path, notes).split("\n") if line.strip()]
        for task, _, steps in (entries := _CROSSTASK_ENTRY.findall("\n".join(lines))):
            names |= {f"{task}/{i}": tidy(name) for i, name in enumerate(steps.split(","), start=1)}
        if not entries:
            mappings[path] = lines
    if not mappings:
        return names
    chosen = min(mappings, key=lambda p: (not activity or activity not in p.stem, len(p.name)))
    return names | _mapping(mappings[chosen], chosen, notes)


def _mapping(lines: list[str], path: Path, notes: Notes) -> dict[str, str]:
    lines = [line[:_LONGEST_LINE] for line in lines if not line.startswith("#")]
    for pattern, order in ((_ID_FIRST, (1, 2)), (_ID_LAST, (2, 1))):
        found = [match for match in map(pattern.fullmatch, lines) if match]
        if 2 * len(found) > len(lines):
            names: dict[str, str] = {}
            for number, name in (match.group(*order) for match in found):
                number, name = str(int(number)), tidy(name).strip('"')
                if names.setdefault(number, name) != name:
                    raise FormatError(
                        f"{path} gives id {number} to both {names[number]!r} and {name!r}. "
                        "Give each step its own id."
                    )
            return names
    notes.add("A list of step names has no ids, so its lines were numbered from 1", path.name)
    return {str(number): tidy(name) for number, name in enumerate(lines, start=1)}


def with_order(task: Task, path: Path | None, fixed: bool, notes: Notes) -> Task:
    """The task with the order that a file gives. If it is `fixed`, each video has it too."""
    order = _read_order(path, names_in(task.videos), notes) if path else ()
    if fixed and not order:
        raise FormatError(
            f'task.toml says order = "fixed", but order.txt is {"empty" if path else "missing"}. '
            "Put it beside task.toml, with the steps' names in their order, one to a line."
        )
    videos = tuple(replace(video, order=order) for video in task.videos) if fixed else task.videos
    return replace(task, videos=videos, order=order)


def names_in(videos: Sequence[Video]) -> dict[str, str]:
    """The names of the steps and marks, by their `folded` form."""
    steps = [step.name for video in videos for step in video.steps or ()]
    marks = [mark.name for video in videos for mark in video.marks]
    return {folded(name): name for name in dict.fromkeys(steps + marks) if name}


def _read_order(path: Path, marked: dict[str, str], notes: Notes) -> tuple[str, ...]:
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


def read_splits(
    paths: Iterable[Path], everyone: Collection[str], ours: Collection[str], notes: Notes
) -> dict[int, Split]:
    """The splits, cut down to `ours`. `everyone` also has the other activities' videos."""
    names = VideoNames(everyone)
    # The TCN lists say 01-1 for rgb-01-1.
    short = VideoNames(name.partition("-")[2] for name in everyone)
    full = {name.partition("-")[2]: name for name in everyone}
    parts: dict[int, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for path in paths:
        role = _ROLE.search(path.name)
        if not role:
            notes.add("Files in splits/ that name no train, val or test were not read", path.name)
            continue
        number = _NUMBER.search(path.name) or _NUMBER.search(path.parent.name)
        members = parts[int(number[0]) if number else 1][role[0].lower()]
        for line in read_text(path, notes).split("\n"):
            entry = tidy(line).strip('",;')
            if entry and not entry.startswith("#"):
                name = names.of_cell(entry) or full.get(short.of_cell(entry) or "\0")
                if name is None:
                    notes.add("The splits list videos that are not in the task", entry)
                elif name in ours:
                    members.add(name)
    splits = {number: _split(number, parts[number], ours, notes) for number in sorted(parts)}
    return {number: split for number, split in splits.items() if split}


def _split(
    number: int, parts: dict[str, set[str]], ours: Collection[str], notes: Notes
) -> Split | None:
    if "train" not in parts:
        notes.add("Splits with no training list train on all other videos", f"split {number}")
        parts["train"] = set(ours) - parts["val"] - parts["test"]
    train, validation, test = parts["train"], parts["val"], parts["test"]
    if shared := (train | validation) & test:
        raise FormatError(
            f"Split {number} tests on videos that it also trains or validates on: "
            f"{listed(sorted(shared))}. Take them out of one of its files in splits/."
        )
    if not train - validation:
        notes.add("Splits with no training video were left out", f"split {number}")
        return None
    if unused := sorted(set(ours) - train - validation - test):
        notes.add(f"Split {number} does not use these videos", *unused)
    return Split(*(tuple(sorted(part)) for part in (train - validation, validation, test)))

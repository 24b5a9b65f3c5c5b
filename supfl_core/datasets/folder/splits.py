"""Published splits: splits/train.split1.bundle, or splits/Split_1/train.txt."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from supfl_core.base.errors import FormatError
from supfl_core.base.notes import Notes, listed
from supfl_core.base.task import Split
from supfl_core.datasets.folder.video_names import VideoNames
from supfl_core.datasets.parsing.text import read_text, tidy

_ROLE = re.compile(r"train|val|test", re.I)
_NUMBER = re.compile(r"\d{1,6}")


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

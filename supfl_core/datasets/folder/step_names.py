"""Lists of step names: mapping.txt, and CrossTask's tasks_primary.txt."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from supfl_core.base.errors import FormatError
from supfl_core.base.notes import Notes
from supfl_core.datasets.parsing.text import read_text, tidy

_ID_FIRST = re.compile(r'"?(\d+)"?[\s,;:.)|]+(.*[^\s,;])[\s,;]*')
_ID_LAST = re.compile(r'(.*[^\s,;:])[\s,;:]+"?(\d+)"?[\s,;]*')
_CROSSTASK_ENTRY = re.compile(r"^(\d+)\n(.+)\nhttp.*\n\d+\n(.+)$", re.M)
_CROSSTASK_FILE = re.compile(r"(\d{4,6})_.+\.csv")
_LONGEST_LINE = 500


@dataclass(frozen=True)
class StepNames:
    """Names by id: `shared` for every file, `by_task` for those of one CrossTask task."""

    shared: Mapping[str, str] = field(default_factory=dict)
    by_task: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def for_file(self, path: Path) -> Mapping[str, str]:
        return self.by_task.get(crosstask_id(path), self.shared)


def crosstask_id(path: Path) -> str:
    """The TASK of annotations/TASK_VIDEO.csv, or "" for any other file."""
    found = _CROSSTASK_FILE.fullmatch(path.name)
    return found[1] if found and path.parent.name.lower() == "annotations" else ""


def read_step_names(paths: Iterable[Path], activity: str | None, notes: Notes) -> StepNames:
    """Read the lists. Of several mappings, the one named after the activity counts."""
    by_task: dict[str, dict[str, str]] = {}
    mappings = {}
    for path in paths:
        lines = [line.strip() for line in read_text(path, notes).split("\n") if line.strip()]
        entries = _CROSSTASK_ENTRY.findall("\n".join(lines))
        by_task |= {task: _numbered(steps.split(",")) for task, _, steps in entries}
        if not entries:
            mappings[path] = lines
    if not mappings:
        return StepNames({}, by_task)
    chosen = min(mappings, key=lambda p: (not activity or activity not in p.stem, len(p.name)))
    return StepNames(_mapping(mappings[chosen], chosen, notes), by_task)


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
    return _numbered(lines)


def _numbered(names: Iterable[str]) -> dict[str, str]:
    return {str(number): tidy(name) for number, name in enumerate(names, start=1)}

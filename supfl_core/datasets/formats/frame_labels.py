"""A label per line and frame, as in the groundTruth folders of MS-TCN and CTE."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path

from supfl_core.base.annotations import DEFAULT_BACKGROUND, Step
from supfl_core.base.errors import LimitError
from supfl_core.base.limits import MAX_LABELS, check_step_count
from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.parsing.text import as_number, tidy

_SAMPLE_LINES = 50
_CELLS_WITH_NUMBERS = re.compile(r"[,;\t]\d")
_NO_LABEL = re.compile(r"[,;\t]\d|\d[-–: ]+\d|^[\d.]+ |[<>{}=]|[.?!]$|(\S+ ){8}")
_TITLES = {"label", "labels", "step", "action", "activity", "phase", "class"}
_SALADS_IDLE = {"action_start", "action_end"}
_SALADS_FPS = 30
_SALADS_FEATURE_SIZE = 2048


def from_labels(
    labels: Iterable[str], names: Mapping[str, str], path: Path, fps: float | None = None
) -> Annotation:
    """Turn each run of one label into a step. An empty label is background."""
    steps, frame = [], 0
    for label, run in groupby(labels):
        end = frame + len(list(run))
        if label:
            steps.append(Step(names.get(label, label), frame, end))
            check_step_count(len(steps), str(path))
        frame = end
    return Annotation(steps=tuple(steps), n_labels=frame, fps=fps)


def _recognises(source: Source) -> bool:
    lines = source.head.split("\n", _SAMPLE_LINES)[:-1] or [source.head]
    repeats = sum(this == last for this, last in pairwise(lines) if this.strip(' \t,;|"'))
    return repeats >= 0.6 * len(lines) > 3 and not _CELLS_WITH_NUMBERS.search(lines[-1])


def _is_last_resort(source: Source) -> bool:
    """Labels that change too often to show at the top: few names, or one for each frame."""
    if not (source.expected and source.path.parent.name.lower() in ("groundtruth", "labels")):
        return False
    lines = source.text.strip().split("\n")
    names = set(map(tidy, set(lines)))
    if any(_NO_LABEL.search(name[:500]) for name in names):
        return False
    few_names = 2 * len(names - {""}) <= sum(map(bool, lines))
    return few_names or len(lines) == max(source.feature_shape, default=0)


def _read(source: Source) -> Iterator[Annotation]:
    n_lines = source.text.count("\n")
    if n_lines > MAX_LABELS:
        raise LimitError(
            f"{source.path} has {n_lines:,} labels, and the limit is {MAX_LABELS:,}. "
            "List the steps with their times instead."
        )
    lines = source.text.rstrip().split("\n")
    distinct = set(lines)
    check_step_count(len(distinct), str(source.path))
    cleaned = {line: tidy(line).strip('",;') for line in distinct}
    labels = list(map(cleaned.__getitem__, lines))
    if labels[0].lower() in _TITLES and labels.count(labels[0]) == 1 < len(labels):
        source.note("The title above the labels was skipped")
        labels, n_lines, cleaned[lines[0]] = labels[1:], n_lines - 1, labels[1]
    if "" in cleaned.values():
        every = labels + [""] * (n_lines - len(labels))
        filled = [label for label in labels if label]
        if len(every) in source.feature_shape and len(filled) not in source.feature_shape:
            source.note("Empty lines among the labels count as background")
            labels = every
        else:
            source.note("Empty lines among the labels were skipped")
            labels = filled
    # A mapping's ids stand for names only in a file that is written in ids.
    ids = {label: as_number(label) for label in cleaned.values() if label}
    in_ids = all(number.isdecimal() for number in ids.values())
    names = {label: source.step_names.get(n, n) for label, n in ids.items()} if in_ids else {}
    if labels:
        yield _as_salads(from_labels(labels, names, source.path), source)


def _as_salads(found: Annotation, source: Source) -> Annotation:
    """MS-TCN's 50 Salads has 30 labels a second, and two names for the time around the steps."""
    steps = found.steps or ()
    if not any(step.name in _SALADS_IDLE for step in steps):
        return found
    if source.settings.background == DEFAULT_BACKGROUND:
        source.notes.add(
            "action_start and action_end count as background; `background = []` makes them steps"
        )
        found = replace(found, idle=frozenset(_SALADS_IDLE))
    rows = max(set(source.feature_shape) - {_SALADS_FEATURE_SIZE}, default=0)
    labels_per_row = round((found.n_labels or 0) / rows) if rows else 1
    return replace(found, fps=_SALADS_FPS / max(labels_per_row, 1))


FORMAT = Format("a label per frame", _recognises, _read)
IN_GROUND_TRUTH = Format("a label per frame", _is_last_resort, _read)

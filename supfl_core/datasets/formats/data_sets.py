"""The labels of published data sets, each in a format of its own.

- MS-TCN and CTE: a label per line and frame, in groundTruth/.
- Breakfast: lines such as "31-150 take_bowl", or MotionLabeling XML.
- GTEA: lines such as "<take><bread> (16-90) [0]".
- UCI HAPT: labels.txt, beside the raw signals.
- ProceL: a task's data.mat of cell arrays, with the videos' names in readme.txt.
- Lea et al.'s TCN files: the array `Y`, which lies beside the features.
- COIN, ActivityNet and YouCook2: a database in JSON. yt-dlp's chapters are much the same.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from supfl_core.base.annotations import DEFAULT_BACKGROUND, Step
from supfl_core.base.arrays import Floats
from supfl_core.base.errors import FormatError, LimitError
from supfl_core.base.limits import MAX_ANNOTATION_BYTES, MAX_LABELS, check_bytes, check_step_count
from supfl_core.datasets.arrays import StoredArray
from supfl_core.datasets.folder.names import HAPT_FPS
from supfl_core.datasets.formats.source import Annotation, Format, OwnSegments, Source
from supfl_core.datasets.parsing.cells import LONGEST_TIME
from supfl_core.datasets.parsing.matlab import MatFile
from supfl_core.datasets.parsing.tables import split_rows
from supfl_core.datasets.parsing.text import (
    as_number,
    expecting_layout,
    parse_json,
    parse_xml,
    quoted,
    read_text,
    tidy,
)

_SAMPLE_LINES = 50
_CELLS_WITH_NUMBERS = re.compile(r"[,;\t]\d")
_NO_LABEL = re.compile(r"[,;\t]\d|\d[-–: ]+\d|^[\d.]+ |[<>{}=]|[.?!]$|(\S+ ){8}")
_LABEL_TITLES = {"label", "labels", "step", "action", "activity", "phase", "class"}
_SALADS_IDLE = {"action_start", "action_end"}
_SALADS_LABEL_FPS = 30
_SALADS_FEATURE_SIZE = 2048

_BREAKFAST_FPS = 15.0
_BREAKFAST_LINE = re.compile(r'"?(?P<first>\d+) ?[-–] ?(?P<last>\d+)[ ,;]+(?P<name>[^"]+)"?')
_GTEA_LINE = re.compile(
    r"<(?P<name>[^<>]+)> ?(<(?P<objects>[^<>]*)>)? ?"
    r"\( ?(?P<first>\d+) ?- ?(?P<last>\d+) ?\)( ?\[\d+\])?"
)
_PROCEL_VARIABLES = ("grammar", "key_steps_time", "superframe_time", "superframe_frame")
_SALADS_SENSORS = 30
_SALADS_FPS = 3.0  # The published files keep every tenth frame of 30 a second.


def _from_labels(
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


def _is_labels(source: Source) -> bool:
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


def _read_labels(source: Source) -> Iterator[Annotation]:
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
    if labels[0].lower() in _LABEL_TITLES and labels.count(labels[0]) == 1 < len(labels):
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
        yield _as_salads(_from_labels(labels, names, source.path), source)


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
    return replace(found, fps=_SALADS_LABEL_FPS / max(labels_per_row, 1))


def _is_breakfast_list(source: Source) -> bool:
    lines = [line for line in map(tidy, source.head.split("\n")[:20]) if line]
    return 0 < len(lines) <= 2 * sum(bool(_BREAKFAST_LINE.fullmatch(line)) for line in lines)


def _is_gtea(source: Source) -> bool:
    return bool(_GTEA_LINE.fullmatch(tidy(source.head.partition("\n")[0])))


def _read_lines(pattern: re.Pattern[str], example: str, source: Source) -> Iterator[Annotation]:
    """A line has a step's name, and its first and last frame."""
    steps, fps, begun = [], source.settings.label_fps or _BREAKFAST_FPS, False
    for row, line in enumerate(map(tidy, source.lines), start=1):
        if not line or line.startswith("#"):
            continue
        if found := pattern.fullmatch(line):
            # In GTEA, a line with one name says when an object is in view.
            if (objects := found.groupdict().get("objects", "")) is not None:
                name = tidy(f"{found['name']} {objects.replace(',', ' ')}")
                steps.append(source.step(row, name, found["first"], found["last"], fps))
            begun = True
        elif begun or line[0].isdigit():
            raise source.error(row, f"{quoted(line)} is not like {example!r}; correct it")
        else:
            source.notes.add("Titles and remarks were skipped", f"{source.path.name} row {row}")
    yield Annotation(steps=tuple(steps), fps=_BREAKFAST_FPS)


def _is_breakfast_xml(source: Source) -> bool:
    return source.head.startswith("<") and "<MotionLabel" in source.text


def _read_breakfast_xml(source: Source) -> Iterator[Annotation]:
    steps, fps = [], source.settings.label_fps or _BREAKFAST_FPS
    for number, label in enumerate(parse_xml(source.text, source.path).iter("MotionLabel"), 1):
        name, first, last = (label.get(key, "") for key in ("name", "startPoint", "endPoint"))
        steps.append(source.step(f"MotionLabel {number}", name, first, last, fps))
    yield Annotation(steps=tuple(steps), fps=_BREAKFAST_FPS)


def _is_hapt(source: Source) -> bool:
    rows = source.first_rows if source.path.name == "labels.txt" else []
    return bool(rows) and all(len(r.cells) == 5 and "".join(r.cells).isdecimal() for r in rows)


def _read_hapt(source: Source) -> Iterator[Annotation]:
    """A row has experiment, user, activity, and the first and last sample, counted from 1."""
    for row in source.rows:
        name = source.step_names.get(row[2], row[2])
        step = source.step(row.number, name, row[3], row[4], HAPT_FPS)
        yield Annotation(f"exp{row[0]:0>2}_user{row[1]:0>2}", (step,))


def _read_procel(source: Source) -> Iterator[Annotation]:
    if source.content.startswith(b"MATLAB 7.3"):
        raise FormatError(f"{source.path} is in MATLAB's 7.3 format. Save it with -v7.")
    file = MatFile(source.path)
    cells = {name: file.read(name, MAX_ANNOTATION_BYTES) for name in _PROCEL_VARIABLES}
    for name, value in cells.items():
        if not isinstance(value, list) or (not value and name in _PROCEL_VARIABLES[:2]):
            raise source.error(name, "ProceL has a cell array here; check that the file is whole")
    grammar = [_name(cell) for cell in cells["grammar"]]
    for index, video in enumerate(_video_names(source, len(cells["key_steps_time"]))):
        where, per_step = f"video {index + 1}", cells["key_steps_time"][index]
        per_step = per_step if isinstance(per_step, list) else [per_step]
        if len(per_step) > len(grammar):
            raise source.error(where, f"it has more steps than the {len(grammar)} in `grammar`")
        steps = tuple(
            source.step(where, name, start, end)
            for name, spans in zip(grammar, per_step, strict=False)
            for start, end in _spans(source, where, spans).tolist()
        )
        segments = _segments(source, where, cells, index)
        fps = None if segments is None else round(segments.frames[-1, 1] / segments.times[-1, 1])
        yield Annotation(video, steps, fps=fps, segments=segments)


def _name(cell: Any) -> str:
    return " ".join(map(_name, cell)) if isinstance(cell, list) else str(cell)


def _spans(source: Source, where: str, cell: Any) -> Floats:
    """(m, 2) from an array that may be empty, or wrapped in cells."""
    if isinstance(cell, list):
        return np.concatenate([np.empty((0, 2)), *(_spans(source, where, one) for one in cell)])
    if not isinstance(cell, np.ndarray) or (cell.size and cell.shape[1:] != (2,)):
        raise source.error(where, "times must be arrays with a start and an end in each row")
    if not ((cell >= 0) & (cell < LONGEST_TIME)).all():
        raise source.error(where, "a time is negative, too large or not a number; correct it")
    return cell.astype(np.float64).reshape(-1, 2)


def _segments(source: Source, where: str, cells: dict[str, Any], index: int) -> OwnSegments | None:
    times, frames = (
        _spans(source, where, cells[name][index : index + 1])
        for name in ("superframe_time", "superframe_frame")
    )
    if not len(times) or not len(frames):
        return None
    in_order = (np.diff(times, axis=0) >= 0).all() and (times[:, 1] >= times[:, 0]).all()
    if len(times) != len(frames) or not in_order or times[-1, 1] < 1e-3:
        raise source.error(where, "its superframes are out of order, or differ in number")
    return OwnSegments(times, frames - np.array([1, 0]))


def _video_names(source: Source, count: int) -> list[str]:
    """Row i of readme.txt names video i in its second column, with or without a header."""
    readme = next(iter(source.path.parent.glob("[Rr][Ee][Aa][Dd][Mm][Ee].txt")), None)
    if readme is None or not readme.is_file():
        raise FormatError(f"{source.path} needs ProceL's readme.txt beside it, to name its videos.")
    rows = [row for row in split_rows(read_text(readme, source.notes), readme) if row[1]]
    if len(rows) == count + 1 and not as_number(rows[0][0]).isdecimal():
        rows = rows[1:]
    if len(rows) != count:
        raise FormatError(
            f"{readme} names {len(rows)} videos and {source.path.name} describes {count}. "
            "Give each video a row, with its name in the second of the tab-separated columns."
        )
    return [row[1] for row in rows]


def read_tcn_labels(arrays: Sequence[StoredArray], names: Mapping[str, str]) -> Annotation:
    """0 is background. Other ids are named by mapping.txt, or else keep their number."""
    by_key = {array.key: array for array in arrays}
    stored = by_key["Y"]
    what = f"The labels in {stored.path}"
    check_bytes(stored.nbytes, MAX_ANNOTATION_BYTES, what, "Store one number per frame.")
    ids = stored.read().astype(np.float64)
    if ids.size != max(ids.shape, default=0) or not (np.isfinite(ids) & (ids == ids.round())).all():
        raise FormatError(f"{what} must be one whole number per frame, in the array 'Y'.")
    labels = (f"{number:.0f}" if number else "" for number in ids.ravel().tolist())
    salads = "S" in by_key and by_key["S"].shape == (_SALADS_SENSORS, ids.size)
    return _from_labels(labels, names, stored.path, _SALADS_FPS if salads else None)


def _member(source: Source, key: str) -> Any:
    """A member of the file's outermost object, or None."""
    if not source.head.startswith("{") or f'"{key}"' not in source.text:
        return None
    document = parse_json(source.text, source.path)
    return document.get(key) if isinstance(document, dict) else None


def _step(source: Source, where: str, name: Any, start: Any, end: Any) -> Step:
    return source.step(where, "" if name is None else str(name), str(start), str(end))


def _is_database(source: Source) -> bool:
    return '"segment"' in source.text and isinstance(_member(source, "database"), dict)


def _read_database(source: Source) -> Iterator[Annotation]:
    """A database lists thousands of videos. Only those of the task are looked at."""
    database = _member(source, "database")
    ours = [name for name in database if source.find_video(name)]
    if len(ours) < len(database):
        decision = "Labels for videos that are not in the task were left out"
        source.notes.add(decision, f"{len(database) - len(ours):,} in {source.path.name}")
    for name in ours:
        where, entry = f"video {name!r}", database[name]
        with expecting_layout(source.path, where, "COIN or ActivityNet"):
            steps = tuple(
                _step(source, where, one.get("label", one.get("sentence")), *one["segment"])
                for one in entry.get("annotation") or entry.get("annotations") or ()
            )
        if steps:  # Test videos are listed with none.
            yield Annotation(name, steps)


def _is_download(source: Source) -> bool:
    return source.path.name.lower().endswith(".info.json") and bool(_member(source, "chapters"))


def _read_download(source: Source) -> Iterator[Annotation]:
    with expecting_layout(source.path, "chapters", "yt-dlp"):
        steps = tuple(
            _step(source, f"chapter {number}", one.get("title"), one["start_time"], one["end_time"])
            for number, one in enumerate(_member(source, "chapters"), start=1)
        )
    yield Annotation(steps=steps)


_read_breakfast_list = partial(_read_lines, _BREAKFAST_LINE, "31-150 take_bowl")
BREAKFAST_LIST = Format("Breakfast", _is_breakfast_list, _read_breakfast_list)
BREAKFAST_XML = Format("Breakfast", _is_breakfast_xml, _read_breakfast_xml)
GTEA = Format("GTEA", _is_gtea, partial(_read_lines, _GTEA_LINE, "<take><bread> (16-90) [0]"))
HAPT = Format("UCI HAPT", _is_hapt, _read_hapt, names_videos=True)
PROCEL = Format("ProceL", lambda s: s.content[:7] == b"MATLAB ", _read_procel, names_videos=True)
DATABASE = Format("COIN, ActivityNet", _is_database, _read_database, names_videos=True)
YT_DLP = Format("yt-dlp's .info.json", _is_download, _read_download)
FRAME_LABELS = Format("a label per frame", _is_labels, _read_labels)
IN_GROUND_TRUTH = Format("a label per frame", _is_last_resort, _read_labels)

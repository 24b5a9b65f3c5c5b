"""ProceL: a task's data.mat of cell arrays, with the videos' names in readme.txt."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import FormatError
from supfl_core.base.limits import MAX_ANNOTATION_BYTES
from supfl_core.datasets.arrays.matlab import MatFile
from supfl_core.datasets.formats.source import Annotation, Format, OwnSegments, Source
from supfl_core.datasets.parsing.tables import split_rows
from supfl_core.datasets.parsing.text import as_number, read_text

_VARIABLES = ("grammar", "key_steps_time", "superframe_time", "superframe_frame")
_LONGEST = 1e9


def _recognises(source: Source) -> bool:
    return source.content.startswith(b"MATLAB ")


def _read(source: Source) -> Iterator[Annotation]:
    if source.content.startswith(b"MATLAB 7.3"):
        raise FormatError(f"{source.path} is in MATLAB's 7.3 format. Save it with -v7.")
    file = MatFile(source.path)
    cells = {name: file.read(name, MAX_ANNOTATION_BYTES) for name in _VARIABLES}
    for name, value in cells.items():
        if not isinstance(value, list) or (not value and name in _VARIABLES[:2]):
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
    if not ((cell >= 0) & (cell < _LONGEST)).all():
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


FORMAT = Format("ProceL", _recognises, _read, names_videos=True)

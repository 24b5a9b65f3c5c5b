"""A copy of a LeRobot data set, with the steps of its episodes as subtasks."""

import json
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from supfl_core.base.annotations import DEFAULT_BACKGROUND
from supfl_core.base.arrays import Floats
from supfl_core.base.content import fingerprint
from supfl_core.base.errors import FormatError, InputError, StorageError
from supfl_core.base.video import Video
from supfl_core.datasets.arrays.stored import reporting_damage
from supfl_core.datasets.folder.files import Files, is_paperwork
from supfl_core.datasets.folder.layout import LEROBOT_INFO
from supfl_core.datasets.signals.lerobot import (
    SUBTASKS,
    is_downloaded,
    read_episodes,
    read_info,
    rows_by_episode,
)
from supfl_core.export.item import Contents, Item
from supfl_core.system.outputs import check_outputs, record_output
from supfl_core.system.storage import draft_folder, read_document, write_document

_RECORD = Path("meta", "supfl.json")
"""Says which episodes' subtasks come from SupFL, and which data set this is a copy of."""


def data_set_of(video: Video) -> Path | None:
    """The root of the LeRobot data set of which this video is an episode, if it is one."""
    files = [signal.file for signal in video.raw_signals.values() if signal.file]
    above = files[0].parents if files and video.name.startswith("episode_") else ()
    return next((folder for folder in above if (folder / LEROBOT_INFO).is_file()), None)


def check_data_set(videos: Sequence[Video], folder: Path, force: bool) -> None:
    """Refuse other videos than episodes, and a folder in which anything would be lost."""
    root = _root_of(videos)
    written = (folder, folder / "meta", folder / "data", folder / "videos")
    if any(path.resolve().is_relative_to(root.resolve()) for path in written):
        raise InputError(f"{folder} would change the data set {root}. Name a folder outside it.")
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a LeRobot data set is a folder. Name a new one.")
    if folder.exists() and any(folder.iterdir()) and not (force or _is_copy_of(root, folder)):
        raise InputError(
            f"{folder} is not empty, and is not an earlier export of this data set. Name a new "
            "folder, or write into this one with --force (in Python, force=True)."
        )
    check_outputs([folder / name for name in (*_files_to_copy(root), _RECORD)], force=force)


def write_data_set(contents: Contents, folder: Path) -> None:
    """Copy all that was downloaded. Episodes that are not among the items keep what they had."""
    root = _root_of([item.video for item in contents.items])
    info = read_info(root)
    episodes = read_episodes(root, info, Files())
    by_name = {item.video.name: item for item in contents.items}
    items = {one.index: by_name[one.name] for one in episodes if one.name in by_name}
    tables = {one.data for one in episodes}
    if lacking := [one.name for one in episodes if one.index in items and not one.data.is_file()]:
        raise InputError(f"The subtasks of {lacking[0]} go into its file in data/. Download that.")
    names = _files_to_copy(root)
    info["features"][SUBTASKS] = {"dtype": "language", "shape": [1], "names": None}
    record = {
        "original": _identity(root),
        "credit": contents.credit,
        "episodes": {
            index: {"method": item.summary.method, "familiar": item.summary.familiar}
            for index, item in items.items()
        },
    }
    try:
        with draft_folder(folder.absolute().parent) as scratch:
            draft = scratch / "data-set"
            for done, name in enumerate(names):
                contents.progress(done, len(names), name.name)
                source, copy = root / name, draft / name
                copy.parent.mkdir(parents=True, exist_ok=True)
                if source in tables:
                    _write_table(source, copy, items, info["fps"])
                else:
                    shutil.copyfile(source, copy)
            (draft / LEROBOT_INFO).write_text(json.dumps(info, indent=4), "utf-8")
            write_document(draft / _RECORD, "lerobot", 1, record)
            _move(draft, folder)
    except OSError as error:
        raise StorageError(f"Could not write {folder}: {error.strerror or error}.") from error
    for name in (*names, _RECORD):
        record_output(folder / name)


def _files_to_copy(root: Path) -> list[Path]:
    """All that was downloaded of the data set, relative to its root."""
    files = Files()
    found = {*files.walk(root / "meta"), *filter(is_paperwork, files.children(root)[0])}
    for episode in read_episodes(root, read_info(root), files):
        found |= {episode.data, *(file for file, _ in episode.cameras.values())}
    return sorted(file.relative_to(root) for file in found if is_downloaded(file))


def _is_copy_of(root: Path, folder: Path) -> bool:
    """Files that stay from the copy of another data set would get mixed into this one."""
    with suppress(FormatError):
        return bool(
            read_document(folder / _RECORD, "lerobot", 1).get("original") == _identity(root)
        )
    return False


def _root_of(videos: Sequence[Video]) -> Path:
    roots = {data_set_of(video) for video in videos}
    if len(roots) != 1 or (root := roots.pop()) is None:
        raise InputError(
            "The format lerobot adds subtasks to the episodes of one LeRobot data set. Open its "
            "folder, the one with meta/info.json, or choose another format."
        )
    return root


def _identity(root: Path) -> str:
    return fingerprint((root / LEROBOT_INFO).read_bytes())


def _move(draft: Path, folder: Path) -> None:
    """A new folder appears whole. In one that exists, files that we do not write stay."""
    if not folder.exists():
        draft.rename(folder)
        return
    for file in Files().walk(draft):
        target = folder / file.relative_to(draft)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)  # It may be a link to the original.
        shutil.move(file, target)


def _write_table(source: Path, target: Path, items: Mapping[int, Item], fps: float) -> None:
    """Each frame repeats its episode's rows. LeRobot expects a row group for each episode."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    text = pa.string()
    row_type = {"role": text, "content": text, "style": text, "timestamp": pa.float32()}
    kind = pa.list_(pa.struct(row_type | {"camera": text, "tool_calls": pa.list_(text)}))
    with reporting_damage(source):
        # The schema's metadata would describe the columns as they were.
        table = pq.read_table(source, partitioning=None).replace_schema_metadata()
        episodes = sorted(rows_by_episode(table).items(), key=lambda pair: pair[1][0])
        times = table["timestamp"].to_numpy()
    earlier = table[SUBTASKS] if SUBTASKS in table.column_names else None
    table = table if earlier is None else table.drop_columns(SUBTASKS)
    with pq.ParquetWriter(target, table.schema.append(pa.field(SUBTASKS, kind))) as writer:
        for episode, frames in episodes:
            rows = (earlier[int(frames[0])].as_py() if earlier is not None else None) or []
            if episode in items:
                rows = [row for row in rows if row["style"] != "subtask"]
                rows += _subtask_rows(items[episode], times[frames], fps)
                rows.sort(key=lambda row: row["timestamp"])
            for row in rows:
                if calls := row.get("tool_calls"):
                    row["tool_calls"] = [c if isinstance(c, str) else json.dumps(c) for c in calls]
            column = pa.array([rows], kind).take(np.zeros(len(frames), int))
            writer.write_table(table.take(frames).append_column(SUBTASKS, column), len(frames))


def _subtask_rows(item: Item, timestamps: Floats, fps: float) -> list[dict[str, Any]]:
    """A subtask lasts until the next one, so idle time needs a row too. Each starts on a frame."""
    idle = DEFAULT_BACKGROUND[0]
    starts = {0: idle}
    for step in item.steps:
        starts[round(step.start * fps)] = step.name
        if step.end < item.video.duration - 0.5 / fps:
            starts[round(step.end * fps)] = idle
    return [
        {"role": "assistant", "content": name, "style": "subtask", "timestamp": timestamps[frame]}
        for frame, name in sorted(starts.items())
        if frame < len(timestamps)
    ]

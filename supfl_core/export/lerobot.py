"""A copy of a LeRobot data set, with the steps of its episodes as subtasks.

Each reader has its own form of them, and the copy gets all that its version allows:

- SARM reads lists in the episodes' table, and each subtask's usual share of an episode.
- LeRobot 0.4 and 0.5 read the column subtask_index. To earlier ones it is an ordinary feature.
- LeRobot from 0.6 reads the column language_persistent, which all earlier ones refuse.

Every export is made anew from the original and from the subtasks that the earlier copy got, beside
that copy, and then takes its place.
"""

import json
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from supfl_core.base.annotations import DEFAULT_BACKGROUND, Step
from supfl_core.base.arrays import Floats
from supfl_core.base.content import array_key, fingerprint
from supfl_core.base.errors import FormatError, InputError, StorageError
from supfl_core.base.notes import Notes
from supfl_core.base.summary import FoundStep
from supfl_core.base.video import Video
from supfl_core.datasets.files import Files, reporting_damage
from supfl_core.datasets.folder.layout import LEROBOT_INFO
from supfl_core.datasets.signals.lerobot import (
    LANGUAGE,
    SUBTASK_INDEX,
    SUBTASK_NAMES,
    DataSet,
    Episode,
    is_downloaded,
    read_info,
    rows_by_episode,
)
from supfl_core.export.item import Contents
from supfl_core.system.outputs import check_outputs, record_output
from supfl_core.system.storage import (
    draft_folder,
    exclusive,
    file_key,
    read_document,
    write_atomically,
    write_document,
)
from supfl_core.system.workspace import Workspace

_RECORD = Path("meta", "supfl.json")
"""Says which episodes' subtasks come from SupFL."""
_VERSION = 2  # The first also had a hash of info.json, which does not tell data sets apart.
_IDLE, _UNLABELLED = DEFAULT_BACKGROUND[0], ""


class _Subtask(NamedTuple):
    """A step in seconds, and by its first and its last frame. These are SARM's five columns."""

    names: str
    start_times: float
    end_times: float
    start_frames: int
    end_frames: int


_Labelled: TypeAlias = Mapping[int, Sequence[_Subtask]]


def data_set_of(video: Video) -> Path | None:
    """The root of the LeRobot data set of which this video is an episode, if it is one."""
    files = [signal.file for signal in video.raw_signals.values() if signal.file]
    above = files[0].parents if files and video.name.startswith("episode_") else ()
    return next((folder for folder in above if (folder / LEROBOT_INFO).is_file()), None)


def is_v3(root: Path) -> bool:
    """Whether the data set is of the version whose readers differ on how subtasks are written."""
    return str(read_info(root)["codebase_version"]).startswith("v3")


def check_data_set(videos: Sequence[Video], folder: Path, force: bool) -> None:
    """Refuse other videos than episodes, and a folder in which anything would be lost."""
    original, copy = _original(videos), _copy_in(folder)
    root, names = original.root.resolve(), _files_to_write(original, folder)
    written = {(folder / name).parent.resolve() for name in names}
    if root.is_relative_to(folder.resolve()) or any(path.is_relative_to(root) for path in written):
        raise InputError(f"{folder} would change the data set {root}. Name a folder outside it.")
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a LeRobot data set is a folder. Name a new one.")
    if (folder / _RECORD).exists() or force or not any(folder.glob("*")):
        check_outputs([folder / name for name in names], force=force)
    if any(folder.glob("*")) and not (force or (copy and _is_same(original, copy))):
        raise InputError(
            f"{folder} is not empty, and is not an earlier export of this data set. Name a new "
            "folder, or write into this one with --force (in Python, force=True)."
        )


def episodes_in(videos: Sequence[Video], folder: Path) -> set[str]:
    """The names of those of these episodes whose subtasks were exported to this folder."""
    if (copy := _copy_in(folder)) is None or not _is_same(_original(videos), copy):
        return set()
    facts = _facts(copy.root)
    return {one.name for one in copy.episodes if one.index in facts} & {v.name for v in videos}


def write_data_set(contents: Contents, folder: Path, language: bool = True) -> None:
    """Copy all that was downloaded. Episodes that are not among the items keep what they had."""
    original, folder = _original([item.video for item in contents.items]), folder.resolve()
    language = (language and original.is_v3) or LANGUAGE in original.info["features"]
    lock = Workspace.default().cache.path("locks", fingerprint(os.fsencode(folder)), ".lock")
    try:
        with exclusive(lock), draft_folder(folder.parent) as draft:
            copy = _copy_in(folder)
            if folder.exists():
                shutil.copytree(folder, draft, True, copy_function=_link, dirs_exist_ok=True)
            if copy and not _is_same(original, copy):
                for name in copy.downloaded():  # They would get mixed into this data set.
                    (draft / name).unlink()
                copy = None
            names = _files_to_write(original, draft)
            _write(original, copy, contents, draft, names, language)
            _replace(folder, draft)
    except OSError as error:
        raise StorageError(f"Could not write {folder}: {error.strerror or error}.") from error
    for name in names:
        record_output(folder / name)


# The folder


def _original(videos: Sequence[Video]) -> DataSet:
    roots = {data_set_of(video) for video in videos}
    if len(roots) != 1 or (root := roots.pop()) is None:
        raise InputError(
            "The format lerobot adds subtasks to the episodes of one LeRobot data set. Open its "
            "folder, the one with meta/info.json, or choose another format."
        )
    return DataSet(root, Files(), Notes())


def _copy_in(folder: Path) -> DataSet | None:
    """The earlier export that is there, of whatever data set."""
    folder = folder.resolve()
    if not folder.exists() and _aside(folder).exists():  # An export was killed in `_replace`.
        _aside(folder).rename(folder)
    with suppress(FormatError):
        return DataSet(folder, Files(), Notes()) if (folder / _RECORD).is_file() else None
    return None


def _facts(root: Path) -> dict[int, Any]:
    """What the record says of each episode that SupFL has labelled."""
    episodes = read_document(root / _RECORD, "lerobot", _VERSION)["episodes"]
    return {int(index): facts for index, facts in episodes.items()}


def _is_same(original: DataSet, copy: DataSet) -> bool:
    """Only the episodes can tell: meta/ has no id, and changes when more are recorded."""
    theirs = {one.index: one for one in original.episodes}

    def content(data_set: DataSet, episode: Episode) -> object:
        if not original.sensors:
            return [file_key(file) for file, _ in episode.cameras.values()]
        with suppress(FormatError):  # A damaged table was copied as it is.
            return [array_key(data_set.rows(episode, name)) for name in original.sensors]
        return None

    if copy.sensors != original.sensors or any(
        one.index not in theirs or one.length != theirs[one.index].length for one in copy.episodes
    ):
        return False
    both = [
        x for x in copy.episodes if is_downloaded(x.data) and is_downloaded(theirs[x.index].data)
    ]
    return [content(copy, x) for x in both] == [content(original, theirs[x.index]) for x in both]


def _files_to_write(original: DataSet, folder: Path) -> list[Path]:
    """All of the copy, but for the videos that are there already."""
    return [
        name
        for name in sorted({*original.downloaded(), _RECORD, SUBTASK_NAMES, _shares_file(original)})
        if name.parts[0] != "videos" or file_key(folder / name) != file_key(original.root / name)
    ]


def _shares_file(data_set: DataSet) -> Path:
    level = "dense" if data_set.level.startswith("dense") else "sparse"
    return Path("meta", f"temporal_proportions_{level}.json")


def _link(source: str, target: str) -> None:
    """A second name costs neither time nor room, on the disks that have such."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def _aside(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.earlier")


def _replace(folder: Path, draft: Path) -> None:
    """No system renames a folder over another, so for an instant the earlier one stands aside."""
    shutil.rmtree(_aside(folder), ignore_errors=True)
    if folder.exists():
        folder.rename(_aside(folder))
    draft.rename(folder)
    shutil.rmtree(_aside(folder), ignore_errors=True)


# What is in it


def _write(
    original: DataSet,
    copy: DataSet | None,
    contents: Contents,
    draft: Path,
    files: Sequence[Path],
    language: bool,
) -> None:
    facts = _facts(copy.root) if copy else {}
    labelled, names = {}, [_UNLABELLED, _IDLE]
    if copy:
        earlier = (one for one in copy.episodes if one.index in facts)
        labelled = {one.index: _on_frames(copy.steps(one), copy, one) for one in earlier}
        names = [*copy.subtask_names.values(), *names]
    by_name = {one.name: one for one in original.episodes}
    for item in contents.items:
        episode = by_name[item.video.name]
        if not is_downloaded(episode.data):
            raise InputError(
                f"The subtasks of {episode.name} go into its file in data/. Download that."
            )
        labelled[episode.index] = _on_frames(item.steps, original, episode)
        facts[episode.index] = {"method": item.summary.method, "familiar": item.summary.familiar}
    names += original.subtask_names.values()
    names += [one.names for own in labelled.values() for one in own]
    # LeRobot takes a name by its place in the table, whatever number stands beside it.
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}

    tables = {one.data for one in original.episodes}
    for done, name in enumerate(files):
        contents.progress(done, len(files), name.name)
        source, target = original.root / name, draft / name
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)  # It is a link to the earlier copy's, or to the original's.
        try:
            if source in tables:
                _write_table(original, source, target, labelled, numbers, language)
                continue
        except FormatError:  # Reading has said that its episodes were skipped.
            if any(one.data == source and one.index in labelled for one in original.episodes):
                raise
        if source.is_file():
            shutil.copyfile(source, target)

    import pandas as pd

    pd.DataFrame({SUBTASK_INDEX: numbers}).to_parquet(draft / SUBTASK_NAMES)
    _write_for_sarm(original, draft, labelled)
    added = {SUBTASK_INDEX: "int64"} | ({LANGUAGE: "language"} if language else {})
    features = {key: {"dtype": dtype, "shape": [1], "names": None} for key, dtype in added.items()}
    info = original.info | {"features": original.info["features"] | features}
    write_atomically(draft / LEROBOT_INFO, json.dumps(info, indent=4))
    write_document(
        draft / _RECORD, "lerobot", _VERSION, {"credit": contents.credit, "episodes": facts}
    )


def _on_frames(
    steps: Sequence[Step | FoundStep], data_set: DataSet, episode: Episode
) -> list[_Subtask]:
    """Each step starts and ends at the nearest frame. One that gets no frame is left out."""
    times = data_set.times(episode)
    times = np.append(times, times[-1] + 1 / data_set.fps)
    between, found = (times[:-1] + times[1:]) / 2, []
    for step in steps:
        first, end = between.searchsorted([step.start, step.end]).tolist()
        if first < end and step.name != _IDLE:
            start, stop = times[[first, end]].round(4).tolist()
            found.append(_Subtask(step.name, start, stop, first, end - 1))
    return found


def _write_table(
    original: DataSet,
    source: Path,
    target: Path,
    labelled: _Labelled,
    numbers: Mapping[str, int],
    language: bool,
) -> None:
    """LeRobot expects a row group for each episode. The schema's metadata tells it of pictures."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    text = pa.string()
    row_type = {"role": text, "content": text, "style": text, "timestamp": pa.float32()}
    said = pa.list_(pa.struct(row_type | {"camera": text, "tool_calls": pa.list_(text)}))
    added = {SUBTASK_INDEX: pa.int64()} | ({LANGUAGE: said} if language else {})
    with reporting_damage(source):
        table = pq.read_table(source, partitioning=None)
        episodes = sorted(rows_by_episode(table).items(), key=lambda pair: pair[1][0])
    earlier = {name: table[name] for name in added if name in table.column_names}
    table = table.drop_columns(list(earlier))
    schema = pa.schema([*table.schema, *added.items()], table.schema.metadata)
    with pq.ParquetWriter(target, schema) as writer:
        for episode, frames in episodes:
            part, names = table.take(frames), np.full(len(frames), _UNLABELLED, object)
            if episode in labelled:
                names[:] = _IDLE
                for one in labelled[episode]:
                    names[one.start_frames : one.end_frames + 1] = one.names
            elif SUBTASK_INDEX in earlier:
                indices = earlier[SUBTASK_INDEX].take(frames).to_pylist()
                names[:] = [original.subtask_names.get(index, _UNLABELLED) for index in indices]
            columns = [*part.columns, pa.array([numbers[name] for name in names], pa.int64())]
            if language:
                rows = (LANGUAGE in earlier and earlier[LANGUAGE][int(frames[0])].as_py()) or []
                rows = _language_rows(rows, labelled.get(episode), part["timestamp"].to_numpy())
                columns.append(pa.array([rows], said).take(np.zeros(len(frames), int)))
            writer.write_table(pa.table(columns, schema=schema), len(frames))


def _language_rows(
    rows: list[dict[str, Any]], subtasks: Sequence[_Subtask] | None, timestamps: Floats
) -> list[dict[str, Any]]:
    """What each frame repeats. A subtask lasts until the next one, so idle time needs a row too."""
    for row in rows:
        if calls := row.get("tool_calls"):
            row["tool_calls"] = [c if isinstance(c, str) else json.dumps(c) for c in calls]
    if subtasks is None:
        return rows
    starts = {0: _IDLE}
    for one in subtasks:
        starts |= {one.start_frames: one.names, one.end_frames + 1: _IDLE}
    rows = [row for row in rows if row["style"] != "subtask"] + [
        {"role": "assistant", "content": name, "style": "subtask", "timestamp": timestamps[frame]}
        for frame, name in starts.items()
        if frame < len(timestamps)
    ]
    return sorted(rows, key=lambda row: row["timestamp"])


def _write_for_sarm(original: DataSet, draft: Path, labelled: _Labelled) -> None:
    """Add its columns to the episodes' table. LeRobot's conversion to v3 takes them along."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    titles = [f"{original.level}_{part}" for part in _Subtask._fields]

    def cell(row: Mapping[str, Any], part: int) -> Any:
        own = labelled.get(row["episode_index"])
        return row.get(titles[part]) if own is None else [subtask[part] for subtask in own]

    if original.is_v3:
        kinds = (pa.string(), pa.float64(), pa.float64(), pa.int64(), pa.int64())
        for path in original.episode_tables():
            table = pq.read_table(path, partitioning=None)
            earlier = [title for title in titles if title in table.column_names]
            rows = table.select(["episode_index", *earlier]).to_pylist()
            table = table.drop_columns(earlier)
            for part, (title, kind) in enumerate(zip(titles, kinds, strict=True)):
                cells = pa.array([cell(row, part) for row in rows], pa.list_(kind))
                table = table.append_column(title, cells)
            pq.write_table(table, draft / path.relative_to(original.root))
    else:
        rows = [row | {x: cell(row, i) for i, x in enumerate(titles)} for row in original.listing]
        lines = "".join(f"{json.dumps(row)}\n" for row in rows)
        write_atomically(draft / "meta" / "episodes.jsonl", lines)
    steps = {one.index: one.listed for one in original.episodes}
    steps |= {index: tuple(Step(*one[:3]) for one in own) for index, own in labelled.items()}
    write_atomically(draft / _shares_file(original), json.dumps(_shares(steps.values()), indent=2))


def _shares(episodes: Iterable[Sequence[Step]]) -> dict[str, float]:
    """Each subtask's mean share of the episodes that have it. SARM takes over their order."""
    shares, places = defaultdict(list), defaultdict(list)
    for steps in episodes:
        total = sum(step.end - step.start for step in steps)
        for name in dict.fromkeys(step.name for step in steps) if total else ():
            own = [step for step in steps if step.name == name]
            shares[name].append(sum(step.end - step.start for step in own) / total)
            places[name].append(own[0].start / steps[-1].end)
    means = {
        name: np.mean(shares[name]) for name in sorted(shares, key=lambda n: np.mean(places[n]))
    }
    return {name: float(mean / sum(means.values())) for name, mean in means.items()}

"""LeRobot data sets, v2 and v3: episodes as recordings, and subtasks as steps.

meta/info.json gives the rate, the features and the patterns of the paths. In v2 an episode has a
Parquet file and a video per camera of its own. In v3 many share them, and meta/episodes/ says which
file has an episode and from when to when. Listing needs only these, and opens no video.
"""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import groupby
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from supfl_core.base.annotations import Step
from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.notes import Notes
from supfl_core.base.segments import check_fps
from supfl_core.base.signals import Signal, TimedRows, numbers
from supfl_core.datasets.arrays.stored import damaged, reporting_damage
from supfl_core.datasets.folder.files import Files
from supfl_core.datasets.folder.layout import LEROBOT_INFO, RecordingFiles
from supfl_core.datasets.parsing.text import read_text
from supfl_core.datasets.signals.tables import column_values
from supfl_core.video.files import FileStamp

SUBTASKS = "language_persistent"
_SARM = ("sparse_subtask_names", "sparse_subtask_start_times", "sparse_subtask_end_times")
_PATTERN = re.compile(r"([^{}]|\{[a-z_]+(:0\dd)?\})+")
_MEASURED = re.compile(r"(observation|action)s?([._].*)?")
_NUMERIC = re.compile(r"(float|u?int)\d+|bool")
_LFS_POINTER = b"version https://git-lfs"


@dataclass(frozen=True)
class Episode:
    """An episode's files, whether or not they were downloaded.

    `cameras` has each one's file, and in v3 its stretch. `steps` are those of the episodes' table.
    """

    index: int
    length: int
    data: Path
    cameras: Mapping[str, tuple[Path, tuple[float, float] | None]]
    steps: tuple[Step, ...]

    @property
    def name(self) -> str:
        return f"episode_{self.index:06d}"


def read_info(root: Path) -> dict[str, Any]:
    """meta/info.json, once its version and rate are checked."""
    path = root / LEROBOT_INFO
    with _reading(path):
        info = json.loads(read_text(path, Notes()))
        if not re.match(r"v[23]\.", version := str(info["codebase_version"])):
            raise FormatError(
                f"{root} is a LeRobot data set of version {version}, and SupFL reads v2 and v3. "
                "Convert it with LeRobot's own script."
            )
        check_fps(info["fps"])
        if not all(isinstance(feature["dtype"], str) for feature in info["features"].values()):
            raise ValueError("a feature has no dtype")
    return dict(info)


def read_episodes(root: Path, info: Mapping[str, Any], files: Files) -> list[Episode]:
    """All that meta/ lists, in order."""
    cameras = [key for key, feature in info["features"].items() if feature["dtype"] == "video"]
    is_v3 = info["codebase_version"].startswith("v3")

    @cache
    def located(kind: str, **fields: object) -> Path:
        pattern = info[kind]
        path = PurePath(pattern.format(**fields) if _PATTERN.fullmatch(pattern) else "..")
        if path.anchor or ".." in path.parts:
            raise ValueError(f"the {kind} of info.json is no path inside the data set")
        return root / path

    def place(row: Mapping[str, Any], prefix: str) -> dict[str, int]:
        if is_v3:
            return {key: int(row[f"{prefix}/{key}"]) for key in ("chunk_index", "file_index")}
        index = int(row["episode_index"])
        return {"episode_index": index, "episode_chunk": index // int(info["chunks_size"])}

    def camera(row: Mapping[str, Any], key: str) -> tuple[Path, tuple[float, float] | None]:
        file = located("video_path", video_key=key, **place(row, f"videos/{key}"))
        if not is_v3:
            return file, None
        start, end = (float(row[f"videos/{key}/{side}_timestamp"]) for side in ("from", "to"))
        if not 0 <= start < end < math.inf:
            raise ValueError(f"an episode runs from {start:g} to {end:g} s of its video")
        return file, (start, end)

    episodes = {}
    with _reading(root / "meta"):
        for row in _v3_rows(root, files) if is_v3 else _v2_rows(root):
            index, data = int(row["episode_index"]), located("data_path", **place(row, "data"))
            listed = zip(*(row.get(column) or () for column in _SARM), strict=True)
            steps = tuple(Step(str(name), float(a), float(b)) for name, a, b in listed)
            own = {key: camera(row, key) for key in cameras}
            episodes[index] = Episode(index, int(row["length"]), data, own, steps)
    return [episodes[index] for index in sorted(episodes)]


def _v2_rows(root: Path) -> list[dict[str, Any]]:
    lines = (root / "meta" / "episodes.jsonl").read_text("utf-8-sig").split("\n")
    return [json.loads(line) for line in lines if line.strip()]


def _v3_rows(root: Path, files: Files) -> Iterator[dict[str, Any]]:
    import pyarrow.parquet as pq

    for path in files.walk(root / "meta" / "episodes"):
        if path.suffix == ".parquet" and is_downloaded(path):
            with reporting_damage(path), pq.ParquetFile(path) as file:
                wanted = [name for name in file.schema_arrow.names if not name.startswith("stats/")]
                rows = file.read(wanted).to_pylist()
            yield from rows


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise FormatError(f"{error.filename} is missing. Download all of meta/.") from error
    except KeyError as error:
        raise damaged(path, f"it lacks {error}") from error
    except (FormatError, OSError):
        raise
    except (ValueError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise damaged(path, str(error).rstrip(".")) from error


def is_downloaded(path: Path) -> bool:
    """Whether a file is there, and is not the note that Git LFS leaves in its place."""
    return path.is_file() and not (
        path.stat().st_size < 1024 and path.read_bytes().startswith(_LFS_POINTER)
    )


def lerobot_recordings(root: Path, files: Files, notes: Notes) -> list[RecordingFiles]:
    """A recording for each episode of which something was downloaded."""
    files.check_tree(root / "meta")
    info = read_info(root)
    fps, episodes = float(info["fps"]), read_episodes(root, info, files)
    is_here = cache(lambda path: is_downloaded(files.check(path)))
    sensors = _sensors(info, notes)
    subtasks = cache(partial(_subtasks, info=info, names=_subtask_names(root)))
    recordings = []
    for episode in episodes:
        seconds = episode.length / fps
        signals = {
            key: Signal(key, fps, seconds, file=file, stretch=stretch, shares_file=bool(stretch))
            for key, (file, stretch) in episode.cameras.items()
            if is_here(file)
        }
        steps = episode.steps
        if is_here(episode.data):
            steps = subtasks(episode.data).get(episode.index) or steps
            for key, channels in sensors.items():
                reader = partial(_rows, episode.data, tuple(sensors), key, episode.index)
                # Writing subtasks changes the file, so in v2 too it does not identify the episode.
                signals[key] = Signal(
                    key, fps, seconds, 0.0, channels, episode.data, shares_file=True, reader=reader
                )
        if signals and episode.length > 0:
            recordings.append(RecordingFiles(episode.name, signals=signals, steps=steps))
    if not recordings:
        raise InputError(f"{root} has none of its episodes' files. Download data/ and videos/ too.")
    if len(recordings) < len(episodes):
        notes.add(f"{len(recordings):,} of the data set's {len(episodes):,} episodes are here")
    present = {name for one in recordings for name in one.signals}
    if absent := [name for name in (*episodes[0].cameras, *sensors) if name not in present]:
        notes.add("Signals whose files were not downloaded were left out", *absent)
    if any(one.steps for one in recordings):
        notes.add("The data set's subtasks were read as steps")
    return recordings


def _sensors(info: Mapping[str, Any], notes: Notes) -> dict[str, tuple[str, ...]]:
    """The channels of each feature that is measured or commanded. Rewards and indices are not."""
    sensors = {}
    for key, feature in info["features"].items():
        if feature["dtype"] == "image":
            notes.add("Pictures that are stored in the tables, not as videos, were not read", key)
        elif _MEASURED.fullmatch(key) and _NUMERIC.fullmatch(feature["dtype"]):
            with _reading(LEROBOT_INFO):
                size, names = math.prod(map(int, feature["shape"])), _flat(feature.get("names"))
            sensors[key] = names if len(names) == size else numbers(size)
    return sensors


def _flat(names: Any) -> tuple[str, ...]:
    """Names come as a list, a list of lists, or lists by group."""
    if isinstance(names, dict | list):
        inner = names.values() if isinstance(names, dict) else names
        return tuple(name for part in inner for name in _flat(part))
    return (names,) if isinstance(names, str) else ()


def rows_by_episode(table: Any) -> dict[int, Ints]:
    """The rows of an Arrow table that each episode has."""
    episodes = table["episode_index"].to_numpy()
    order = np.argsort(episodes, kind="stable")
    indices, firsts = np.unique(episodes[order], return_index=True)
    return dict(zip(indices.tolist(), np.split(order, firsts[1:]), strict=False))


def _rows(path: Path, keys: tuple[str, ...], key: str, episode: int) -> TimedRows:
    rows, columns = _columns(FileStamp.of(path), keys)
    if episode not in rows:
        raise damaged(path, f"it has no rows of episode {episode}")
    return None, columns[key][rows[episode]]


# Episodes are read in order, so each shared file is read once and not once for each of them.
@lru_cache(maxsize=2)
def _columns(stamp: FileStamp, keys: tuple[str, ...]) -> tuple[dict[int, Ints], dict[str, Floats]]:
    import pyarrow.parquet as pq

    with reporting_damage(stamp.path), pq.ParquetFile(stamp.path) as file:
        table = file.read(["episode_index", *keys], use_threads=False)
        return rows_by_episode(table), {key: column_values(table[key]) for key in keys}


def _subtask_names(root: Path) -> dict[int, str]:
    """The names for the column subtask_index, which LeRobot wrote before `SUBTASKS`."""
    import pyarrow.parquet as pq

    if not is_downloaded(path := root / "meta" / "subtasks.parquet"):
        return {}
    with reporting_damage(path):
        rows = pq.read_table(path).to_pylist()
        return {row.pop("subtask_index"): str(next(iter(row.values()))) for row in rows}


def _subtasks(
    path: Path, info: Mapping[str, Any], names: Mapping[int, str]
) -> dict[int, tuple[Step, ...]]:
    """The steps of each episode in a file of data."""
    import pyarrow.parquet as pq

    if SUBTASKS not in info["features"] and not names:
        return {}
    starts: dict[int, list[tuple[float, str | None]]] = defaultdict(list)
    with reporting_damage(path), pq.ParquetFile(path) as file:
        present = [name for name in (SUBTASKS, "subtask_index") if name in file.schema_arrow.names]
        table = file.read(["episode_index", "timestamp", *present])
        times = table["timestamp"].to_numpy().astype(float)
        indices = table["subtask_index"].to_numpy() if "subtask_index" in present else None
        for episode, rows in rows_by_episode(table).items():
            said = table[SUBTASKS][int(rows[0])].as_py() if SUBTASKS in present else None
            found = [(r["timestamp"], r["content"]) for r in said or () if r["style"] == "subtask"]
            if not found and indices is not None:
                runs = groupby(rows, key=lambda row: names.get(indices[row]))
                found = [(times[next(run)], name) for name, run in runs]
            starts[episode] = [(round(float(t - times[rows[0]]), 4), name) for t, name in found]
    return {episode: _until_the_next(found) for episode, found in starts.items()}


def _until_the_next(starts: Sequence[tuple[float, str | None]]) -> tuple[Step, ...]:
    """A subtask holds until another one begins."""
    ordered = sorted(starts, key=lambda start: start[0])
    ends = [*(time for time, _ in ordered[1:]), math.inf]
    spans = zip(ordered, ends, strict=False)
    return tuple(Step(name, max(t, 0), end) for (t, name), end in spans if name and end > max(t, 0))

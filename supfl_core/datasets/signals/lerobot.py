"""LeRobot data sets, v2 and v3: episodes as recordings, and subtasks as steps.

meta/info.json gives the rate, the features and the patterns of the paths. In v2 an episode has a
Parquet file and a video per camera of its own. In v3 many share them, and meta/episodes/ says which
file has an episode and from when to when. Listing needs only these and the tables.
"""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from itertools import pairwise
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from supfl_core.base.annotations import Step
from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.notes import Notes
from supfl_core.base.segments import check_fps
from supfl_core.base.signals import Signal, numbers
from supfl_core.datasets.files import Files, damaged, is_paperwork, reporting_damage
from supfl_core.datasets.folder.layout import LEROBOT_INFO, RecordingFiles
from supfl_core.datasets.parsing.text import read_text
from supfl_core.datasets.signals.tables import column_values
from supfl_core.scores.picks import runs
from supfl_core.system.storage import FileStamp
from supfl_core.video import probe

LANGUAGE, SUBTASK_INDEX = "language_persistent", "subtask_index"
SUBTASK_NAMES = Path("meta", "subtasks.parquet")
_SARM_LEVELS = ("sparse_subtask", "subtask", "dense_subtask")
_SARM_PLACEHOLDER = ["task"]  # What it writes as the sparse subtasks when it has only dense ones.
_PATTERN = re.compile(r"([^{}]|\{[a-z_]+(:0\dd)?\})+")
_MEASURED = re.compile(r"(^|[._])(observation|action|state|joint|gripper|position|pose)s?([._]|$)")
_BOOKKEEPING = re.compile(r"^timestamp$|^next[._]|(^|_)index$")
_NUMERIC = re.compile(r"(float|u?int)\d+|bool")
_PICTURE_SIDE, _MOST_CHANNELS = 16, 4096
_SHORTEST_TASK = 5  # Frames, on average. Quicker changes are wordings of one task, not its parts.
_LFS_POINTER = b"version https://git-lfs"


@dataclass(frozen=True)
class Episode:
    """An episode's files, whether or not they were downloaded.

    `cameras` has each one's file, and in v3 its stretch. `listed` are its subtasks for SARM.
    """

    index: int
    length: int
    data: Path
    cameras: Mapping[str, tuple[Path, tuple[float, float] | None]]
    listed: tuple[Step, ...]

    @property
    def name(self) -> str:
        return f"episode_{self.index:06d}"


class DataSet:
    """What meta/ says of a data set, and what its tables say of each episode's time and steps.

    Attributes:
        listing: The rows that list its episodes, without their statistics in v3.
        level: How the names of SARM's columns begin that hold its subtasks, or that would.
        sensors: The channels of each feature that is measured or commanded.
    """

    def __init__(self, root: Path, files: Files, notes: Notes) -> None:
        self.root, self._files, self._notes = root, files, notes
        self.info = read_info(root)
        self.fps, self.is_v3 = float(self.info["fps"]), self.info["codebase_version"][1] == "3"
        with reporting_damage(root / "meta"):
            rows = self.listing = list(self._v3_rows() if self.is_v3 else _lines(root, "episodes"))
            used = (x for x in _SARM_LEVELS if any(_listed(row, x) for row in rows))
            self.level = next(used, _SARM_LEVELS[-1])
            episodes = {one.index: one for one in self._episodes(rows)}
        self.episodes = [episodes[index] for index in sorted(episodes)]
        self.sensors = _sensors(self.info, notes)
        self._frames_in = cache(_read_frames)

    def times(self, episode: Episode) -> Floats:
        """(frames,) the seconds of each frame: by its timestamp, unless that cannot be right."""
        steady = np.arange(episode.length) / self.fps
        with reporting_damage(episode.data):
            stamps = np.asarray(self._frames(episode).get("timestamp", ()), float)
        stamps = stamps - stamps[:1] if len(stamps) == len(steady) else steady
        if np.allclose(stamps, steady, rtol=0, atol=0.5 / self.fps):
            return steady
        if not (np.all(np.diff(stamps) > 0) and 0.1 < stamps[-1] / steady[-1] < 10):
            decision = "Timestamps that are no rising seconds were passed over for the stated fps"
            self._notes.add(decision, episode.name)
            return steady
        # A recorder that falls behind may still store a picture for each frame, at the stated rate.
        filmed = _filmed_seconds(episode)
        if filmed and abs(filmed - steady[-1]) < abs(filmed - stamps[-1]):
            decision = "Timestamps that fit neither fps nor the video were passed over"
            self._notes.add(f"{decision}, so times are the video's", episode.name)
            return steady
        self._notes.add("Timestamps do not follow the stated fps, and were used", episode.name)
        return stamps

    def steps(self, episode: Episode) -> tuple[Step, ...]:
        """The episode's subtasks. In the tables, each holds until another one begins.

        They have had two forms there. The newer counts, if an episode has it.
        """
        columns = self._frames(episode)
        frames = np.arange(len(columns.get("episode_index", ())))
        with reporting_damage(episode.data):
            stamps = columns.get("timestamp", frames / self.fps)
            starts: Sequence[tuple[float, str | None]] = [
                (float(np.interp(row["timestamp"], stamps, frames)), row["content"])
                for row in columns.get(LANGUAGE) or ()
                if row["style"] == "subtask"
            ]
            if not starts and SUBTASK_INDEX in columns:
                starts = _changes(columns[SUBTASK_INDEX], self.subtask_names)
        if not any(name for _, name in starts):
            if episode.listed or "task_index" not in columns:
                return episode.listed
            starts = self._changing_tasks(columns["task_index"])
        starts, times = sorted(starts, key=lambda start: start[0]), self.times(episode)
        seconds = np.interp([frame for frame, _ in starts], np.arange(len(times)), times)
        spans = zip(starts, pairwise([*seconds.round(4).tolist(), math.inf]), strict=True)
        return tuple(Step(name, a, b) for (_, name), (a, b) in spans if name and b > a)

    def rows(self, episode: Episode, sensor: str) -> Floats:
        """(frames, channels) of one of `sensors`."""
        return _rows(episode.data, tuple(self.sensors), sensor, episode.index, None)[1]

    def downloaded(self) -> list[Path]:
        """All of its files that are here, relative to its root."""
        root, files = self.root, self._files
        found = {*files.walk(root / "meta"), *filter(is_paperwork, files.children(root)[0])}
        for episode in self.episodes:
            found |= {episode.data, *(file for file, _ in episode.cameras.values())}
        return sorted(file.relative_to(root) for file in found if is_downloaded(file))

    def episode_tables(self) -> list[Path]:
        """The files that list the episodes in v3."""
        found = self._files.walk(self.root / "meta" / "episodes")
        return [path for path in found if path.suffix == ".parquet" and is_downloaded(path)]

    @cached_property
    def subtask_names(self) -> dict[int, str]:
        """What the numbers in the column subtask_index stand for."""
        return _names(self.root / SUBTASK_NAMES, SUBTASK_INDEX)

    @cached_property
    def _task_names(self) -> dict[int, str]:
        if self.is_v3:
            return _names(self.root / "meta" / "tasks.parquet", "task_index")
        with reporting_damage(self.root / "meta"):
            return {row["task_index"]: str(row["task"]) for row in _lines(self.root, "tasks")}

    def _episodes(self, rows: Iterable[Mapping[str, Any]]) -> Iterator[Episode]:
        info = self.info
        cameras = [key for key, feature in info["features"].items() if feature["dtype"] == "video"]

        @cache
        def located(kind: str, **fields: object) -> Path:
            pattern = info[kind]
            path = PurePath(pattern.format(**fields) if _PATTERN.fullmatch(pattern) else "..")
            if path.anchor or ".." in path.parts:
                raise ValueError(f"the {kind} of info.json is no path inside the data set")
            return self.root / path

        def place(row: Mapping[str, Any], prefix: str) -> dict[str, int]:
            if self.is_v3:
                return {key: int(row[f"{prefix}/{key}"]) for key in ("chunk_index", "file_index")}
            index = int(row["episode_index"])
            return {"episode_index": index, "episode_chunk": index // int(info["chunks_size"])}

        def camera(row: Mapping[str, Any], key: str) -> tuple[Path, tuple[float, float] | None]:
            file = located("video_path", video_key=key, **place(row, f"videos/{key}"))
            if not self.is_v3:
                return file, None
            start, end = (float(row[f"videos/{key}/{side}_timestamp"]) for side in ("from", "to"))
            if not 0 <= start < end < math.inf:
                raise ValueError(f"an episode runs from {start:g} to {end:g} s of its video")
            return file, (start, end)

        for row in rows:
            index, data = int(row["episode_index"]), located("data_path", **place(row, "data"))
            own = {key: camera(row, key) for key in cameras}
            yield Episode(index, int(row["length"]), data, own, _listed(row, self.level))

    def _v3_rows(self) -> Iterator[dict[str, Any]]:
        import pyarrow.parquet as pq

        for path in self.episode_tables():
            with reporting_damage(path), pq.ParquetFile(path) as file:
                wanted = [name for name in file.schema_arrow.names if not name.startswith("stats/")]
                rows = file.read(wanted).to_pylist()
            yield from rows

    def _frames(self, episode: Episode) -> dict[str, Any]:
        """The columns that tell an episode's times and steps. Empty if it was not downloaded."""
        return self._frames_in(episode.data).get(episode.index, {})

    def _changing_tasks(self, tasks: Ints) -> list[tuple[float, str | None]]:
        if (parts := len(runs(tasks))) == 1:
            return []
        if parts * _SHORTEST_TASK > len(tasks):
            self._notes.add("A task_index that changes every few frames was passed over")
            return []
        self._notes.add("Where task_index changes in an episode, its tasks are its steps")
        return _changes(tasks, self._task_names)


def lerobot_recordings(root: Path, files: Files, notes: Notes) -> list[RecordingFiles]:
    """A recording for each episode of which something was downloaded."""
    files.check_tree(root / "meta")
    data_set = DataSet(root, files, notes)
    episodes, sensors = data_set.episodes, data_set.sensors
    is_here = cache(lambda path: is_downloaded(files.check(path)))
    recordings, faults = [], []
    for episode in episodes:
        cameras = {key: place for key, place in episode.cameras.items() if is_here(place[0])}
        measured = sensors if is_here(episode.data) else {}
        if episode.length <= 0 or not (cameras or measured):
            continue
        try:
            times, steps = data_set.times(episode), data_set.steps(episode)
        except FormatError as error:
            notes.skip("Episodes with a damaged table were skipped", episode.name, error)
            faults.append(error)
            continue
        steady = np.array_equal(times, np.arange(episode.length) / data_set.fps)
        fps = data_set.fps if steady else float(f"{1 / np.median(np.diff(times)):.4g}")
        seconds = episode.length / fps if steady else float(times[-1]) + 1 / fps
        signals = {
            key: Signal(key, fps, seconds, file=file, stretch=stretch, shares_file=bool(stretch))
            for key, (file, stretch) in cameras.items()
        }
        for key, channels in measured.items():
            where = episode.data, tuple(sensors), key, episode.index
            reader = partial(_rows, *where, None if steady else times)
            # Writing subtasks changes the file, so in v2 too it does not identify the episode.
            signals[key] = Signal(
                key, fps, seconds, 0.0, channels, episode.data, shares_file=True, reader=reader
            )
        recordings.append(
            RecordingFiles(episode.name, root / "data", signals={**signals}, steps=steps)
        )
    if not recordings and faults:
        raise faults[0]
    if not recordings:
        raise InputError(f"{root} has none of its episodes' files. Download data/ and videos/ too.")
    if (here := len(recordings) + len(faults)) < len(episodes):
        notes.add(f"{here:,} of the data set's {len(episodes):,} episodes are here")
    present = {name for one in recordings for name in one.signals}
    if absent := [name for name in (*episodes[0].cameras, *sensors) if name not in present]:
        notes.add("Signals whose files were not downloaded were left out", *absent)
    if any(one.steps for one in recordings):
        notes.add("The data set's subtasks were read as steps")
    return recordings


def read_info(root: Path) -> dict[str, Any]:
    """meta/info.json, once its version and rate are checked."""
    path = root / LEROBOT_INFO
    with reporting_damage(path):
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


def _lines(root: Path, name: str) -> list[dict[str, Any]]:
    lines = (root / "meta" / f"{name}.jsonl").read_text("utf-8-sig").split("\n")
    return [json.loads(line) for line in lines if line.strip()]


def _read_frames(path: Path) -> dict[int, dict[str, Any]]:
    """By episode, a table's columns of times and steps. Each frame repeats its language."""
    import pyarrow.parquet as pq

    if not is_downloaded(path):
        return {}
    with reporting_damage(path), pq.ParquetFile(path) as file:
        wanted = ("episode_index", "timestamp", LANGUAGE, SUBTASK_INDEX, "task_index")
        table = file.read([name for name in wanted if name in file.schema_arrow.names])
        columns = {name: table[name].to_numpy() for name in table.column_names if name != LANGUAGE}
        episodes = {}
        for episode, rows in rows_by_episode(table).items():
            episodes[episode] = {name: column[rows] for name, column in columns.items()}
            if LANGUAGE in table.column_names:
                episodes[episode][LANGUAGE] = table[LANGUAGE][int(rows[0])].as_py()
        return episodes


def _listed(row: Mapping[str, Any], level: str) -> tuple[Step, ...]:
    """SARM's subtasks in an episode's row."""
    names, starts, ends = (
        row.get(f"{level}_{part}") or [] for part in ("names", "start_times", "end_times")
    )
    found = () if names == _SARM_PLACEHOLDER else zip(names, starts, ends, strict=True)
    return tuple(Step(str(name), float(start), float(end)) for name, start, end in found)


def _names(path: Path, column: str) -> dict[int, str]:
    """A table of numbers and texts, which pandas wrote with the texts as its index."""
    import pyarrow.parquet as pq

    if not is_downloaded(path):
        return {}
    with reporting_damage(path):
        rows = pq.read_table(path).to_pylist()
        return {row.pop(column): str(next(iter(row.values()))) for row in rows}


def _changes(indices: Ints, names: Mapping[int, str]) -> list[tuple[float, str | None]]:
    """The first frame and the name of each run of one number."""
    return [(first, names.get(indices[first])) for first, _ in runs(indices)]


def _filmed_seconds(episode: Episode) -> float | None:
    for file, stretch in episode.cameras.values():
        with suppress(FormatError):
            return stretch[1] - stretch[0] if stretch else probe(file).duration
    return None


def is_downloaded(path: Path) -> bool:
    """Whether a file is there, and is not the note that Git LFS leaves in its place."""
    return path.is_file() and not (
        path.stat().st_size < 1024 and path.read_bytes().startswith(_LFS_POINTER)
    )


def _sensors(info: Mapping[str, Any], notes: Notes) -> dict[str, tuple[str, ...]]:
    """Rewards, indices and labels are no signals: a model would learn its answer from them."""
    sensors = {}
    for key, feature in info["features"].items():
        numeric = _NUMERIC.fullmatch(feature["dtype"]) and not _BOOKKEEPING.search(key)
        with reporting_damage(LEROBOT_INFO):
            shape = list(map(int, feature["shape"])) if numeric else []
        size, names = math.prod(shape), _flat(feature.get("names"))
        is_picture = size > _MOST_CHANNELS or sum(side >= _PICTURE_SIDE for side in shape) > 1
        if feature["dtype"] == "image" or is_picture:
            decision = "Pictures and depth maps that are stored in the tables were not read"
            notes.add(decision, key)
        elif numeric and _MEASURED.search(key) and not re.search("label|task", key):
            sensors[key] = names if len(names) == size else numbers(size)
        elif numeric:
            notes.add("Columns that are not named as a state or an action were not read", key)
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


def _rows(
    path: Path, keys: tuple[str, ...], key: str, episode: int, times: Floats | None
) -> tuple[Floats | None, Floats]:
    rows, columns = _columns(FileStamp.of(path), keys)
    if episode not in rows:
        raise damaged(path, f"it has no rows of episode {episode}")
    return times, columns[key][rows[episode]]


# Episodes are read in order, so each shared file is read once and not once for each of them.
@lru_cache(maxsize=2)
def _columns(stamp: FileStamp, keys: tuple[str, ...]) -> tuple[dict[int, Ints], dict[str, Floats]]:
    import pyarrow.parquet as pq

    with reporting_damage(stamp.path), pq.ParquetFile(stamp.path) as file:
        table = file.read(["episode_index", *keys], use_threads=False)
        return rows_by_episode(table), {key: column_values(table[key]) for key in keys}

"""Which recording a file or a table's cell means, and which signal a sensor's file is for.

In signals/ a folder names the signal. Trackers name their files after the video. A task with
neither videos nor features may have its tables as they come: side by side, in a folder for each
sensor, or in a folder for each recording.
"""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from supfl_core.base.errors import AmbiguousError, InputError
from supfl_core.datasets.arrays import ARRAY_SUFFIXES, is_pose_hdf5
from supfl_core.datasets.options import FOLDERS
from supfl_core.datasets.parsing.cells import role_of, words_of
from supfl_core.datasets.parsing.columns import TextTable
from supfl_core.datasets.parsing.text import as_number, folded
from supfl_core.video import VIDEO_SUFFIXES

_MEDIA_SUFFIXES = (*VIDEO_SUFFIXES, *ARRAY_SUFFIXES)
_TAG = re.compile(r"(.+)\.[A-Za-z][A-Za-z_-]*4?", re.S)
_TAG_OF_VIDEO = re.compile(f"({'|'.join(map(re.escape, VIDEO_SUFFIXES))})$", re.I)
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")
_TASK_PREFIX = re.compile(r"^\d+_")
# Only words that mean ground truth: NAME_2.csv and NAME_predicted.txt are not NAME's steps.
ANNOTATION_SUFFIX = re.compile(
    r"[ _-]+(phases?|scenes|steps|marks|markers|chapters|labels?|annotations?|segments|events"
    r"|actions|gt|ground[ _-]?truth)$",
    re.I,
)
_FEATURE_SUFFIX = re.compile(
    r"[_-](features?|feats?|clip|[ics]3d|r21d|resnet\d*|slowfast|timm|vggish|dino(v\d)?)$", re.I
)
_BREAKFAST_VIDEO = re.compile(r"(P\d+)/([a-z]+)(\d*)/(\1_[a-z]+)(_ch\d)?")

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".parquet")
OPENPOSE = re.compile(r"(?P<recording>.+)_(?P<frame>\d{12})_keypoints\.json")
HAPT, HAPT_FPS = re.compile(r"(?P<signal>acc|gyro)_(?P<recording>exp\d+_user\d+)\.txt"), 50
_POSE = (
    re.compile(r"(?P<recording>.+?)(DLC|DeepCut|_superanimal)_.+\.(csv|h5)"),
    # SLEAP: PROJECT.000_VIDEO.analysis.h5, or VIDEO.mp4.predictions.analysis.csv.
    re.compile(r"(.*\.\d{3}_)?(?P<recording>.+?)(\.\w{3})?(\.predictions)?\.analysis\.(csv|h5)"),
    OPENPOSE,
)
_METAWEAR = re.compile(
    r"(?P<recording>.+?)_MetaWear_(?P<start>[\dT.-]+)_[\dA-F]{12}_(?P<signal>[^_.]+).*\.csv"
)
_SENSOR = (
    r"(?:[a-z]* ?(?:accel|gyro|magnet|gravity|orientation|location|barom|compass)[a-z ]*"
    r"|acc|gyr|mag|imu|gps|emg|ecg|eeg|eda|gsr|ppg|pose|mocap)"
)
_WITH_SENSOR = (
    re.compile(rf"(?P<recording>.+)[_-](?P<signal>{_SENSOR})\.\w+", re.I),
    re.compile(rf"(?P<signal>{_SENSOR})[_-](?P<recording>.+)\.\w+", re.I),
)
_FEWEST_ROWS = 10


def video_name(path: Path) -> str:
    """The file's name without its extension, or without both of them in NAME.avi.mat."""
    stem, dot, inner = path.stem.rpartition(".")
    twice = stem and path.suffix.lower() in ARRAY_SUFFIXES and dot + inner.lower() in VIDEO_SUFFIXES
    # Bytes that are not UTF-8 could not be printed or stored.
    name = (stem if twice else path.stem).encode(errors="surrogateescape").decode(errors="replace")
    return unicodedata.normalize("NFC", name)


def without_extractor(name: str) -> str:
    """NAME for NAME_i3d, as feature extractors name their files."""
    return _FEATURE_SUFFIX.sub("", name) or name


def breakfast_name(video: Path) -> str | None:
    """P03_cam01_P03_tea for P03/cam01/P03_tea.avi, as Breakfast names its labels and features."""
    found = _BREAKFAST_VIDEO.fullmatch("/".join((*video.parts[-3:-1], video.stem)))
    return found and f"{found[1]}_{found[2]}{found[3] or '01'}_{found[4]}"


class VideoNames:
    """A task's video names, looked up by the spellings that annotations use."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = set(names)
        self._loose = [(key, self._by(key)) for key in (folded, as_number, _as_published)]

    def of_cell(self, cell: str) -> str | None:
        """The video that a cell names, with or without folder and extension."""
        name = re.split(r"[/\\]", cell)[-1]
        spellings = [cell, name]
        while name.lower().endswith(_MEDIA_SUFFIXES):
            name = name.rpartition(".")[0]
            spellings.append(name)
        # Label Studio puts eight hexadecimal digits before an upload's name, and simplifies it.
        if (found := self._first(spellings)) or (bare := _UPLOAD_PREFIX.sub("", name)) == name:
            return found
        return self._first([bare]) or self._by(_as_uploaded).get(_as_uploaded(bare))

    def of_file(self, path: Path) -> str | None:
        """The video that NAME.txt, NAME.en.vtt, NAME.mp4.csv or CrossTask's 123_NAME.csv is for."""
        spellings = [path.name]
        while tagged := _TAG.fullmatch(spellings[-1]):
            spellings.append(tagged[1])
        bare = spellings[1:] + spellings[:1]
        in_task = [_TASK_PREFIX.sub("", name) for name in bare if path.suffix == ".csv"]
        plain = [_TAG_OF_VIDEO.sub("", ANNOTATION_SUFFIX.sub("", name)) for name in bare]
        return self._first(bare + in_task) or self._first(plain)

    def _by(self, key: Callable[[str], str]) -> dict[str, str]:
        """The names by a key, except those that share theirs."""
        counts = Counter(map(key, self._exact))
        return {key(name): name for name in self._exact if counts[key(name)] == 1}

    def _first(self, spellings: Sequence[str]) -> str | None:
        exact = (one for one in spellings if one in self._exact)
        loose = (index.get(key(one)) for key, index in self._loose for one in spellings)
        return next(filter(None, chain(exact, loose)), None)


def _as_published(name: str) -> str:
    """ActivityNet puts v_ before its videos' ids, which differ in letter case."""
    return without_extractor(name).removeprefix("v_")


def _as_uploaded(name: str) -> str:
    return re.sub(r"[^-\w.]", "", folded(name).replace(" ", "_"))


@dataclass(frozen=True)
class SignalFile:
    """`place` tells it from files of the same recording's name: its folders, or its start."""

    path: Path
    recording: str
    signal: str
    place: tuple[str, ...] = ()


def is_trackers_name(name: str) -> bool:
    return bool(_match(_POSE, Path(name)))


def pose_of(path: Path) -> str | None:
    """The video that a file has the pose of, if it has a tracker's name or header."""
    suffix = path.suffix.lower()
    if found := _match(_POSE, path):
        return video_name(path.with_name(found["recording"] + suffix))
    if suffix == ".csv":
        with suppress(OSError), path.open("rb") as file:
            if re.match(rb"\W*(scorer\W|track\W+frame_idx)", file.read(40)):
                return video_name(path)
    return video_name(path) if is_pose_hdf5(path) else None


def _match(patterns: Sequence[re.Pattern[str]], path: Path) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(path.name) for pattern in patterns)), None)


def is_measured(path: Path, timed: bool = False) -> bool:
    """Whether a file has many rows of numbers that are no steps, and if `timed` a clock too."""
    if path.suffix.lower() == ".parquet":
        return not timed
    is_other = ANNOTATION_SUFFIX.search(f"_{path.stem}") or path.parent.name == "meta"
    if is_other or path.suffix.lower() not in TABLE_SUFFIXES:
        return False
    try:
        heading = TextTable(path)
    except (InputError, OSError):
        return False
    titles = heading.titles
    numbers = [title for i, title in enumerate(titles) if heading.holds_numbers(i)]
    has_spans = any(words_of(title)[:1] in (("start",), ("begin",)) for title in titles)
    has_names = not any(titles) and len(numbers) < min(3, len(titles))
    if has_spans or has_names or (timed and "time" not in map(role_of, titles)):
        return False
    return len(heading.sample) >= _FEWEST_ROWS and not all(map(role_of, numbers))


def in_signals_folder(paths: Sequence[Path], root: Path, folders: str | None) -> list[SignalFile]:
    """The files of signals/, which may also have a folder for each recording."""
    by_recording = _any_sensor([path.stem for path in paths])
    by_recording &= not _any_sensor([path.parent.name for path in paths])
    kind = folders or ("recordings" if by_recording else "signals")
    return [_signal_file(path, root / path.relative_to(root).parts[0], kind) for path in paths]


def as_they_come(paths: Sequence[Path], folders: str | None) -> list[SignalFile]:
    """Tables of measurements anywhere in a task's folder. `folders` says what its folders are."""
    top = Path(os.path.commonpath([path.parent for path in paths]))
    named = [path for path in paths if _match((HAPT, _METAWEAR), path)]
    if named and not folders:  # HAPT's features lie beside its raw data.
        return [_signal_file(path, top, "groups") for path in named]
    tagged = [found for path in paths if (found := _match(_WITH_SENSOR, path))]
    if len(tagged) == len(paths) and len({found["signal"] for found in tagged}) > 1 and not folders:
        places = (path.parent.relative_to(top).parts for path in paths)
        return [
            SignalFile(path, found["recording"], found["signal"], place)
            for path, found, place in zip(paths, tagged, places, strict=True)
        ]
    kind = folders or _what_folders_are(paths, top)
    return [_signal_file(path, top, kind) for path in paths]


def _any_sensor(names: Sequence[str], number: str = "") -> bool:
    return any(re.fullmatch(_SENSOR + number, name, re.I) for name in set(names))


def _what_folders_are(paths: Sequence[Path], top: Path) -> str:
    """Names of sensors tell, or else that one sensor's files all have the same titles."""
    folders, stems = [path.parent for path in paths], [path.stem for path in paths]
    if top not in folders and _any_sensor([p.relative_to(top).parts[0] for p in paths], r"\W?\w*"):
        return "signals"
    if _any_sensor(stems):
        return "recordings"
    if len(set(stems)) == len(paths):
        return "groups"
    titles: dict[object, set[tuple[str, ...]]] = defaultdict(set)
    for path in (path for path in paths if path.suffix.lower() != ".parquet"):
        for group in (path.parent, path.stem, None):
            titles[group].add(tuple(sorted(TextTable(path).titles)))
    for kind, groups in (("signals", folders), ("recordings", stems)):
        if len(titles[None]) > 1 and all(len(titles[group]) <= 1 for group in groups):
            return kind
    if len(set(stems)) == 1:
        return "recordings"
    raise AmbiguousError(
        f"Do the folders in {top.name} each hold one recording, one signal, or a group of "
        'recordings? Set `folders` to "recordings", "signals" or "groups".',
        "folders",
        FOLDERS,
    )


def _signal_file(path: Path, top: Path, kind: str) -> SignalFile:
    place, name = path.parent.relative_to(top).parts, video_name(path)
    if found := _match((HAPT, _METAWEAR), path):
        start = found.groupdict().get("start")
        return SignalFile(path, found["recording"], found["signal"], (start,) if start else ())
    pose = pose_of(path)
    if kind == "recordings":
        return SignalFile(path, path.parent.name, "pose" if pose else name, place[:-1])
    if kind == "signals" and place:
        return SignalFile(path, pose or name, place[0], place[1:])
    return SignalFile(path, pose or name, "pose" if pose else "sensor", place)

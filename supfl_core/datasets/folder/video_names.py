"""Telling which video a file or a table cell means."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path

from supfl_core.datasets.arrays import ARRAY_SUFFIXES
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

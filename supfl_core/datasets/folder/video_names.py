"""Telling which video a file or a table cell means."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from supfl_core.datasets.arrays import ARRAY_SUFFIXES
from supfl_core.datasets.parsing.text import as_number, folded
from supfl_core.video import VIDEO_SUFFIXES

_MEDIA_SUFFIXES = (*VIDEO_SUFFIXES, *ARRAY_SUFFIXES)
_TAG = re.compile(r"(.+)\.[A-Za-z][A-Za-z_-]*4?", re.S)
_UPLOAD_PREFIX = re.compile(r"[0-9a-f]{8}-")
_TASK_PREFIX = re.compile(r"\d+_")


def video_name(path: Path) -> str:
    """The file's name without its extension, or without both of them in NAME.avi.mat."""
    stem, dot, inner = path.stem.rpartition(".")
    twice = stem and path.suffix.lower() in ARRAY_SUFFIXES and dot + inner.lower() in VIDEO_SUFFIXES
    # Bytes that are not UTF-8 could not be printed or stored.
    name = (stem if twice else path.stem).encode(errors="surrogateescape").decode(errors="replace")
    return unicodedata.normalize("NFC", name)


class Names:
    """A task's video names, looked up by the spellings that annotations use."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = set(names)
        self._loose: list[tuple[Callable[[str], str], dict[str, list[str]]]] = []
        for key in (folded, as_number):
            index = defaultdict(list)
            for name in self._exact:
                index[key(name)].append(name)
            self._loose.append((key, index))

    def of_cell(self, cell: str) -> str | None:
        """The video that a cell names, with or without folder and extension."""
        name = re.split(r"[/\\]", cell)[-1]
        spellings = [cell, name]
        while name.lower().endswith(_MEDIA_SUFFIXES):
            name = name.rpartition(".")[0]
            spellings.append(name)
        # Label Studio puts eight hexadecimal digits before the name of an uploaded file.
        return self._first([*spellings, *_without(_UPLOAD_PREFIX, [name])])

    def of_file(self, path: Path) -> str | None:
        """The video that NAME.txt, NAME.en.vtt, NAME.mp4.csv or CrossTask's 123_NAME.csv is for."""
        spellings = [path.name]
        while tagged := _TAG.fullmatch(spellings[-1]):
            spellings.append(tagged[1])
        bare = spellings[1:] + spellings[:1]
        return self._first([*bare, *_without(_TASK_PREFIX, bare if path.suffix == ".csv" else [])])

    def _first(self, spellings: list[str]) -> str | None:
        for spelling in spellings:
            if spelling in self._exact:
                return spelling
        for key, index in self._loose:
            for spelling in spellings:
                if len(matches := index.get(key(spelling), [])) == 1:
                    return matches[0]
        return None


def _without(prefix: re.Pattern[str], names: list[str]) -> Iterator[str]:
    return (name[found.end() :] for name in names if (found := prefix.match(name)))

"""Steps in JSON, in seconds: the databases of COIN and ActivityNet, and yt-dlp's chapters."""

from collections.abc import Iterator
from typing import Any

from supfl_core.base.annotations import Step
from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.parsing.trees import expecting_layout, parse_json


def _member(source: Source, key: str) -> Any:
    """A member of the file's outermost object, or None."""
    if not source.head.startswith("{") or f'"{key}"' not in source.text:
        return None
    document = parse_json(source.text, source.path)
    return document.get(key) if isinstance(document, dict) else None


def _step(source: Source, where: str, name: Any, start: Any, end: Any) -> Step:
    times = source.time(where, str(start)), source.time(where, str(end))
    return source.step(where, "" if name is None else str(name), *times)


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


DATABASE = Format("COIN, ActivityNet", _is_database, _read_database, names_videos=True)
YT_DLP = Format("yt-dlp's .info.json", _is_download, _read_download)

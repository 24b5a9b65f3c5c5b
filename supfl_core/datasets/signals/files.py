"""Finding each recording's files in signals/SIGNAL/, and pairs such as NAME_rgb and NAME_flow."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from supfl_core.base.notes import Notes
from supfl_core.datasets.arrays import ARRAY_SUFFIXES
from supfl_core.datasets.folder.files import Files, is_paperwork
from supfl_core.datasets.folder.layout import Layout, Recording, role_of
from supfl_core.datasets.folder.video_names import video_name
from supfl_core.video import VIDEO_SUFFIXES

STREAMS = ("rgb", "flow")
_STREAM = re.compile(r"(.+)_(rgb|flow)", re.I | re.S)
_SUFFIXES = (*ARRAY_SUFFIXES, ".parquet", *VIDEO_SUFFIXES)


def task_of_signal_file(path: Path) -> Path | None:
    """The task's folder, if `path` is signals/SIGNAL/NAME in one."""
    inside = len(path.parents) > 2 and role_of(path.parents[1]) == "signals"
    return path.parents[2] if inside and role_of(path.parent) is None else None


def with_signals(layout: Layout, files: Files, notes: Notes) -> Layout:
    """Give the recordings their signals, and add those that have nothing else."""
    found = _signal_files(layout.root, files, notes) if files.allows(layout.root) else {}
    recordings = [
        replace(one, signals={**one.signals, **found[one.name]}) if one.name in found else one
        for one in _paired(layout.recordings)
    ]
    if not layout.single and (alone := found.keys() - {one.name for one in recordings}):
        recordings += [Recording(name, signals=found[name]) for name in alone]
        recordings.sort(key=lambda one: one.name)
    return replace(layout, recordings=recordings)


def _signal_files(root: Path, files: Files, notes: Notes) -> dict[str, dict[str, Path]]:
    """By recording, and then by signal."""
    found: dict[str, dict[str, Path]] = defaultdict(dict)
    for home in (folder for folder in files.children(root)[1] if role_of(folder) == "signals"):
        for path in (path for path in files.walk(home) if not is_paperwork(path)):
            signal, *below = path.relative_to(home).parts
            where = path.relative_to(root).as_posix()
            if not below:
                notes.add("Files in signals/ need a folder named after their signal", where)
            elif path.suffix.lower() not in _SUFFIXES:
                notes.add("Files of a kind that SupFL does not read", where)
            elif (first := found[video_name(path)].setdefault(signal, path)) != path:
                notes.add("Of files with one name, one was read", f"{first.name} and not {where}")
    return found


def _paired(recordings: Sequence[Recording]) -> list[Recording]:
    """Join NAME_rgb and NAME_flow, if all features are named so and some video has both."""
    streams: dict[tuple[str, str], dict[str, Path]] = defaultdict(dict)
    for one in recordings:
        if one.features:
            if not (named := _STREAM.fullmatch(one.name)):
                return list(recordings)
            streams[named[1], one.group][named[2].lower()] = one.features
    if not any(len(own) == len(STREAMS) for own in streams.values()):
        return list(recordings)
    videos = {one.name: one for one in recordings if not one.features}
    joined = [
        replace(videos.pop(name, Recording(name)), group=group, signals=own)
        for (name, group), own in streams.items()
    ]
    return sorted([*joined, *videos.values()], key=lambda one: one.name)

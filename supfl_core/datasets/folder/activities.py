"""Picking one procedure from a folder that holds several."""

import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from supfl_core.base.errors import AmbiguousError, InputError
from supfl_core.base.notes import listed
from supfl_core.datasets.folder.layout import Layout, RecordingFiles
from supfl_core.datasets.folder.lists import crosstask_id
from supfl_core.datasets.folder.video_names import VideoNames
from supfl_core.datasets.parsing.text import folded

T = TypeVar("T")
_BREAKFAST_NAME = re.compile(r"P\d+_(?:.+_)?([a-z]+)(?:_ch\d)?")
_BREAKFAST = "cereals coffee friedegg juice milk pancake salat sandwich scrambledegg tea"
_SPLIT_FOLDERS = {"train", "training", "val", "validation", "test"}


def choose_activity(layout: Layout, wanted: str | None) -> tuple[list[RecordingFiles], str | None]:
    """The recordings of one activity, and its name if there were others to choose from."""
    recordings = layout.recordings
    if layout.single:
        return recordings, None
    groupings = list(_groupings(layout, asked=wanted is not None))
    for groups in groupings if wanted is not None else ():
        pairs = zip(recordings, groups, strict=True)
        if chosen := [one for one, group in pairs if folded(group) == folded(wanted or "")]:
            return chosen, wanted if len(chosen) < len(recordings) else None
    if wanted == layout.root.name:
        return choose_activity(layout, None)
    found = next((names for groups in groupings if len(names := set(groups) - {""}) > 1), set())
    if choices := sorted(f"{layout.chosen_as}/{name}".removeprefix("/") for name in found):
        problem = "holds several activities" if wanted is None else f"has no {wanted!r}, only"
        raise AmbiguousError(
            f"{layout.root} {problem}: {listed(choices)}. Set `activity` to one of them.",
            "activity",
            choices,
        )
    if wanted is not None:
        raise InputError(f"{layout.root} has no activity {wanted!r}. Leave `activity` out.")
    return recordings, None


def each_activity(open_one: Callable[[str | None], T], activity: str | None = None) -> list[T]:
    """Call `open_one` with `activity`, or where that holds several activities, with each one."""
    try:
        return [open_one(activity)]
    except AmbiguousError as error:
        inside = f"{activity}/" if activity else ""
        if error.option != "activity" or not all(c.startswith(inside) for c in error.choices):
            raise
        return [one for name in error.choices for one in each_activity(open_one, name)]


def _groupings(layout: Layout, asked: bool) -> Iterator[list[str]]:
    """The ways to tell each recording's activity. Weak signs count only if one was asked for."""
    recordings = layout.recordings
    if layout.name_lists and (paths := list(filter(crosstask_id, layout.annotations))):
        names = VideoNames(one.name for one in recordings)
        tasks = {names.of_file(path): crosstask_id(path) for path in paths}
        yield [tasks.get(one.name, "") for one in recordings]
    folders = ["".join(layout.place(one.home)[:1]) for one in recordings]
    in_features = all(one.features for one in recordings if layout.place(one.home))
    if asked or (in_features and not _SPLIT_FOLDERS.intersection(map(str.lower, folders))):
        yield folders
    last_parts = [_last_part(one.name) for one in recordings]
    named_so = all(_BREAKFAST_NAME.fullmatch(one.name) for one in recordings)
    if asked or named_so or set(last_parts) <= set(_BREAKFAST.split()):
        yield last_parts


def _last_part(name: str) -> str:
    found = _BREAKFAST_NAME.fullmatch(name)
    return found[1] if found else name.rpartition("_")[2]

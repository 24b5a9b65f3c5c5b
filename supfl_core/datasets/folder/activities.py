"""Picking one procedure from a folder that holds several."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from supfl_core.base.errors import AmbiguousError, InputError
from supfl_core.base.notes import Notes, listed
from supfl_core.datasets.folder.layout import Layout, RecordingFiles
from supfl_core.datasets.parsing.text import folded

T = TypeVar("T")
_BREAKFAST_NAME = re.compile(r"P\d+_(?:.+_)?([a-z]+)(?:_ch\d)?")
_BREAKFAST = "cereals coffee friedegg juice milk pancake salat sandwich scrambledegg tea"
_SPLIT_FOLDERS = {"train", "training", "val", "validation", "test"}


def choose_activity(
    layout: Layout, wanted: str | None, stated: Mapping[str, str]
) -> tuple[list[RecordingFiles], str | None]:
    """The recordings of one activity, and its name if there were others to choose from.

    `stated` gives the activity of each video where the annotations say it, as CrossTask's do.
    """
    recordings = layout.recordings
    groupings = [[stated.get(one.name, "") for one in recordings]] if stated else []
    groupings += _groupings(recordings, asked=wanted is not None)
    for groups in groupings if wanted is not None else ():
        pairs = zip(recordings, groups, strict=True)
        if chosen := [one for one, group in pairs if folded(group) == folded(wanted or "")]:
            return chosen, wanted if len(chosen) < len(recordings) else None
    if wanted == layout.root.name:
        return choose_activity(layout, None, stated)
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


def _groupings(recordings: Sequence[RecordingFiles], asked: bool) -> list[list[str]]:
    """The ways to tell each recording's activity. Weak signs count only if one was asked for."""
    groupings = []
    by_folder = [one.group for one in recordings]
    in_features = all(one.features for one in recordings if one.group)
    if asked or (in_features and not _SPLIT_FOLDERS.intersection(map(str.lower, by_folder))):
        groupings.append(by_folder)
    last_parts = [_last_part(one.name) for one in recordings]
    named_so = all(_BREAKFAST_NAME.fullmatch(one.name) for one in recordings)
    if asked or named_so or set(last_parts) <= set(_BREAKFAST.split()):
        groupings.append(last_parts)
    return groupings


def _last_part(name: str) -> str:
    found = _BREAKFAST_NAME.fullmatch(name)
    return found[1] if found else name.rpartition("_")[2]


def with_distinct_names(recordings: Sequence[RecordingFiles], notes: Notes) -> list[RecordingFiles]:
    """Put the folder's name before the names that several videos share."""
    named = list(recordings)
    for depth in range(1, 64):
        counts = Counter(one.name for one in named)
        if len(counts) == len(named):
            break
        for i, one in enumerate(named):
            path = one.features or one.video
            if counts[one.name] > 1 and path:
                named[i] = replace(one, name=f"{path.parts[-depth - 1 :][0]}_{one.name}")
    for before, after in zip(recordings, named, strict=True):
        if before.name != after.name:
            notes.add("Videos that share a name were named after their folders too", after.name)
    return named

"""A command does what it can: it skips a faulty recording, lists it at the end, and exits with 1.

Where nothing is left to work on, the fault is bad input after all, and exits with 2.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import typer

from supfl_core.base.errors import InputError
from supfl_core.base.text import counted
from supfl_core.cli.console import in_every_json, say

if TYPE_CHECKING:
    from supfl_core.base.video import Video
    from supfl_core.task import Task

T = TypeVar("T")

skipped: list[dict[str, str]] = []
"""The "name" of each recording that the running command has skipped, and the "reason"."""


@contextmanager
def running() -> Iterator[None]:
    """Around a command that opens a task."""
    skipped.clear()
    in_every_json["skipped"] = skipped
    try:
        yield
    finally:
        in_every_json.clear()
    if skipped:
        lines = "".join(f"\n  {each['name']}: {each['reason']}" for each in skipped)
        say(f"Skipped {counted(len(skipped), 'recording')}:{lines}", style="red")
        raise typer.Exit(1)


def skip(name: str, reason: object) -> None:
    """The first reason stands: a recording whose camera is broken then also lacks that signal."""
    if all(entry["name"] != name for entry in skipped):
        skipped.append({"name": name, "reason": str(reason)})


def counting(videos: Sequence["Video"], title: str) -> Iterator["Video"]:
    """Go through the videos under a bar."""
    from supfl_core.system.progress_bar import progress_bar

    bar = progress_bar(title)
    for done, video in enumerate(videos):
        bar(done, len(videos), video.name)
        yield video


def each(videos: Sequence["Video"], title: str, work: Callable[["Video"], T]) -> list[T]:
    """The results of `work`, under a progress bar, for the videos on which it does not fail."""
    results = []
    for video in counting(videos, title):
        try:
            results.append(work(video))
        except InputError as error:
            skip(video.name, error)
    return results


def nothing_left() -> InputError:
    """The error for a command that has had to skip every recording."""
    others = f" The other {len(skipped) - 1} were skipped too." if skipped[1:] else ""
    return InputError(skipped[-1]["reason"] + others)


def readable(task: "Task", videos: Sequence["Video"]) -> "Task":
    """The task without those of these videos whose features cannot be read. None is extracted."""
    from supfl_core.datasets.extraction import pending

    waiting = set(pending(task))
    asked, videos = videos, [video for video in videos if video not in waiting]

    def read(video: "Video") -> str:
        _ = video.features
        return video.name

    faulty = {video.name for video in videos} - set(each(videos, "Reading", read))
    if faulty and len(faulty) == len(asked):
        raise nothing_left()
    kept = tuple(video for video in task.videos if video.name not in faulty)
    return replace(task, videos=kept) if faulty else task

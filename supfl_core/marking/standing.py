"""How far the marking of a task has come."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from supfl_core.base.errors import FormatError
from supfl_core.marking.store import MarkStore

Stage: TypeAlias = Literal["finished", "started", "labelled", "unmarked", "unreadable"]


@dataclass(frozen=True)
class Standing:
    """Each video's stage, and the step names in use, in unfinished work too.

    A "labelled" video has steps from the task's files, and trains without any marks.
    """

    stages: Mapping[str, Stage]
    names: tuple[str, ...]

    def at(self, *stages: Stage) -> list[str]:
        """The names of the videos at any of these stages."""
        return [name for name, stage in self.stages.items() if stage in stages]


def standing(store: MarkStore) -> Standing:
    stages: dict[str, Stage] = {
        video.name: "labelled" if video.steps else "unmarked" for video in store.task.videos
    }
    names: list[str] = []
    for video in store.in_use():
        try:
            marks, chapters = store.sheet(video.name), store.sheet(video.name, "chapters")
        except FormatError:
            stages[video.name] = "unreadable"
            continue
        names += [pin.name for pin in (*marks.marks, *chapters.marks) if pin.name]
        if marks.finished or chapters.finished:
            stages[video.name] = "finished"
        elif marks.pins:
            stages[video.name] = "started"
    return Standing(stages, tuple(dict.fromkeys(names)))

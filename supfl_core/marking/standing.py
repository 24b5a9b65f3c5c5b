"""How far the marking of a task has come."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from supfl_core.base.errors import FormatError
from supfl_core.base.special_marks import is_step
from supfl_core.marking.store import MarkStore

Stage: TypeAlias = Literal["finished", "started", "labelled", "unmarked", "unreadable"]


@dataclass(frozen=True)
class Standing:
    """How far the marking of a task has come.

    Attributes:
        stages: Each video's stage, by its name. It is "finished" if its marks or corrections are
            offered for training, "started" if it has unfinished marks, and "unreadable" if their
            file cannot be read. Otherwise it is "labelled" if the task's files give its steps, so
            that it trains without marks, or else "unmarked".
        names: The step names in all marks and corrections, unfinished ones too.
    """

    stages: Mapping[str, Stage]
    names: tuple[str, ...]

    def at(self, *stages: Stage) -> list[str]:
        """Find the videos at some stages.

        Args:
            *stages: Any of the values in `stages`, such as "unmarked".

        Returns:
            Their names, in the task's order.
        """
        return [name for name, stage in self.stages.items() if stage in stages]


def standing(store: MarkStore) -> Standing:
    """Tell how far the marking of a task has come. A file that cannot be read raises no error.

    Args:
        store: The task's marks.

    Returns:
        Each video's stage, and the step names in use.
    """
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
        names += [pin.name for pin in (*marks.marks, *chapters.marks) if pin.name and is_step(pin)]
        if marks.finished or chapters.finished:
            stages[video.name] = "finished"
        elif marks.pins:
            stages[video.name] = "started"
    return Standing(stages, tuple(dict.fromkeys(names)))

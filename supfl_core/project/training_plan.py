"""Which videos a model is trained on, the same in the app and on the command line."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from supfl_core.base.errors import SupFLError
from supfl_core.base.progress import Epoch
from supfl_core.base.task import Task
from supfl_core.base.video import Video
from supfl_core.methods.protocol import Method


@dataclass(frozen=True)
class TrainingPlan:
    train: list[Video]
    validation: list[Video]
    test: list[Video]


def training_plan(task: Task, *, hold_out: bool = False, split: int | None = None) -> TrainingPlan:
    """Use a split if the task has its own or one is asked for, and else every annotated video.

    With no validation videos, a method that needs some sets them aside itself.
    """
    if task.splits or hold_out or split is not None or not task.annotated:
        return TrainingPlan(*task.split(split))
    return TrainingPlan(task.annotated, [], [])


def unmarked_for(
    method: Method[Any],
    task: Task,
    plan: TrainingPlan,
    prepare: Callable[[Task, list[Video]], Task],
    note: Callable[[str], None] = lambda _: None,
) -> list[Video]:
    """The task's unmarked videos outside the test split, if the method can learn from such.

    Only then does `prepare` extract their features. They are an extra, so one that cannot be read
    is left out with a `note`, and does not stop the training.
    """
    marked = [video for video in plan.train if video.annotated]
    if not marked or not method.uses_unmarked:
        return []
    tested = {video.name for video in plan.test}

    def wanted(task: Task) -> list[Video]:
        return [video for video in task.videos if not (video.annotated or video.name in tested)]

    usable = []
    for video in wanted(prepare(task, wanted(task))):
        try:
            if video.features.shape[1] == marked[0].features.shape[1]:
                usable.append(video)
            else:
                note(f"Not learning from {video.name!r}, whose features are of another size.")
        except SupFLError as error:
            note(f"Not learning from {video.name!r}. {error}")
    return usable


def epoch_progress(epoch: Epoch) -> tuple[float, float, str]:
    """What to tell a `Progress`, so that its bar and its time left cover all runs of the fit."""
    count = f"epoch {epoch.number} of {epoch.total}"
    done = epoch.run + epoch.number / (epoch.total or 1)
    return done, epoch.runs, f"{epoch.stage}, {count}" if epoch.stage else count

"""Which videos a model is trained on, the same in the app and on the command line."""

from dataclasses import dataclass

from supfl_core.base.progress import Epoch
from supfl_core.base.task import Task
from supfl_core.base.video import Video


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


def epoch_words(epoch: Epoch) -> str:
    count = f"epoch {epoch.number} of {epoch.total}"
    return f"{epoch.stage}, {count}" if epoch.stage else count

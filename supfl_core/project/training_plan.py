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


def answered(task: Task, plan: TrainingPlan) -> list[Video]:
    """The recordings outside the test split of which only some moments are marked."""
    return [
        v for v in task.videos if not v.exhaustive and (v.marks or v.idle) and v not in plan.test
    ]


def epoch_progress(epoch: Epoch) -> tuple[float, float, str]:
    """What to tell a `Progress`, so that its bar and its time left cover all runs of the fit."""
    count = f"epoch {epoch.number} of {epoch.total}"
    done = epoch.run + epoch.number / (epoch.total or 1)
    return done, epoch.runs, f"{epoch.stage}, {count}" if epoch.stage else count

"""Which videos a model is trained on and which to mark next, in the app and the command alike."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from supfl_core.base.errors import SupFLError
from supfl_core.base.task import Task
from supfl_core.base.text import counted
from supfl_core.base.video import Video
from supfl_core.methods.protocol import Method
from supfl_core.methods.registry import DEFAULT_METHOD
from supfl_core.procedure.priorities import next_to_mark
from supfl_core.signals.cameras import pending

_MOST_COMPARED = 40  # Choosing reads the features of every video that it compares.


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


def learns_from(task: Task, plan: TrainingPlan, method: type[Method[Any]]) -> list[str]:
    """What a model would learn from, as in "5 videos" and "12 answers"."""
    videos = sum(video.annotated for video in plan.train + plan.validation)
    answers = sum(len(v.marks) + len(v.idle) for v in answered(task, plan)) * method.finds_steps
    return [counted(videos, "video")] + [counted(answers, "answer")] * bool(answers)


def worth_marking(method: Method[Any], task: Task, tested: Collection[str] = ()) -> str | None:
    """The video to mark next, or None if only `tested` ones are left. Nothing is extracted."""
    left = [v for v in task.videos if not (v.annotated or v.name in tested)][:_MOST_COMPARED]
    marked = task.annotated[:_MOST_COMPARED]
    waiting = pending(replace(task, videos=(*left, *marked))) if left else []
    unmarked, marked = ([v for v in some if v not in waiting] for some in (left, marked))
    with suppress(SupFLError):  # The model may not fit them, and any video is worth marking.
        if unmarked:
            return next_to_mark(method, unmarked, marked)[0]
    return left[0].name if left else None


def why_no_verdict(method: Method[Any], stopped: bool = False) -> str:
    """What to say of a model that has no verdict, and how to get one."""
    if method.name != DEFAULT_METHOD:
        why = f"only {DEFAULT_METHOD} tries itself on marks that it has not seen. Train that, or "
        why += "score this method on Compare or with supfl benchmark"
    elif len(method.trained_on) < 2:
        why = "with one marked recording, none can be held out. Mark another, and train again"
    elif stopped:
        why = "it was stopped before it was tried on held-out marks. Train again, to the end"
    else:
        why = "it comes from an earlier release, or was never tried on held-out marks. Train again"
    return f"This model has no verdict: {why}."

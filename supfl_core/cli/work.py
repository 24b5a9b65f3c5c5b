"""The long steps that several commands take, each with a progress bar."""

import json
from collections.abc import Sequence
from typing import Any

from supfl_core.base.errors import InputError
from supfl_core.base.progress import Epoch
from supfl_core.base.task import Task
from supfl_core.base.text import counted
from supfl_core.base.video import Video
from supfl_core.cli.console import progress_bar, say
from supfl_core.cli.loading import say_note, say_notes
from supfl_core.methods.protocol import Method
from supfl_core.project.training_plan import TrainingPlan, epoch_progress, unmarked_for
from supfl_core.signals.cameras import prepare


def prepare_with_bar(
    task: Task, videos: Sequence[Video], workers: int | None = None, scheduler: str | None = None
) -> Task:
    """`prepare`, naming the files that had to be skipped."""
    with progress_bar() as progress:
        ready = prepare(task, videos, workers=workers, scheduler=scheduler, progress=progress)
    say_notes(ready, since=task)
    return ready


def fit(method: Method[Any], task: Task, plan: TrainingPlan) -> None:
    unmarked = unmarked_for(method, task, plan, prepare_with_bar, say_note)
    if unmarked:
        say(f"Also trying {counted(len(unmarked), 'unmarked video')}, where that helps.")
    with progress_bar() as progress:

        def on_epoch(epoch: Epoch) -> None:
            progress(*epoch_progress(epoch))

        method.fit(plan.train, plan.validation, on_epoch=on_epoch, unmarked=unmarked)


def parse_settings(assignments: Sequence[str]) -> dict[str, Any]:
    """Read NAME=VALUE pairs. A value is a number, true or false, or else a word."""
    settings = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        name = name.strip().replace("-", "_")
        if not equals or name in ("seed", "name"):
            raise InputError(
                f"--set takes a method's setting, as in epochs=20, not {assignment!r}."
            )
        try:
            settings[name] = json.loads(text.lower())
        except ValueError:
            settings[name] = text
    return settings

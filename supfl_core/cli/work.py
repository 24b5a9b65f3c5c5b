"""The steps that several commands take: opening a model, and extracting features."""

import json
from collections.abc import Sequence
from pathlib import Path
from shlex import quote
from typing import Any

from supfl_core.base.errors import InputError
from supfl_core.base.video import Video
from supfl_core.cli import batch
from supfl_core.cli.console import say
from supfl_core.cli.loading import TaskOptions, say_note, say_notes
from supfl_core.datasets.extraction import prepare
from supfl_core.methods.protocol import Method
from supfl_core.project.models import bundled_model, open_model
from supfl_core.project.project import Project
from supfl_core.task import Task


def open_with_model(
    path: str, options: TaskOptions, model: Path | None, method: Method[Any] | None = None
) -> tuple[Project, Method[Any]]:
    """Open a task as the file `model` or else `method` needs it. With neither, use the default."""
    method = open_model(model, say_note) if model else method
    task = options.open(path, spec=method.spec if method else None)
    project = Project(task, model=model or bundled_model(task))
    if method:
        # Embeddings from elsewhere are no model file, and have no steps to rename.
        return project, project.load() if model and project.model.header else method
    if saved := project.newest_saved():
        say(f"No model was given. For the newest from the app, add --model {quote(str(saved))}")
    return project, project.load()


def model_files(model: Path | None) -> list[Path]:
    """What --out must not replace. Embeddings from elsewhere may be a folder of files."""
    return [model.expanduser(), *model.expanduser().glob("*")] if model else []


def extracted(
    task: Task, videos: Sequence[Video], workers: int | None = None, scheduler: str | None = None
) -> Task:
    """`prepare`, naming the files that had to be skipped."""
    ready = prepare(task, videos, workers=workers, scheduler=scheduler)
    say_notes(ready, since=task)
    return ready


def prepare_with_bar(task: Task, videos: Sequence[Video]) -> Task:
    """The task with the features of these videos in hand, and without those that have none."""
    names, task = {video.name for video in videos}, extracted(task, videos)
    return batch.readable(task, [video for video in task.videos if video.name in names])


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

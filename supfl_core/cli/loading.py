"""The options that every command shares for opening a task.

A command takes them all as one parameter:

    @with_task_options
    def command(path: TaskArgument, options: TaskOptions) -> None:
        task = options.open(path)
"""

import functools
import inspect
import shlex
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from supfl_core.base.errors import AmbiguousError
from supfl_core.base.text import brief
from supfl_core.cli.console import say

if TYPE_CHECKING:
    from supfl_core.base.segments import FeatureSpec
    from supfl_core.base.task import Task

TaskArgument = Annotated[
    str,
    typer.Argument(
        metavar="TASK",
        help="A folder, a .zip, one video or feature file, 'demo', or a fetched data set.",
    ),
]


def _option(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="Reading the task", show_default=False)


@dataclass(frozen=True)
class TaskOptions:
    """The keywords of `load_task`."""

    activity: Annotated[str | None, _option("Which of a folder's activities to open.")] = None
    fps: Annotated[
        float | None, _option("Frames a second of the features, or to sample from videos.")
    ] = None
    segment_frames: Annotated[int | None, _option("Frames in a segment.")] = None
    stride_frames: Annotated[int | None, _option("Frames from one segment to the next.")] = None
    backbone: Annotated[str | None, _option("Features for videos: dinov2, quick or c3d.")] = None
    weights: Annotated[Path | None, _option("The backbone's weights, a file or folder.")] = None
    array: Annotated[str | None, _option("Which of a file's arrays has the features.")] = None
    orientation: Annotated[str | None, _option("Whether frames are rows or columns.")] = None
    tier: Annotated[str | None, _option("Which tier of an ELAN file has the steps.")] = None
    user: Annotated[str | None, _option("Whose marks to train on; else their oracle.")] = None
    label_fps: Annotated[
        float | None, _option("Frames a second in annotations that count frames.")
    ] = None

    def open(
        self, path: str | Path, spec: "FeatureSpec | None" = None, *, whole_notes: bool = False
    ) -> "Task":
        """Load a task with the app's finished marks, and say its credit and notes.

        `spec` is a model's. Features that videos still lack are left to `datasets.prepare`.
        """
        from supfl_core.datasets import load_task
        from supfl_core.marking import with_marks

        try:
            task = with_marks(load_task(path, spec=spec, **asdict(self)))
        except AmbiguousError as error:
            message = f"{error}\n{_remedy(error)}"
            raise AmbiguousError(message, error.option, error.choices) from error
        if task.credit:
            say(task.credit, style="dim")
        say_notes(task, whole=whole_notes)
        return task


def say_notes(task: "Task", since: "Task | None" = None, *, whole: bool = False) -> None:
    """Write a task's notes to standard error, leaving out those that `since` had already."""
    for note in task.notes:
        if since is None or note not in since.notes:
            say_note(note, whole=whole)


def say_note(note: str, *, whole: bool = False) -> None:
    say(f"Note: {note if whole else brief(note)}", style="yellow")


def with_task_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer a flag for each field of the command's `options: TaskOptions`."""
    signature = inspect.signature(command)
    own = [p for p in signature.parameters.values() if p.name != "options"]
    shared = [
        inspect.Parameter(f.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=f.type)
        for f in fields(TaskOptions)
    ]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        options = TaskOptions(**{p.name: arguments.pop(p.name) for p in shared})
        command(options=options, **arguments)

    run.__dict__["__signature__"] = signature.replace(parameters=own + shared)
    run.__annotations__ = {p.name: p.annotation for p in own + shared}
    return run


def _remedy(error: AmbiguousError) -> str:
    flag = "--" + error.option.replace("_", "-")
    if not error.choices:
        return f"Add {flag} with its value, or put {error.option} in task.toml."
    return "Add one of:" + "".join(f"\n  {flag} {shlex.quote(c)}" for c in error.choices[:30])

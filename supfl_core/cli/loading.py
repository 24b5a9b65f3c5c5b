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
from dataclasses import Field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from supfl_core.base.errors import AmbiguousError
from supfl_core.base.text import brief
from supfl_core.cli import batch
from supfl_core.cli.console import say
from supfl_core.datasets.options import LoadOptions

if TYPE_CHECKING:
    from supfl_core.base.segments import FeatureSpec
    from supfl_core.task import Task

TaskArgument = Annotated[
    str,
    typer.Argument(
        metavar="TASK",
        help="A folder, a .zip, one video or feature file, 'demo', or a fetched data set.",
    ),
]


class TaskOptions(LoadOptions):
    """The load options as the flags gave them."""

    def open(
        self, path: str | Path, spec: "FeatureSpec | None" = None, *, whole_notes: bool = False
    ) -> "Task":
        """Load a task with the app's choices and finished marks, and say its credit and notes.

        `spec` is a model's. Features that videos still lack are left to `datasets.prepare`.
        """
        from supfl_core.datasets import load_task
        from supfl_core.marking import with_marks
        from supfl_core.project.opening import kept_options
        from supfl_core.system.workspace import Workspace

        flags = self.chosen
        kept = kept_options(path, self.activity, Workspace.default(), spec)
        overridden = {*flags, *(["weights"] if "backbone" in flags else [])}
        if kept := {name: value for name, value in kept.items() if name not in overridden}:
            chosen = "; ".join(f"{name} = {value}" for name, value in kept.items())
            say_note(f"As chosen in the app: {chosen}. A flag overrides it.", whole=True)
        try:
            task = with_marks(load_task(path, spec=spec, skip_faulty=True, **kept, **flags))
        except AmbiguousError as error:
            message = f"{error}\n{_remedy(error)}"
            raise AmbiguousError(message, error.option, error.choices) from error
        if task.credit:
            say(task.credit, style="dim")
        say_notes(task, whole=whole_notes)
        return task


def say_notes(task: "Task", since: "Task | None" = None, *, whole: bool = False) -> None:
    """Write a task's notes to standard error, leaving out those that `since` had already."""
    for note in task.notes[len(since.notes) if since else 0 :]:
        say_note(note, whole=whole)
        for name, reason in getattr(note, "skipped", {}).items():
            batch.skip(name, reason)


def say_note(note: str, *, whole: bool = False) -> None:
    say(f"Note: {note if whole else brief(note)}", style="yellow")


def with_task_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer a flag for each field of the command's `options`, and run it as a `batch`."""
    signature = inspect.signature(command)
    own = [p for p in signature.parameters.values() if p.name != "options"]
    shared = [
        inspect.Parameter(f.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_flag(f))
        for f in fields(TaskOptions)
    ]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        options = TaskOptions(**{p.name: arguments.pop(p.name) for p in shared})
        with batch.running():
            command(options=options, **arguments)

    run.__dict__["__signature__"] = signature.replace(parameters=own + shared)
    run.__annotations__ = {p.name: p.annotation for p in own + shared}
    return run


def _flag(option: Field[Any]) -> Any:
    flag = typer.Option(
        help=option.metadata["help"], rich_help_panel="Reading the task", show_default=False
    )
    return Annotated[option.metadata["type"] | None, flag]


def _remedy(error: AmbiguousError) -> str:
    flag = "--" + error.option.replace("_", "-")
    if not error.choices:
        return f"Add {flag} with its value, or put {error.option} in task.toml."
    return "Add one of:" + "".join(f"\n  {flag} {shlex.quote(c)}" for c in error.choices[:30])

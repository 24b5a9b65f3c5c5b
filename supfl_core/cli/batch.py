"""A command's work on a task: opening it with its model, and going past faulty recordings.

A command does what it can: it skips a faulty recording, lists it at the end, and exits with 1.
Where nothing is left to work on, the fault is bad input after all, and exits with 2.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

import supfl_core as sf
from supfl_core.base.text import brief
from supfl_core.cli.console import print_json, say
from supfl_core.datasets.options import LoadOptions
from supfl_core.system.progress_bar import progress_bar

if TYPE_CHECKING:
    from supfl_core.project.project import Project

T = TypeVar("T")
TaskArgument = Annotated[
    str,
    typer.Argument(
        metavar="TASK",
        help="A folder, a .zip, one video or feature file, 'demo', or a fetched data set.",
    ),
]

skipped: dict[str, str] = {}
"""By their names, why the running command has skipped recordings.

The first reason stands: a recording whose camera is broken then also lacks that signal.
"""


class TaskOptions(LoadOptions):
    """The load options as the flags gave them."""

    def open(
        self, path: str | Path, spec: sf.FeatureSpec | None = None, *, whole_notes: bool = False
    ) -> sf.Task:
        """Load a task with the app's choices and finished marks, and say its credit and notes.

        `spec` is a model's. Features that videos still lack are left to `extracted`.
        """
        from supfl_core.project.opening import kept_options

        flags = self.chosen
        kept = kept_options(path, self.activity, sf.Workspace.default(), spec)
        overridden = {*flags, *(["weights"] if "backbone" in flags else [])}
        if kept := {name: value for name, value in kept.items() if name not in overridden}:
            chosen = "; ".join(f"{name} = {value}" for name, value in kept.items())
            _say_note(f"As chosen in the app: {chosen}. A flag overrides it.", whole=True)
        try:
            task = sf.with_marks(sf.load_task(path, spec=spec, skip_faulty=True, **kept, **flags))
        except sf.AmbiguousError as error:
            message = f"{error}\n{_remedy(error)}"
            raise sf.AmbiguousError(message, error.option, error.choices) from error
        if task.credit:
            say(task.credit, style="dim")
        say_notes(task, whole=whole_notes)
        return task

    def open_with_model(
        self, path: str, model: Path | None, method: sf.Method[Any] | None = None
    ) -> tuple[Project, sf.Method[Any]]:
        """Open a task as the file `model` needs it, or else `method`, or else the default."""
        from supfl_core.project.models import bundled_model, open_model
        from supfl_core.project.project import Project

        method = open_model(model, _say_note) if model else method
        task = self.open(path, spec=method.spec if method else None)
        project = Project(task, model=model or bundled_model(task))
        if method:
            # Embeddings from elsewhere are no model file, and have no steps to rename.
            return project, project.load() if model and project.model.header else method
        if saved := project.newest_saved():
            say(f"No model was given. For the newest from the app, add --model {quote(str(saved))}")
        return project, project.load()


def _remedy(error: sf.AmbiguousError) -> str:
    flag = "--" + error.option.replace("_", "-")
    if not error.choices:
        return f"Add {flag} with its value, or put {error.option} in task.toml."
    return "Add one of:" + "".join(f"\n  {flag} {quote(c)}" for c in error.choices[:30])


def model_files(model: Path | None) -> list[Path]:
    """What --out must not replace. Embeddings from elsewhere may be a folder of files."""
    return [model.expanduser(), *model.expanduser().glob("*")] if model else []


def say_notes(task: sf.Task, since: sf.Task | None = None, *, whole: bool = False) -> None:
    """Write a task's notes to standard error, leaving out those that `since` had already."""
    for note in task.notes[len(since.notes) if since else 0 :]:
        _say_note(note, whole=whole)
        for name, reason in getattr(note, "skipped", {}).items():
            skip(name, reason)


def _say_note(note: str, *, whole: bool = False) -> None:
    say(f"Note: {note if whole else brief(note)}", style="yellow")


def extracted(
    task: sf.Task,
    videos: Sequence[sf.Video],
    workers: int | None = None,
    scheduler: str | None = None,
) -> sf.Task:
    """`prepare`, naming the files that had to be skipped."""
    ready = sf.prepare(task, videos, workers=workers, scheduler=scheduler)
    say_notes(ready, since=task)
    return ready


def readable(task: sf.Task, videos: Sequence[sf.Video]) -> sf.Task:
    """The task without those of these videos whose features cannot be read. None is extracted."""
    from supfl_core.datasets.extraction import pending

    waiting = set(pending(task))
    due = [video for video in videos if video not in waiting]
    sound = dict(each(due, "Reading", lambda video: (video.name, video.features.shape)))
    faulty = {video.name for video in due} - sound.keys()
    if faulty and len(faulty) == len(videos):
        raise nothing_left()
    kept = tuple(video for video in task.videos if video.name not in faulty)
    return replace(task, videos=kept) if faulty else task


def with_features(task: sf.Task, videos: Sequence[sf.Video]) -> sf.Task:
    """The task with the features of these videos in hand, and without those that have none."""
    names, task = {video.name for video in videos}, extracted(task, videos)
    return readable(task, [video for video in task.videos if video.name in names])


def counting(videos: Sequence[sf.Video], title: str) -> Iterator[sf.Video]:
    """Go through the videos under a bar."""
    bar = progress_bar(title)
    for done, video in enumerate(videos):
        bar(done, len(videos), video.name)
        yield video


def each(videos: Sequence[sf.Video], title: str, work: Callable[[sf.Video], T]) -> list[T]:
    """The results of `work`, under a progress bar, for the videos on which it does not fail."""
    results = []
    for video in counting(videos, title):
        try:
            results.append(work(video))
        except sf.InputError as error:
            skip(video.name, error)
    return results


def skip(name: str, reason: object) -> None:
    skipped.setdefault(name, str(reason))


def nothing_left() -> sf.InputError:
    """The error for a command that has had to skip every recording."""
    *others, last = skipped.values()
    return sf.InputError(last + f" The other {len(others)} were skipped too." * bool(others))


def print_result(result: dict[str, Any]) -> None:
    """Print the command's JSON, with what it has skipped."""
    print_json(result | {"skipped": [{"name": x, "reason": why} for x, why in skipped.items()]})

"""`supfl extract`."""

import typer

from supfl_core.base.text import counted
from supfl_core.cli import batch
from supfl_core.cli.batch import TaskArgument, TaskOptions
from supfl_core.cli.console import JsonFlag, SchedulerOption, WorkersOption


def command(
    path: TaskArgument,
    options: TaskOptions,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Extract and cache the features of a task's videos, so that later commands start at once."""
    from supfl_core.datasets import pending
    from supfl_core.system.executors import check_placement

    check_placement(workers, scheduler)
    opened = options.open(path)
    due = [video.name for video in pending(opened)]
    task = batch.extracted(opened, opened.videos, workers, scheduler)
    sound = {video.name for video in task.videos}
    new = [name for name in due if name in sound]
    if as_json:
        batch.print_result({"extracted": new})
    else:
        typer.echo(f"{counted(len(sound), 'video')} ready, {len(new)} newly extracted.")

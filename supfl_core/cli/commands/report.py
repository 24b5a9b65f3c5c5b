"""`supfl report`: the procedure's steps, their times, and the runs that went differently."""

from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Annotated

import typer

from supfl_core.cli.console import ForceFlag, JsonFlag, print_json, print_table, progress_bar, say
from supfl_core.cli.loading import TaskArgument, TaskOptions, say_note, with_task_options

if TYPE_CHECKING:
    from supfl_core.project.report import Report


@with_task_options
def command(
    path: TaskArgument,
    options: TaskOptions,
    model: Annotated[
        Path | None, typer.Option(help="A model file. Without one, the steps are only numbered.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            help="Write the report (.html), its table (.csv) or a work instruction (.md)."
        ),
    ] = None,
    instruction: Annotated[
        bool, typer.Option("--instruction", help="Make --out the work instruction, also as .html.")
    ] = False,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Report the steps of a procedure, their times, and the runs that went differently.

    A recording that repeats the procedure is cut into its cycles. The corrections and notes that
    were made in the app hold here too, as do the findings confirmed or dismissed there.
    """
    from supfl_core.base.errors import InputError
    from supfl_core.cli.work import prepare_with_bar
    from supfl_core.export import about
    from supfl_core.export.report import report_writer
    from supfl_core.project.models import bundled_model, open_model
    from supfl_core.project.project import Project
    from supfl_core.project.report import report
    from supfl_core.system.outputs import check_outputs, files_of

    if instruction and not out:
        raise InputError("--instruction needs --out, with a file that ends in .html or .md.")
    method = open_model(model, say_note) if model else None
    task = options.open(path, spec=method.spec if method else None)
    if out:
        inputs = [model.expanduser(), *model.expanduser().glob("*")] if model else []
        report_writer(out, instruction)
        check_outputs([out.expanduser()], force=force, read_from=[*files_of(task.videos), *inputs])
    project = Project(task, model=model or bundled_model(task))
    if method is None and (saved := project.newest_saved()):
        say(f"No model was given. For the newest from the app, add --model {quote(str(saved))}")
    method = project.model.adapt(method) if method else project.model.load()
    task = prepare_with_bar(task, task.videos)
    summaries = []
    with progress_bar() as progress:
        for video in task.videos:
            summaries.append(project.corrected(video, method.summarize(video)))
            progress(len(summaries), len(task.videos), f"Summarizing with {method.name}")
    result = project.reviewed(report(method, task.videos, summaries))
    if out:
        say(f"Wrote {result.export(out, instruction=instruction, force=force, **about(task))}")
    if as_json:
        print_json(result.as_dict())
    elif not out:
        _print(result)


def _print(report: "Report") -> None:
    from supfl_core.base.text import counted, timestamp
    from supfl_core.procedure.findings import CONFIDENT

    steps = [
        (name, runs, f"{usual:.1f}", f"{low:.1f} to {high:.1f}")
        for name, runs, usual, low, high in report.steps.to_numpy()
    ]
    title = f"Steps in {counted(len(report.runs), 'run')}"
    print_table(title, ("Step", "Runs", "Median (s)", "Middle half (s)"), steps)
    cycles = report.cycles[report.cycles.duplicated("video", keep=False)]
    if rows := [(c.run, timestamp(c.start), timestamp(c.end)) for c in cycles.itertuples()]:
        print_table(counted(len(rows), "cycle"), ("Run", "Start", "End"), rows)
    sure = report.findings[report.findings["confidence"] >= CONFIDENT]
    lines = [
        (f.run, timestamp(f.start), f.kind, f.step or "", f"{f.confidence:.0%}", f.reason)
        for f in sure.itertuples()
    ]
    if lines:
        print_table("Findings", ("Run", "At", "Kind", "Step", "Confidence", "Reason"), lines)
    else:
        typer.echo("No confident finding.")
    if hints := len(report.findings) - len(sure):
        typer.echo(f"--out and --json also list {counted(hints, 'less sure finding')}.")

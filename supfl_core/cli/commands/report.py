"""`supfl report`: the procedure's steps, their times, and the runs that went differently."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from supfl_core.cli.console import ForceFlag, JsonFlag, print_json, print_table, say
from supfl_core.cli.loading import TaskArgument, TaskOptions, with_task_options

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
    from supfl_core.cli.work import model_files, open_with_model, prepare_with_bar
    from supfl_core.export import about
    from supfl_core.export.report import report_writer
    from supfl_core.project.report import report
    from supfl_core.system.outputs import check_outputs, files_of
    from supfl_core.system.progress_bar import counting

    if instruction and not out:
        raise InputError("--instruction needs --out, with a file that ends in .html or .md.")
    project, method = open_with_model(path, options, model)
    if out:
        report_writer(out, instruction)
        inputs = [*files_of(project.task.videos), *model_files(model)]
        check_outputs([out.expanduser()], force=force, read_from=inputs)
    task = prepare_with_bar(project.task, project.task.videos)
    videos = counting(task.videos, "Summarizing")
    summaries = [project.corrected(video, method.summarize(video)) for video in videos]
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

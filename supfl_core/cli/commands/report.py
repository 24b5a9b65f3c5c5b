"""`supfl report`: the procedure's steps, their times, and the runs that went differently."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import supfl_core as sf
from supfl_core.base.errors import InputError
from supfl_core.base.text import counted, timestamp
from supfl_core.cli import batch
from supfl_core.cli.batch import TaskArgument, TaskOptions
from supfl_core.cli.console import ForceFlag, JsonFlag, print_table, say

if TYPE_CHECKING:
    from supfl_core.project.project import Project


def command(
    path: TaskArgument,
    options: TaskOptions,
    model: Annotated[
        Path | None,
        typer.Option(
            help="A model file. Without one, the labels give the steps, or they are only numbered."
        ),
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
    by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Compare the runs by this column of recordings.csv."),
    ] = None,
    reference: Annotated[
        str | None,
        typer.Option(
            metavar="TASK",
            help="Normal runs to judge these against. By default those of the model's training.",
        ),
    ] = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Report the steps of a procedure, their times, and the runs that went differently.

    The marks and notes that were made in the app hold here too, as do the findings confirmed or
    dismissed there.
    """
    from supfl_core.export import about
    from supfl_core.export.report import writer_for
    from supfl_core.procedure.groups import check_column
    from supfl_core.system.outputs import check_outputs, files_of

    if instruction and not out:
        raise InputError("--instruction needs --out, with a file that ends in .html or .md.")
    project, method = options.open_with_model(path, model)
    task = project.task
    if by is not None:
        check_column(by, task.videos)
    if out:
        writer_for(out, instruction)
        inputs = [*files_of(task.videos), *batch.model_files(model)]
        check_outputs([out.expanduser()], force=force, read_from=inputs)
    normal = None
    if reference is not None:
        # The same model reads both, under the names that its steps have in this task.
        normal = _report(options.open_with_model(reference, None, method)[0], method)
    result = project.reviewed(_report(project, method, normal))
    if out:
        written = result.export(out, instruction=instruction, by=by, force=force, **about(task))
        say(f"Wrote {written}")
    if as_json:
        batch.print_result(result.as_dict(by))
    elif not out:
        _print(result, by)


def _report(
    project: "Project", method: "sf.Method[Any]", normal: "sf.Report | None" = None
) -> "sf.Report":
    from supfl_core.project.project import result_for
    from supfl_core.project.report import labelled_summaries

    task = batch.with_features(project.task, project.task.videos)
    labelled = labelled_summaries(method, task.videos)
    summaries = [
        labelled.get(video.name) or result_for(project, video, method).final
        for video in batch.counting(task.videos, "Summarizing")
    ]
    return sf.report(method, task.videos, summaries, reference=normal, order=task.order)


def _print(report: "sf.Report", by: str | None) -> None:
    from supfl_core.procedure.findings import findings_table
    from supfl_core.procedure.groups import Groups

    steps = [
        (name, runs, f"{usual:.1f}", f"{low:.1f} to {high:.1f}")
        for name, runs, usual, low, high in report.steps.to_numpy()
    ]
    print_table("Steps", ("Step", "Runs", "Median (s)", "Middle half (s)"), steps)
    typer.echo(report.basis)
    cycles = report.cycles[report.cycles.duplicated("video", keep=False)]
    if rows := [(c.run, timestamp(c.start), timestamp(c.end)) for c in cycles.itertuples()]:
        print_table(counted(len(rows), "cycle"), ("Run", "Start", "End"), rows)
    if by is not None:
        groups = Groups(report, by)
        for table in map(groups.in_words, groups.pairs):
            print_table(table.title, table.header, table.rows)
            typer.echo(table.notes[0])
    sure, slow = report.sure_findings, report.hints.query("kind == 'slow'")
    for title, own in (("Findings", sure), ("Perhaps slow", slow)):
        if (table := findings_table(own)).rows:
            print_table(title, table.header, table.rows)
    typer.echo(f"{'No finding. ' if sure.empty else ''}{report.normal}")
    if missing := len(report.hints) - len(slow):
        typer.echo(f"--out and --json also list {counted(missing, 'step')} that it did not find.")

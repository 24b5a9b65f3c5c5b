"""`supfl benchmark`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

import supfl_core as sf
from supfl_core.base.errors import InputError
from supfl_core.cli import batch
from supfl_core.cli.batch import TaskOptions
from supfl_core.cli.console import (
    ForceFlag,
    JsonFlag,
    SchedulerOption,
    WorkersOption,
    parse_settings,
    print_table,
    say,
)

T = TypeVar("T")
_SUFFIXES = (".csv", ".md", ".tex", ".html")


def _option(text: str, *flags: str, metavar: str | None = None) -> Any:
    return typer.Option(*flags, help=text, metavar=metavar)


def command(
    paths: Annotated[
        list[str],
        typer.Argument(
            metavar="TASK...", help="One task or several. 'separable' is a synthetic one."
        ),
    ],
    options: TaskOptions,
    methods: Annotated[
        str | None,
        _option(
            "By default all but ms-tcn and lda. even, ufl and chapters always run.", metavar="A,B"
        ),
    ] = None,
    study: Annotated[
        str,
        _option(
            "benchmark; ceiling, for what learning can give; or, of one SupFL method, ablation, "
            "curves or sweep."
        ),
    ] = "benchmark",
    split: Annotated[
        str | None, _option("Which splits or folds. By default all.", metavar="N[,N]")
    ] = None,
    seeds: Annotated[str, _option("How many seeds, or a list of them.", metavar="N[,N]")] = "1",
    folds: Annotated[int | None, _option("Cross-validate with this many folds.")] = None,
    fractions: Annotated[
        str | None, _option("Deal the videos out in these shares.", metavar="60/20/20")
    ] = None,
    hold_out: Annotated[
        str | None,
        _option("Test each group of a column of recordings.csv in turn.", metavar="COLUMN"),
    ] = None,
    loose_marks: Annotated[
        bool, _option("Learn from a mark anywhere in each true step.", "--loose-marks")
    ] = False,
    score: Annotated[
        str | None,
        _option("The score to lead with, such as f1_50, f1 or overlap_f1.", metavar="NAME"),
    ] = None,
    tuning: Annotated[int, _option("Settings that each learned method tries on validation.")] = 2,
    changes: Annotated[
        list[str] | None, _option("Hold a setting fixed.", "--set", metavar="METHOD.NAME=VALUE")
    ] = None,
    out: Annotated[
        list[Path] | None, _option("Write the tables (.csv, .md, .tex) or the figure (.html).")
    ] = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Compare methods on the same splits. Run it again to resume.

    It exits with 1 if a fit failed, or a recording was skipped.
    """
    from supfl_core.compare.tables import MEANINGS
    from supfl_core.system.outputs import check_outputs, files_of

    if score is not None and score not in MEANINGS:
        raise InputError(f"There is no score {score!r}. Choose from {', '.join(MEANINGS)}.")
    for file in out or ():
        if file.suffix.lower() not in _SUFFIXES:
            raise InputError(f"--out takes a file ending in {', '.join(_SUFFIXES)}, not {file}.")
    tasks = [task for path in paths for task in _open(path, options)]
    inputs = files_of(video for task in tasks for video in task.videos)
    check_outputs([file.expanduser() for file in out or ()], force=force, read_from=inputs)
    tasks = [batch.readable(task, task.annotated) for task in tasks]
    listed = _listed(seeds, int, "--seeds")
    experiment = sf.Experiment(
        tasks,
        seeds=listed[0] if listed != [0] and "," not in seeds else listed,
        split=None if split is None else _listed(split, int, "--split"),
        folds=folds,
        fractions=None if fractions is None else _listed(fractions, float, "--fractions"),
        hold_out=hold_out,
        loose_marks=loose_marks,
        tuning=tuning,
        settings=_settings(changes or ()),
        workers=workers,
        scheduler=scheduler,
    )
    names = None if methods is None else _listed(methods, str.strip, "--methods")
    results = experiment.run(experiment.plan(study, names))
    for opened, prepared in zip(tasks, experiment.tasks, strict=True):
        batch.say_notes(prepared, since=opened)
    _show(results, results.main_score(score), as_json)
    for file in out or ():
        say(f"Wrote {_write(results, file, score, force)}")
    if results.failures:
        raise typer.Exit(1)


def _open(path: str, options: TaskOptions) -> list["sf.Task"]:
    from supfl_core.datasets.folder.recordings import each_activity

    if path == "separable" and not Path(path).exists():
        return [sf.separable_task()]
    return each_activity(lambda name: replace(options, activity=name).open(path), options.activity)


def _listed(text: str, read: Callable[[str], T], flag: str) -> list[T]:
    try:
        values = [read(part) for part in text.replace("/", ",").split(",") if part.strip()]
    except ValueError:
        values = []
    if not values:
        raise InputError(f"Cannot read {flag} {text!r}. See `supfl benchmark --help`.")
    return values


def _settings(changes: Sequence[str]) -> dict[str, dict[str, Any]]:
    settings: dict[str, dict[str, Any]] = {}
    for change in changes:
        method, _, assignment = change.partition(".")
        if "=" not in assignment:
            raise InputError(f"Write --set as in supfl-net.epochs=20, not {change!r}.")
        settings.setdefault(method, {}).update(parse_settings([assignment]))
    return settings


def _show(results: "sf.Results", score: str, as_json: bool) -> None:
    from supfl_core.compare.results import finding

    if as_json:
        document = results.as_json()
        batch.print_result(document)
        for failure in document["failures"]:
            say(failure, style="red")
        return
    *tables, _ = results.tables(score)
    for table in tables:
        print_table(table.title, table.header, table.rows)
    for note in filter(None, (finding(results, score), *tables[0].notes)):
        typer.echo(note)
    say("--score leads with another score, and --out and --json have them all.", style="dim")
    say(f"The run's settings, fingerprints and versions are in {results.path}", style="dim")


def _write(results: "sf.Results", file: Path, score: str | None, force: bool) -> Path:
    if file.suffix.lower() != ".html":
        return results.export(file, score, force=force)
    from supfl_core.system.outputs import write_output

    page = sf.plots.study_figure(results, score).to_html()
    return write_output(file.expanduser(), page, force=force)

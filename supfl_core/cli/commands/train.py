"""`supfl train`: fit a method to a task, and save the model."""

from pathlib import Path
from typing import Annotated

import typer

import supfl_core as sf
from supfl_core.base.errors import InputError
from supfl_core.base.text import counted
from supfl_core.cli import batch
from supfl_core.cli.batch import TaskArgument, TaskOptions
from supfl_core.cli.console import ForceFlag, JsonFlag, parse_settings, print_table, say
from supfl_core.system.progress_bar import progress_bar


def command(
    path: TaskArgument,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    options: TaskOptions,
    method: Annotated[str | None, typer.Option(help="By default supfl-time.")] = None,
    split: Annotated[
        int | None, typer.Option(help="Train on this split, and score its test videos.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same model.")] = 0,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Change a setting, as in epochs=20."),
    ] = None,
    steps: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="Find N steps without marks. With 0, it chooses N."),
    ] = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Learn from a task's steps or marks, or with --steps, from the recordings alone.

    It trains on the task's train split, or if it has none, on every annotated video. Then it says
    how much the model will name right in new recordings, and what to do next.
    """
    from supfl_core.learning.validation import scores_on
    from supfl_core.methods.registry import DEFAULT_METHOD
    from supfl_core.procedure.naming import score_method
    from supfl_core.project.training import training_plan, why_no_verdict, worth_marking
    from supfl_core.scores.picks import SCORE_TITLES, benchmark_k
    from supfl_core.scores.segmentation import NAMING_NOTES, STEP_SCORE_TITLES
    from supfl_core.system.outputs import check_outputs, files_of

    if steps is not None and (method or settings):
        raise InputError("--steps has a method of its own, so leave out --method and --set.")
    model = sf.make_method(method or DEFAULT_METHOD, seed, **parse_settings(settings or []))
    task = options.open(path)
    check_outputs([out], force=force, read_from=files_of(task.videos))
    if steps is not None:
        _discover(task, steps, split, out, force, as_json)
        return
    if not task.annotated:
        say("With no marks, --steps N finds N steps that the recordings share, and 0 chooses N.")
    task = batch.with_features(task, [v for v in task.videos if v.annotated or v.marks or v.idle])
    plan = training_plan(task, split=split)
    plan.fit(model)
    model.save(out, force=force)
    say(f"Saved {model.name}, fitted on {len(model.trained_on)} videos, to {out}")

    verdict = model.verdict
    to_mark = worth_marking(model, task, [video.name for video in plan.test]) if verdict else None
    if verdict is None:
        say(why_no_verdict(model))
    elif not as_json:
        typer.echo(f"\n{verdict.text(to_mark)}\n")

    k = benchmark_k(plan.train + plan.validation)
    rivals = [sf.make_method(name) for name in ("ufl", "chapters") if name != model.name]
    methods = [model] if as_json else [model, *rivals]
    at_k = {each.name: scores_on(plan.test, each.summarize, k) for each in methods}
    judged = [video for video in plan.test if video.steps]
    free = {each.name: score_method(each, judged) for each in methods if judged}
    if as_json:
        result = {"model": str(out), "method": model.name, "trained_on": model.trained_on}
        test = at_k[model.name] | (free[model.name].as_dict() if free else {})
        said = verdict and verdict.as_dict() | {"next_to_mark": to_mark}
        batch.print_result(result | {"verdict": said, "lam": model.lam, "k": k, "test": test})
        return
    if free:
        scores = {name: found.as_dict() for name, found in free.items()}
        _print_scores(f"On {len(judged)} test videos, with no k given", scores, STEP_SCORE_TITLES)
        for naming, note in NAMING_NOTES.items():
            if note and (names := [name for name in free if free[name].naming == naming]):
                typer.echo(f"{', '.join(names)}: {note}\n")
    if at_k[model.name]:
        _print_scores(f"On {len(plan.test)} test videos, at k = {k}", at_k, SCORE_TITLES)


def _discover(
    task: "sf.Task", count: int, split: int | None, out: Path, force: bool, as_json: bool
) -> None:
    tested = {v.name for v in task.split(split)[2]} if task.splits or split is not None else set()
    task = batch.with_features(task, [video for video in task.videos if video.name not in tested])
    videos = [video for video in task.videos if video.name not in tested]
    model = sf.discover_steps(
        videos, count or None, order=task.order, progress=progress_bar("Finding steps")
    )
    model.save(out, force=force)
    found, suggested = counted(len(model.steps), "step"), sf.suggest_steps(videos)
    say(f"Saved {found}, found in {counted(len(videos), 'video')}, to {out}")
    say(f"By a rule of thumb, these recordings have about {counted(suggested, 'step')}.")
    if model.proposed:
        say("The names are a proposal: they were given out by the order in order.txt. Check them.")
    elif task.order:
        say(f"order.txt has {counted(len(task.order), 'name')}, so the steps are only numbered.")
    if as_json:
        result = {"model": str(out), "method": model.name, "trained_on": model.trained_on}
        named = {"steps": model.steps, "proposed": model.proposed, "suggested_steps": suggested}
        scored: dict[str, object] = {"verdict": None, "lam": model.lam, "k": model.k, "test": {}}
        batch.print_result(result | scored | named)
    else:
        print_table("In their usual order", ["Step"], [[name] for name in model.steps])


def _print_scores(title: str, scores: dict[str, dict[str, float]], titles: dict[str, str]) -> None:
    rows = [[name, *(f"{100 * v:.1f}" for v in row.values())] for name, row in scores.items()]
    header = ["Method", *(titles[name] for name in next(iter(scores.values())))]
    print_table(f"{title} (%)", header, rows)

"""`supfl train`: fit a method to a task, and save the model."""

from pathlib import Path
from typing import Annotated

import typer

from supfl_core.base.errors import InputError
from supfl_core.cli.console import ForceFlag, JsonFlag, print_json, print_table, say
from supfl_core.cli.loading import TaskArgument, TaskOptions, with_task_options


@with_task_options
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
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Learn from a task's steps or marks.

    It trains on the task's train split, or if it has none, on every annotated video.
    """
    from supfl_core.base.outputs import check_outputs
    from supfl_core.cli.work import fit, parse_settings, prepare_with_bar
    from supfl_core.methods.model_file import is_model
    from supfl_core.methods.protocol import scores_on
    from supfl_core.methods.registry import DEFAULT_METHOD, make_method
    from supfl_core.scores.tally import SCORE_TITLES, benchmark_k
    from supfl_core.workflow.training_plan import training_plan

    if out.is_dir():
        raise InputError(f"--out names the folder {out}. Name a file, as in {out / 'model.supfl'}.")
    check_outputs([out], is_model, (), force)  # No task is read from a model file.
    model = make_method(method or DEFAULT_METHOD, seed, **parse_settings(settings or []))
    task = options.open(path)
    plan = training_plan(prepare_with_bar(task, task.annotated), split=split)
    fit(model, plan)
    model.save(out, force=force)
    say(f"Saved {model.name}, fitted on {len(model.trained_on)} videos, to {out}")

    k = benchmark_k(plan.train + plan.validation)
    rivals = [make_method(name) for name in ("ufl", "chapters") if name != model.name]
    scores = {each.name: scores_on(plan.test, each, k) for each in (model, *rivals)}
    if as_json:
        result = {"model": str(out), "method": model.name, "trained_on": model.trained_on}
        print_json(result | {"lam": model.lam, "k": k, "test": scores[model.name]})
    elif scores[model.name]:
        rows = [[name, *(f"{100 * v:.1f}" for v in row.values())] for name, row in scores.items()]
        header = ["Method", *(SCORE_TITLES[name] for name in scores[model.name])]
        print_table(f"On {len(plan.test)} test videos, at k = {k} (%)", header, rows)

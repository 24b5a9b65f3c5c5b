"""`supfl summarize`: find the steps of a task's videos, or of one."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from supfl_core.base.errors import InputError
from supfl_core.cli.console import ForceFlag, JsonFlag, print_json, print_table, say
from supfl_core.cli.loading import TaskArgument, TaskOptions, with_task_options

if TYPE_CHECKING:
    from supfl_core.project.summaries import VideoResult


@with_task_options
def command(
    path: TaskArgument,
    options: TaskOptions,
    model: Annotated[
        Path | None, typer.Option(help="A model file, or embeddings from elsewhere.")
    ] = None,
    method: Annotated[
        str | None, typer.Option(help="A method by name. With neither: chapters.")
    ] = None,
    k: Annotated[int | None, typer.Option("--k", "-k", help="Exactly this many picks.")] = None,
    lam: Annotated[float | None, typer.Option(help="The price λ of a pick.")] = None,
    min_length: Annotated[
        float, typer.Option(metavar="SECONDS", help="No step or chapter is shorter than this.")
    ] = 0,
    names: Annotated[
        list[str] | None, typer.Option("--video", help="Only this video; may be repeated.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            help="Export the steps to .csv, .json, .vtt, .html or .reel.mp4, or the embeddings to "
            ".npz. In .txt and .mp4 the steps are stretched to chapters, which cover the video."
        ),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(help="The format, if --out is a folder. Also steps, frames or lerobot."),
    ] = None,
    seed: Annotated[int, typer.Option(help="For a method that draws or trains.")] = 0,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Find the steps of a task's videos, or of one video."""
    from supfl_core import export
    from supfl_core.cli.work import fit, model_files, open_with_model, prepare_with_bar
    from supfl_core.export.formats import COVERS_VIDEO
    from supfl_core.methods.registry import make_method
    from supfl_core.project.summaries import export_items, result_for
    from supfl_core.project.training_plan import training_plan
    from supfl_core.system.progress_bar import counting

    if model and method:
        raise InputError("Give --model or --method, not both.")
    if k is not None and lam is not None:
        raise InputError("Give --k or --lam, not both.")
    kind = export.format_of(out, format) if out else None
    named = make_method(method, seed) if method else None
    project, chosen = open_with_model(path, options, model, named)
    task = project.task
    wanted = [task.video(name) for name in dict.fromkeys(names)] if names else task.videos
    if out:
        export.plan_export(
            wanted, out, format=format, title=task.name, force=force, read_from=model_files(model)
        )
    if chosen.learns and method:
        say(f"{method} has to learn first. To keep a model, use supfl train.")
        task = prepare_with_bar(task, task.annotated)
        fit(chosen, task, training_plan(task))
    task = prepare_with_bar(task, [task.video(name) for name in names] if names else task.videos)
    videos = [video for video in task.videos if not names or video.name in names]

    results = [
        result_for(project, video, chosen, k=k, lam=lam, min_length=min_length)
        for video in counting(videos, "Summarizing")
    ]
    if fixed := [each.video.name for each in results if each.corrected]:
        say(f"Using the corrections that were made in the app for {', '.join(fixed)}.")

    items = export_items(results, chosen, embeddings=bool(kind and kind.needs_embedding))
    if out:
        with warnings.catch_warnings(action="ignore", category=export.ExportWarning):
            files = export.export(items, out, format=format, force=force, **export.about(task))
        say(f"Wrote {files[0]}" + (f" and {len(files) - 1} more" if files[1:] else ""))
        if export.format_of(out, format).covers_video and any(r.final.idle for r in results):
            say(COVERS_VIDEO)
    for caution in export.cautions(items, kind):
        say(f"Warning: {caution}", style="yellow")
    if as_json:
        print_json(export.as_json(items))
    elif not out:
        for each in results:
            _print_steps(each)


def _print_steps(result: "VideoResult") -> None:
    from supfl_core.base.text import timestamp
    from supfl_core.scores.picks import SCORE_TITLES

    video = result.video
    scores = [f"{SCORE_TITLES[n]} {100 * v:.1f}%" for n, v in result.scores.items() if "f1" in n]
    remarks = ["trained on"] * result.trained_on + ["unfamiliar"] * (not result.final.familiar)
    steps = result.final.steps
    rows = [(start, end, "(idle)", "", "") for start, end in result.final.idle]
    for step in steps:
        sure = "" if step.confidence is None else f"{step.confidence:.0%}"
        sure = "a person's" if step.source == "person" else sure
        pick = timestamp(video.centres[step.representative])
        rows.append((step.start, step.end, step.name, pick, sure))
    header = ("Step", "Start", "End", "Pick", "Confidence")
    width = len(header) - (not any(sure for *_, sure in rows))
    lines = [(name, timestamp(a), timestamp(b), *rest) for a, b, name, *rest in sorted(rows)]
    title = " · ".join([video.name, *scores, *remarks])
    print_table(title, header[:width], [line[:width] for line in lines])

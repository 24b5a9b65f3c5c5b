"""`supfl summarize`: find the steps of a task's videos, or of one."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import supfl_core as sf
from supfl_core.base.errors import InputError
from supfl_core.base.text import counted, timestamp
from supfl_core.cli import batch
from supfl_core.cli.batch import TaskArgument, TaskOptions
from supfl_core.cli.console import ForceFlag, JsonFlag, print_table, say
from supfl_core.system.progress_bar import progress_bar

if TYPE_CHECKING:
    from supfl_core.export.files import Destination
    from supfl_core.export.item import Item
    from supfl_core.project.project import VideoResult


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
        str | None,
        typer.Option(
            metavar="PATH",
            help="Export the steps to .csv, .json, .vtt, .html or .reel.mp4, or the embeddings to "
            ".npz. In .txt and .mp4 the steps are stretched to chapters, which cover the video.",
        ),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            help="The format, if --out is a folder. Also steps, frames, probabilities, clips, "
            "lerobot, and lerobot-0.5 for a v3 data set that LeRobot 0.4 or 0.5 is to read."
        ),
    ] = None,
    step: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Export every instance of it, as clips or as one reel."),
    ] = None,
    new: Annotated[
        bool, typer.Option("--new", help="Leave out the videos that --out has already.")
    ] = False,
    seed: Annotated[int, typer.Option(help="For a method that draws or trains.")] = 0,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Find the steps of a task's videos, or of one video. Exits with 1 if it had to skip one."""
    from supfl_core import export
    from supfl_core.export.files import Destination
    from supfl_core.export.writers import probabilities_of
    from supfl_core.project.project import result_for
    from supfl_core.project.training import training_plan

    if model and method:
        raise InputError("Give --model or --method, not both.")
    if k is not None and lam is not None:
        raise InputError("Give --k or --lam, not both.")
    if not out and (new or step or format):
        raise InputError("--format, --step and --new need --out, with a file or a folder.")
    kind = export.format_of(out, format, step) if out else None
    named = sf.make_method(method, seed) if method else None
    project, chosen = options.open_with_model(path, model, named)
    if kind and kind.needs_probabilities:
        probabilities_of(chosen)
    task = project.task
    videos = [task.video(name) for name in dict.fromkeys(names)] if names else task.videos
    if names:
        batch.skipped.clear()  # The others were not asked for.
    done: set[str] = set()
    if out:
        inputs, several = batch.model_files(model), bool(batch.skipped)
        target = Destination(videos, out, format, step, task.name, force, inputs, several, new)
        target.checked()
        done = target.done
    wanted = {video.name for video in videos} - done
    if done:
        say(f"Leaving out {counted(len(done), 'video')} that {out} has already.")
    if chosen.learns and method and wanted:
        say(f"{method} has to learn first. To keep a model, use supfl train.")
        task = batch.with_features(task, task.annotated)
        training_plan(task).fit(chosen)
    task = batch.extracted(task, [video for video in task.videos if video.name in wanted])

    sound = {video.name for video in task.videos} & wanted
    results = batch.each(
        [video for video in videos if video.name in sound],
        "Summarizing",
        lambda video: result_for(project, video, chosen, k=k, lam=lam, min_length=min_length),
    )
    if not results and not done:
        raise batch.nothing_left()
    if fixed := [each.video.name for each in results if each.corrected]:
        say(f"Using the marks of {', '.join(fixed)}.")
        if k or lam is not None or min_length:
            say("--k, --lam and --min-length do not hold for a video that has marks.")

    items = [export.Item(each.video, each.final, method=chosen) for each in results]
    if out and items:
        # The model's other steps get their colours after the task's, as in the app.
        _write(target, items, export.about(task) | {"steps": [*task.steps, *chosen.step_names]})
    for caution in export.cautions(items, kind):
        say(f"Warning: {caution}", style="yellow")
    if as_json:
        batch.print_result(export.as_json(items))
    elif not out:
        for each in results:
            _print_steps(each)


def _write(target: "Destination", items: list["Item"], about: dict[str, Any]) -> None:
    from supfl_core.export.formats import COVERS_VIDEO, FORMATS
    from supfl_core.export.item import Contents
    from supfl_core.export.lerobot import is_v3

    contents = Contents(items, **about, progress=progress_bar("Exporting"))
    if files := target.write(contents, batch.skip):
        say(f"Wrote {files[0]}" + (f" and {len(files) - 1} more" if files[1:] else ""))
    if target.kind.covers_video and any(item.summary.idle for item in items):
        say(COVERS_VIDEO)
    if target.kind is FORMATS["lerobot"] and is_v3(files[0]):
        say("This copy is for LeRobot 0.6 or later. For 0.4 or 0.5, use --format lerobot-0.5.")


def _print_steps(result: "VideoResult") -> None:
    from supfl_core.base.summary import confidence_percent
    from supfl_core.scores.picks import SCORE_TITLES

    video = result.video
    scores = [f"{SCORE_TITLES[n]} {100 * v:.1f}%" for n, v in result.scores.items() if "f1" in n]
    remarks = ["trained on"] * result.trained_on + ["unfamiliar"] * (not result.final.familiar)
    steps = result.final.steps
    rows = [(start, end, "(idle)", "", "") for start, end in result.final.idle]
    for step in steps:
        sure = "" if step.confidence is None else f"{confidence_percent(step.confidence)}%"
        sure = "a person's" if step.source == "person" else sure
        pick = timestamp(video.centres[step.representative])
        rows.append((step.start, step.end, step.name, pick, sure))
    header = ("Step", "Start", "End", "Pick", "Confidence")
    width = len(header) - (not any(sure for *_, sure in rows))
    lines = [(name, timestamp(a), timestamp(b), *rest) for a, b, name, *rest in sorted(rows)]
    title = " · ".join([video.name, *scores, *remarks])
    print_table(title, header[:width], [line[:width] for line in lines])

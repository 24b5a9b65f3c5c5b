"""supfl info: say what was read."""

from typing import Any

import typer

import supfl_core as sf
from supfl_core.base.text import counted, timestamp
from supfl_core.cli import batch
from supfl_core.cli.batch import TaskArgument, TaskOptions
from supfl_core.cli.console import JsonFlag, print_table


def command(path: TaskArgument, options: TaskOptions, as_json: JsonFlag = False) -> None:
    """Say what was read: videos, steps, splits, and every decision made on the way."""
    from supfl_core.datasets import check_features

    task = options.open(path, whole_notes=True)
    try:
        feature_size = check_features(task)
    except sf.InputError:
        task = batch.readable(task, task.videos)
        feature_size = check_features(task)
    if as_json:
        batch.print_result(_described(task, feature_size))
    else:
        _print(task, feature_size)


def _described(task: "sf.Task", feature_size: int | None) -> dict[str, Any]:
    used = task.spec.signals
    return {
        "name": task.name,
        "steps": list(task.steps),
        "order": list(task.order),
        "order_fixed": bool(task.videos[0].order),
        "videos": [_described_video(video) for video in task.videos],
        "splits": {number: vars(split) for number, split in task.splits.items()},
        "features": {**vars(task.spec), "size": feature_size},
        "signals": {
            name: {"kind": s.kind, "fps": s.fps, "channels": s.channels, "used": name in used}
            for name, s in task.videos[0].raw_signals.items()
        },
        "notes": list(task.notes),
        "credit": task.credit,
    }


def _described_video(video: "sf.Video") -> dict[str, Any]:
    return {
        "name": video.name,
        "n_segments": video.n_segments,
        "duration": video.duration,
        "steps": [vars(step) for step in video.steps or ()],
        "marks": [vars(mark) for mark in video.marks],
        "users": list(video.user_marks),
    }


def _print(task: "sf.Task", feature_size: int | None) -> None:
    from supfl_core.signals.sources import origin_of

    rows = [
        (v.name, timestamp(v.duration), v.n_segments, len(v.steps or ()) or "", len(v.marks) or "")
        for v in task.videos
    ]
    title = f"{task.name}: {counted(len(task.videos), 'video')}, {len(task.annotated)} annotated"
    print_table(title, ("Video", "Length", "Segments", "Steps", "Marks"), rows)
    spec = task.spec
    made = [origin_of(task.videos[0]), *([f"{feature_size} dimensions"] if feature_size else [])]
    typer.echo(f"Steps:    {', '.join(task.steps) or 'none'}")
    if task.order:
        kind = "fixed" if task.videos[0].order else "usual"
        typer.echo(f"Order:    {', '.join(task.order)} ({kind})")
    typer.echo(f"Features: from {', '.join(made)}, {spec.fps:g} frames a second")
    for name, signal in task.videos[0].raw_signals.items():
        size = f" {counted(len(signal.channels), 'channel')}," if signal.channels else ""
        use = "" if name in spec.signals else ", not in use"
        typer.echo(f"Signal:   {name}: {signal.kind},{size} {signal.fps:g} a second{use}")
    typer.echo(f"Segments: {counted(spec.segment_frames, 'frame')}, stride {spec.stride_frames}")
    for number, split in task.splits.items():
        sizes = ", ".join(f"{len(names)} {role}" for role, names in vars(split).items() if names)
        typer.echo(f"Split {number}:  {sizes}")

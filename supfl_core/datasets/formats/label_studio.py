"""Label Studio's timeline labels: the JSON, JSON-MIN and CSV exports, and a webhook's payload."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from supfl_core.base.annotations import Step
from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.parsing.text import expecting_layout, parse_json
from supfl_core.video import VIDEO_SUFFIXES

_FRAME_RATE = re.compile(r"""framerate\s*=\s*["']([^"']+)""", re.I)
_RATE_KEYS = ("fps", "framerate", "frame_rate", "video_fps")
_DEFAULT_RATE = 24  # Whatever the video's own rate is.


def _recognises(source: Source) -> bool:
    if '"timelinelabels"' in source.text:
        return True
    if source.path.suffix.lower() == ".json" and source.head:
        parse_json(source.text, source.path)  # A damaged export must not pass for another file.
        return '"original_length"' in source.text and '"labels"' in source.text
    return False


def _read(source: Source) -> Iterator[Annotation]:
    for number, task in enumerate(_tasks(source), start=1):
        with expecting_layout(source.path, f"task {number}", "Label Studio"):
            yield from _annotations(source, f"task {number}", task)


def _tasks(source: Source) -> list[Any]:
    """A row of the CSV export is a task of JSON-MIN, with JSON in the cells that hold lists."""
    if '""timelinelabels""' not in source.text:
        document = parse_json(source.text, source.path)
        return document if isinstance(document, list) else [document]
    header, *rows = source.rows
    return [
        {
            title: parse_json(cell, source.path) if "timelinelabels" in cell else cell
            for title, cell in zip(header.cells, row.cells, strict=False)
        }
        for row in rows
    ]


def _annotations(source: Source, where: str, task: dict[str, Any]) -> Iterator[Annotation]:
    inner = task["task"] if isinstance(task.get("task"), dict) else task
    data = inner.get("data", inner)
    video = _video(data)
    by_user = {}
    for annotation in _submitted(task):
        user = annotation.get("completed_by") or ""
        user = str(user.get("email") or user["id"] if isinstance(user, dict) else user)
        if user in by_user:
            source.notes.add("Of one person's annotations of a video, the last was used", video)
        by_user[user] = annotation
    if task.get("predictions") and not by_user:
        source.notes.add("Predictions that nobody accepted were not read", video)
    for user, annotation in by_user.items():
        steps: list[Step] = []
        for value in (result.get("value", {}) for result in annotation["result"]):
            if "timelinelabels" in value:
                rate = _rate(source, where, task, data)
                for span in value["ranges"]:
                    steps += _steps(source, where, value["timelinelabels"], span, rate)
            elif {"start", "end", "labels"} <= value.keys() and "text" not in value:
                steps += _steps(source, where, value["labels"], value)  # Drawn on the sound track.
            else:
                source.note("Results other than timeline labels were not read")
        yield Annotation(video, tuple(steps), user=user)


def _submitted(task: dict[str, Any]) -> list[dict[str, Any]]:
    """The task's annotations, in the shape of the full export."""
    if "annotation" in task:
        return [task["annotation"]]
    if "data" in task or "annotations" in task:
        return [one for one in task.get("annotations", []) if not one.get("was_cancelled")]
    lists = (value for value in task.values() if isinstance(value, list))
    results = [{"value": one} for listed in lists for one in listed if isinstance(one, dict)]
    return [{"result": results, "completed_by": task.get("annotator")}] if results else []


def _steps(source: Source, where: str, names: Any, span: Any, fps: float = 0) -> Iterator[Step]:
    for name in names if isinstance(names, list) and names else [names or ""]:
        yield source.step(where, str(name), str(span["start"]), str(span["end"]), fps)


def _video(data: dict[str, Any]) -> str:
    """The path in the address of the task's video."""
    paths = {}
    for key, value in data.items():
        if isinstance(value, str):
            address = urlsplit(value)
            paths[key] = parse_qs(address.query).get("d", [unquote(address.path)])[0]
    videos = [path for path in paths.values() if path.lower().endswith(VIDEO_SUFFIXES)]
    return paths.get("video") or next(iter(videos), "")


def _rate(source: Source, where: str, task: dict[str, Any], data: dict[str, Any]) -> float:
    if source.settings.label_fps:
        return source.settings.label_fps
    project = task.get("project")
    config = project.get("label_config", "") if isinstance(project, dict) else ""
    values = [value for key, value in data.items() if key.lower() in _RATE_KEYS and value]
    if stated := _FRAME_RATE.search(config):
        values = [data[stated[1][1:]] if stated[1].startswith("$") else stated[1]]
    rate = source.time(where, str(values[0])) if values and (stated or not config) else 0
    if rate > 1e-6:
        whose = "the project's rate" if stated else "the rate in the task's data"
    else:
        rate, whose = _DEFAULT_RATE, "its default, whatever the video's rate"
    decision = f"Label Studio's frames were read at {rate:g} a second, {whose}"
    source.note(f"{decision} (`label_fps` sets another)")
    return rate


FORMAT = Format("Label Studio", _recognises, _read, names_videos=True)

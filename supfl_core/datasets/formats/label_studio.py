"""Label Studio's timeline labels: the JSON and JSON-MIN exports, and a webhook's payload."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from supfl_core.base.annotations import Step
from supfl_core.base.errors import SupFLError
from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.parsing.trees import parse_json
from supfl_core.video import VIDEO_SUFFIXES

_FRAME_RATE = re.compile(r"""framerate\s*=\s*["']([^"']+)""", re.I)


def _recognises(source: Source) -> bool:
    if '"timelinelabels"' in source.text:
        return True
    if source.path.suffix.lower() == ".json" and source.head:
        parse_json(source.text, source.path)  # A damaged export must not pass for another file.
    return False


def _read(source: Source) -> Iterator[Annotation]:
    document = parse_json(source.text, source.path)
    for number, task in enumerate(document if isinstance(document, list) else [document], 1):
        where = f"task {number}"
        try:
            yield from _annotations(source, where, task)
        except SupFLError:
            raise
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            cause = f"it is not as Label Studio writes it ({error!r}); export it again as JSON"
            raise source.error(where, cause) from error


def _annotations(source: Source, where: str, task: dict[str, Any]) -> Iterator[Annotation]:
    inner = task["task"] if isinstance(task.get("task"), dict) else task
    data = inner.get("data", inner)
    video, rate = _video(data), _rate(source, where, task, data)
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
        values = [result.get("value", {}) for result in annotation["result"]]
        if any("timelinelabels" not in value for value in values):
            source.notes.add("Results other than timeline labels were not read", source.path.name)
        steps = tuple(step for value in values for step in _steps(source, where, value, rate or 1))
        yield Annotation(video, steps, user=user, in_frames=rate is None)


def _submitted(task: dict[str, Any]) -> list[dict[str, Any]]:
    """The task's annotations, in the shape of the full export."""
    if "annotation" in task:
        return [task["annotation"]]
    if "data" in task or "annotations" in task:
        return [one for one in task.get("annotations", []) if not one.get("was_cancelled")]
    lists = (value for value in task.values() if isinstance(value, list))
    results = [{"value": one} for listed in lists for one in listed if isinstance(one, dict)]
    return [{"result": results, "completed_by": task.get("annotator")}] if results else []


def _steps(source: Source, where: str, value: dict[str, Any], rate: float) -> Iterator[Step]:
    """Frames count from 1, and both ends are included."""
    for span in value["ranges"] if "timelinelabels" in value else ():
        first, last = (source.time(where, str(span[key])) for key in ("start", "end"))
        names = value["timelinelabels"]
        for name in names if isinstance(names, list) and names else [names or ""]:
            frames = source.step(where, str(name), first, last)
            yield Step(frames.name, max(first - 1, 0) / rate, last / rate)


def _video(data: dict[str, Any]) -> str:
    """The path in the address of the task's video."""
    paths = {}
    for key, value in data.items():
        if isinstance(value, str):
            address = urlsplit(value)
            paths[key] = parse_qs(address.query).get("d", [unquote(address.path)])[0]
    videos = [path for path in paths.values() if path.lower().endswith(VIDEO_SUFFIXES)]
    return paths.get("video") or next(iter(videos), "")


def _rate(source: Source, where: str, task: dict[str, Any], data: dict[str, Any]) -> float | None:
    if source.settings.label_fps:
        return source.settings.label_fps
    project = task.get("project")
    config = project.get("label_config", "") if isinstance(project, dict) else ""
    stated = _FRAME_RATE.search(config)
    if stated is None:
        return None
    value = data[stated[1][1:]] if stated[1].startswith("$") else stated[1]
    rate = source.time(where, str(value))
    return rate if rate > 1e-6 else None


FORMAT = Format("Label Studio", _recognises, _read, names_videos=True)

"""The files of annotation tools.

- ELAN: .eaf files, in which the annotations of one tier are the steps.
- Label Studio: timeline labels in the JSON, JSON-MIN and CSV exports, and in a webhook's payload.
- BORIS: the tabular and aggregated exports, whose times run on across an observation's media.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit
from xml.etree.ElementTree import Element

import numpy as np

from supfl_core.base.annotations import Mark, Step
from supfl_core.base.errors import AmbiguousError
from supfl_core.base.limits import MAX_NESTING
from supfl_core.base.notes import listed
from supfl_core.datasets.formats.roles import AnnotationTable
from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.formats.table import read_rows
from supfl_core.datasets.parsing.tables import HEAD_ROWS, TableRow
from supfl_core.datasets.parsing.text import expecting_layout, folded, parse_json, parse_xml
from supfl_core.video import VIDEO_SUFFIXES

# Where Label Studio states its frame rate, and its default.
_FRAME_RATE = re.compile(r"""framerate\s*=\s*["']([^"']+)""", re.I)
_RATE_KEYS = ("fps", "framerate", "frame_rate", "video_fps")
_LABEL_STUDIO_RATE = 24  # Whatever the video's own rate is.

# Each role's titles in BORIS, those of version 8 first.
_BORIS_TITLES = {
    "video": ("Source", "Media file path", "Media file"),
    "start": ("Start (s)", "Time"),
    "end": ("Stop (s)",),
    "step": ("Behavior",),
    "status": ("Status", "Behavior type"),
}


def _is_elan(source: Source) -> bool:
    return source.head.startswith("<") and "ANNOTATION_DOCUMENT" in source.text


def _read_elan(source: Source) -> Iterator[Annotation]:
    root = parse_xml(source.text, source.path)
    tier = _chosen_tier(source, root)
    if tier is None:
        return
    slots = _time_slots(source, root)
    by_id = {one.get("ANNOTATION_ID"): one for one in root.iterfind("TIER/ANNOTATION/*")}
    by_span = defaultdict(list)
    for one in tier.iterfind("ANNOTATION/*"):
        by_span[_aligned_ancestor(source, one, by_id)].append(one)
    steps = []
    for aligned, parts in by_span.items():
        where = f"annotation {aligned.get('ANNOTATION_ID')}"
        start, end = (slots.get(aligned.get(f"TIME_SLOT_REF{i}", "")) for i in (1, 2))
        if start is None or end is None:
            raise source.error(where, "it refers to a time slot that is not there; save it again")
        if len(parts) > 1:
            source.note("Subdivisions with no times share their parent evenly")
        edges = pairwise(np.linspace(start, end, len(parts) + 1).tolist())
        for part, span in zip(parts, edges, strict=True):
            steps.append(source.step(where, part.findtext("ANNOTATION_VALUE") or "", *span))
    for video, origin in _origins(source, root).items():
        if origin:
            decision = "The media's offset was added to the times"
            source.notes.add(decision, f"{origin:g} s in {source.path.name}")
        shifted = (Step(step.name, step.start + origin, step.end + origin) for step in steps)
        yield Annotation(video, tuple(shifted))


def _origins(source: Source, root: Element) -> dict[str, float]:
    """The videos that the file is about, each with its own time at the annotations' time 0."""
    media = {
        unquote(one.get("MEDIA_URL") or one.get("RELATIVE_MEDIA_URL", "")): source.time(
            "TIME_ORIGIN", one.get("TIME_ORIGIN", "0"), unit=1e-3
        )
        for one in root.iterfind("HEADER/MEDIA_DESCRIPTOR")
    }
    videos = {url: at for url, at in media.items() if url.lower().endswith(VIDEO_SUFFIXES)} or media
    own = source.find_video("")
    if videos and (own is None or any(source.find_video(url) is own for url in videos)):
        return videos
    # The file is named after a video that was renamed since.
    if len(set(videos.values())) > 1:
        cause = f"{listed(videos)} start at different times, and none has this file's name"
        raise source.error("its media", f"{cause}; link the video again in ELAN")
    return {"": next(iter(videos.values()), 0.0)}


def _chosen_tier(source: Source, root: Element) -> Element | None:
    every = {tier.get("TIER_ID", ""): tier for tier in root.iterfind("TIER")}
    filled = [name for name, tier in every.items() if tier.find("ANNOTATION") is not None]
    wanted = source.settings.tier
    if wanted is not None:
        alike = [name for name in every if folded(name) == folded(wanted)]
        if wanted in every or len(alike) == 1:
            return every[wanted if wanted in every else alike[0]]
    elif len(filled) <= 1:
        return every[filled[0]] if filled else None
    problem = "has several tiers" if wanted is None else f"has no tier {wanted!r}, only"
    raise AmbiguousError(
        f"{source.path} {problem}: {listed(map(repr, filled))}. Set `tier` to the one with the "
        "steps.",
        "tier",
        filled,
    )


def _time_slots(source: Source, root: Element) -> dict[str, float]:
    """Seconds by slot. Slots are listed in order, so one with no time lies between its peers."""
    slots = root.findall("TIME_ORDER/TIME_SLOT")
    known = {
        i: source.time(f"time slot {slot.get('TIME_SLOT_ID')}", value, unit=1e-3)
        for i, slot in enumerate(slots)
        if (value := slot.get("TIME_VALUE")) is not None
    }
    if not known:
        return {}
    if len(known) < len(slots):
        source.note("Time slots with no time were spaced evenly")
    times = np.interp(np.arange(len(slots)), list(known), list(known.values()))
    return {slot.get("TIME_SLOT_ID", ""): float(t) for slot, t in zip(slots, times, strict=True)}


def _aligned_ancestor(source: Source, one: Element, by_id: dict[str | None, Element]) -> Element:
    """An annotation that refers to another has the times of that one."""
    found: Element | None = one
    for _ in range(MAX_NESTING):
        if found is not None and found.tag == "ALIGNABLE_ANNOTATION":
            return found
        found = None if found is None else by_id.get(found.get("ANNOTATION_REF", ""))
    cause = "it refers to no annotation with times; save the file again"
    raise source.error(f"annotation {one.get('ANNOTATION_ID')}", cause)


ELAN = Format("ELAN", _is_elan, _read_elan, names_videos=True)


def _is_label_studio(source: Source) -> bool:
    if '"timelinelabels"' in source.text:
        return True
    if source.path.suffix.lower() == ".json" and source.head:
        parse_json(source.text, source.path)  # A damaged export must not pass for another file.
        return '"original_length"' in source.text and '"labels"' in source.text
    return False


def _read_label_studio(source: Source) -> Iterator[Annotation]:
    for number, task in enumerate(_label_studio_tasks(source), start=1):
        with expecting_layout(source.path, f"task {number}", "Label Studio"):
            yield from _task_annotations(source, f"task {number}", task)


def _label_studio_tasks(source: Source) -> list[Any]:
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


def _task_annotations(source: Source, where: str, task: dict[str, Any]) -> Iterator[Annotation]:
    inner = task["task"] if isinstance(task.get("task"), dict) else task
    data = inner.get("data", inner)
    video = _task_video(data)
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
                rate = _task_rate(source, where, task, data)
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


def _task_video(data: dict[str, Any]) -> str:
    """The path in the address of the task's video."""
    paths = {}
    for key, value in data.items():
        if isinstance(value, str):
            address = urlsplit(value)
            paths[key] = parse_qs(address.query).get("d", [unquote(address.path)])[0]
    videos = [path for path in paths.values() if path.lower().endswith(VIDEO_SUFFIXES)]
    return paths.get("video") or next(iter(videos), "")


def _task_rate(source: Source, where: str, task: dict[str, Any], data: dict[str, Any]) -> float:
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
        rate, whose = _LABEL_STUDIO_RATE, "its default, whatever the video's rate"
    decision = f"Label Studio's frames were read at {rate:g} a second, {whose}"
    source.note(f"{decision} (`label_fps` sets another)")
    return rate


LABEL_STUDIO = Format("Label Studio", _is_label_studio, _read_label_studio, names_videos=True)


def _boris_header(rows: list[TableRow]) -> TableRow | None:
    needed = [_BORIS_TITLES[role] for role in ("video", "start", "step")] + [("Subject",)]
    return next((r for r in rows[:HEAD_ROWS] if all({*r.cells} & {*one} for one in needed)), None)


def _read_boris(source: Source) -> Iterator[Annotation]:
    for rows in source.sheets.values():
        if header := _boris_header(rows):
            observation = [*header.cells, "Observation id"].index("Observation id")
            below = [row for row in rows if row.number > header.number]
            for name in dict.fromkeys(row[observation] for row in below):
                own = [row for row in below if row[observation] == name]
                yield from _observation(source, header, own)


def _observation(source: Source, header: TableRow, rows: list[TableRow]) -> Iterator[Annotation]:
    table = AnnotationTable(source, header, rows)
    by_title = {column.title: column for column in table.columns}
    for role, titles in _BORIS_TITLES.items():
        if title := next((title for title in titles if title in by_title), None):
            table.chosen[role] = by_title[title]
    first, media = dict(zip(header.cells, rows[0].cells, strict=False)), table.chosen.pop("video")
    if len({row[media.index] for row in rows}) > 1:
        cause = "its times run on across several media; export it with BORIS 8 or later"
        raise source.error(header.number, cause)
    # BORIS adds the observation's offset to every time.
    written = first.get("Time offset (s)") or "0"
    offset = source.time(rows[0].number, written.lstrip("-")) * (-1 if "-" in written else 1)
    # As in "player #1:a.mp4;b.mp4|player #2:c.mp4", whose durations are "60;40|100".
    players = [re.sub(r"^player #\d+:", "", one) for one in rows[0][media.index].split("|")]
    durations = [*first.get("Media duration (s)", "").split("|"), *[""] * len(players)]
    for found in read_rows(table):
        for videos, lengths in zip((one.split(";") for one in players), durations, strict=False):
            seconds = [source.time(rows[0].number, one) for one in lengths.split(";")[:-1]]
            if len(seconds) != len(videos) - 1:
                raise source.error(rows[0].number, "the media's durations are missing; add them")
            spans = pairwise(accumulate([offset, *seconds, float("inf")]))
            for video, (start, end) in zip(videos, spans, strict=True):
                steps = tuple(
                    Step(step.name, max(step.start - start, 0), min(step.end, end) - start)
                    for step in found.steps or ()
                    if step.start < end and step.end > start
                )
                marks = (Mark(m.time - start, m.name) for m in found.marks if start <= m.time < end)
                video = "" if video == "NA" else video
                yield Annotation(video, steps or None, tuple(marks), found.marks_at)


def _is_boris(source: Source) -> bool:
    return not source.settings.columns and bool(_boris_header(source.first_rows))


BORIS = Format("BORIS", _is_boris, _read_boris, names_videos=True)

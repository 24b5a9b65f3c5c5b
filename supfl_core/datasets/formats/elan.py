"""ELAN's .eaf files: the annotations of one tier are the steps."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from supfl_core.base.annotations import Step
from supfl_core.base.errors import AmbiguousError
from supfl_core.base.limits import MAX_NESTING
from supfl_core.base.notes import listed
from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.parsing.text import folded, parse_xml
from supfl_core.video import VIDEO_SUFFIXES


def _recognises(source: Source) -> bool:
    return source.head.startswith("<") and "ANNOTATION_DOCUMENT" in source.text


def _read(source: Source) -> Iterator[Annotation]:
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


FORMAT = Format("ELAN", _recognises, _read, names_videos=True)

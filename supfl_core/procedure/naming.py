"""Names that hold across recordings, for steps that a method knows only by their place in one."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.summary import FoundStep, Summary
from supfl_core.base.video import Video
from supfl_core.learning.grouping import describe, group
from supfl_core.learning.order import usual_order
from supfl_core.methods.protocol import Method


def named_alike(
    method: Method[Any], videos: Sequence[Video], summaries: Sequence[Summary]
) -> list[Summary]:
    """The summaries, with their unnamed steps grouped by how they look, and named after the group.

    Steps with one name are one group, and a step that holds a named mark has that name. The other
    groups are numbered in their usual order, as in "Step 3".
    """
    if not any(step.naming == "unnamed" for summary in summaries for step in summary.steps):
        return list(summaries)
    pairs = [pair for pair in zip(videos, summaries, strict=True) if pair[1].steps]
    looks = [describe(method.appearance(v), _membership(v, own.steps)) for v, own in pairs]
    names = [[_known_name(video, step) for step in own.steps] for video, own in pairs]
    usual_count = round(float(np.median([len(own.steps) for _, own in pairs])))
    grouping = group(looks, names, min(method.k or usual_count, usual_count))

    titles = list(grouping.names)
    for place, i in enumerate(usual_order([groups.tolist() for groups in grouping.steps]), 1):
        free = (title for n in count(place) if (title := f"Step {n}") not in titles)
        titles[i] = titles[i] or next(free)
    named = {
        own: _with_guessed_names(own, [titles[i] for i in groups])
        for (_, own), groups in zip(pairs, grouping.steps, strict=True)
    }
    return [named.get(summary, summary) for summary in summaries]


def _with_guessed_names(summary: Summary, names: Sequence[str]) -> Summary:
    """The summary, in which each unnamed step takes the name that stands at its place in `names`.

    Nobody has vouched for such a name, so a summary that needed one does not count as finished.
    """
    steps = tuple(
        replace(step, name=name, naming="numbered", confidence=None)
        if step.naming == "unnamed"
        else step
        for step, name in zip(summary.steps, names, strict=True)
    )
    return summary if steps == summary.steps else replace(summary, steps=steps, finished=False)


def _membership(video: Video, steps: Sequence[FoundStep]) -> Floats:
    """(steps, n) how much of each segment lies in each step."""
    spans = np.array([(step.start, step.end) for step in steps])
    shared = np.minimum(spans[:, 1:], video.edges[1:]) - np.maximum(spans[:, :1], video.edges[:-1])
    return np.asarray((shared / np.diff(video.edges)).clip(min=1e-9))


def _known_name(video: Video, step: FoundStep) -> str:
    """Its own name, or that of the marks in it, or "". True steps are only for scoring."""
    if step.naming != "unnamed":
        return step.name
    marks = zip(video.centres[video.representatives], video.representative_names, strict=True)
    inside = {name for time, name in marks if video.marks and step.start <= time < step.end} - {""}
    return inside.pop() if len(inside) == 1 else ""

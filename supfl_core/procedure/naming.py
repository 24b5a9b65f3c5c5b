"""Names that hold across recordings, for steps that a method knows only by their place in one.

With those names, `score_steps` gives the field's scores to such methods too.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.base.summary import FoundStep, Summary
from supfl_core.base.video import Video, as_videos
from supfl_core.learning.grouping import describe, group
from supfl_core.learning.order import usual_order
from supfl_core.methods.protocol import Method
from supfl_core.scores.segmentation import StepScores, step_scores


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


def score_steps(
    videos: Sequence[Video], summaries: Sequence[Summary], method: Method[Any] | None = None
) -> StepScores:
    """Score the summaries' `steps` against the true steps, frame by frame, as the field does.

    Steps that are only numbered, as in "Step 3", are matched one to one to the true names, once
    for all videos, so that the most frames are right. Idle time is no step for edit and F1, unless
    the task's files call it SIL, action_start or action_end: the published results count those.

    Args:
        videos: Videos with `steps`. They are scored on their labels' frames, or else their own.
        summaries: One for each video, in the same order.
        method: The method that made them. If it only numbers each video's chapters, they are then
            grouped across the videos by their looks. Without it, "Chapter 3" is taken to be the
            same step in every video.

    Returns:
        Accuracy, edit and F1 at three overlaps, and how the steps got their names. Its `by_step`
        and `confusion` are tables of the same for each step.

    Raises:
        InputError: There is no video, one has no true steps, or the summaries are not theirs.

    Examples:
        >>> import supfl_core as sf
        >>> labels = {"monday": ["cut", "cut", "cut", "mix"]}
        >>> videos = sf.Task.from_arrays({"monday": [[0], [0], [9], [9]]}, labels, fps=1).videos
        >>> scores = score_steps(videos, [sf.make_method("chapters").summarize(videos[0], k=2)])
        >>> scores.accuracy, scores.f1_50, scores.naming
        (0.75, 1.0, 'matched')
    """
    videos = as_videos(videos)
    summaries = list(summaries) if isinstance(summaries, Iterable) else []
    if not videos or [v.name for v in videos] != [getattr(s, "video", None) for s in summaries]:
        raise InputError("Give at least one video, and one summary for each, in the same order.")
    for video in videos:
        if video.steps is None:
            raise InputError(f"Video {video.name!r} has no true steps to score against.")
    if method is None or len(videos) == 1 or any(summary.identified for summary in summaries):
        return step_scores(videos, summaries)
    grouped = named_alike(method, [without_annotations(video) for video in videos], summaries)
    return replace(step_scores(videos, grouped), naming="grouped")


def score_method(method: Method[Any], videos: Sequence[Video]) -> StepScores:
    """`score_steps` of what the method finds with no k given."""
    return score_steps(videos, [method.summarize(without_annotations(v)) for v in videos], method)


def without_annotations(video: Video) -> Video:
    """A copy for a method that is being scored, so that it cannot read the answer."""
    unmarked = replace(video, marks=(), user_marks={}, marked_until=None, idle=(), exhaustive=True)
    return replace(unmarked, steps=None, boundaries=(), fixed=())

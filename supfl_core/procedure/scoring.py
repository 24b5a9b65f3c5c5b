"""`score_steps`: the field's scores, also for methods that only number each video's chapters."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from supfl_core.base.errors import InputError
from supfl_core.base.summary import Summary
from supfl_core.base.video import Video, as_videos
from supfl_core.methods.protocol import Method
from supfl_core.procedure.naming import named_alike
from supfl_core.scores.segmentation import StepScores, step_scores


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

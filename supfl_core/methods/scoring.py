"""A method's mean scores on some videos."""

from collections.abc import Sequence
from typing import Any

from supfl_core.base.video import Video
from supfl_core.methods.protocol import Method
from supfl_core.scores.tally import available_scores, mean_scores


def scores_on(videos: Sequence[Video], method: Method[Any], k: int) -> dict[str, float]:
    """Mean scores at `k` picks over those of the videos that are annotated."""
    return mean_scores(
        available_scores(video, method.summarize(video, k=min(k, video.n_segments)))
        for video in videos
        if video.annotated
    )

"""Making choices on videos that training has not seen."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from supfl_core.base.summary import Summary
from supfl_core.base.video import Video
from supfl_core.scores.picks import available_scores, mean_scores

Scores = Mapping[str, float]
FEW_VIDEOS = 12


def folds(
    train: Sequence[Video], validation: Sequence[Video], seed: int
) -> list[tuple[list[Video], list[Video]]]:
    """Pairs of videos to fit on and to score on.

    That is the caller's pair if there are validation videos. Otherwise a fifth of many videos is
    held out, few are cross-validated in three folds, and a lone video is scored on itself.
    """
    if validation or len(train) == 1:
        return [(list(train), list(validation or train))]
    return _dealt(train, range(len(train)), seed, 3)


def folds_by_person(videos: Sequence[Video], seed: int) -> list[tuple[list[Video], list[Video]]]:
    """Up to five such pairs, which share no person if there are several. A lone video has none."""
    people = list(map(person_of, videos))
    people = people if len(set(people)) > 1 else list(videos)
    return _dealt(videos, people, seed, 5) if len(set(people)) > 1 else []


def person_of(video: Video) -> object:
    """Who did it, by recordings.csv. Where that is not said, each recording has its own person."""
    return video.attributes.get("person") or video


def _dealt(
    videos: Sequence[Video], groups: Sequence[object], seed: int, most: int
) -> list[tuple[list[Video], list[Video]]]:
    """Hold out whole groups: of many videos a fifth, and of few, each in one of `most` folds."""
    distinct = list(dict.fromkeys(groups))
    order = np.random.default_rng(seed).permutation(len(distinct))
    many = len(videos) > FEW_VIDEOS and len(order) >= 5
    parts = np.array_split(order, 5)[:1] if many else np.array_split(order, min(most, len(order)))
    places = list(zip(videos, map(distinct.index, groups), strict=True))
    return [
        ([v for v, i in places if i not in part], [v for v, i in places if i in part])
        for part in parts
    ]


def headline(scores: Scores) -> float:
    """The one score that choices go by: F1, or with marks alone the mark F1."""
    return scores["f1"] if "f1" in scores else scores["mark_f1"]


def scores_on(
    videos: Sequence[Video], summarize: Callable[..., Summary], k: int
) -> dict[str, float]:
    """A method's mean scores at `k` picks, over those of the videos that are annotated."""
    return mean_scores(
        available_scores(video, summarize(video, k=min(k, video.n_segments)))
        for video in videos
        if video.annotated
    )

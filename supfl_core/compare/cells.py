"""A cell: one fit on one fold, scored. The unit that workers compute and the workspace stores."""

import math
import sys
import threading
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from supfl_core.base.annotations import Mark
from supfl_core.base.arrays import Ints
from supfl_core.base.errors import SupFLError
from supfl_core.base.progress import Epoch, OnEpoch
from supfl_core.base.video import Video
from supfl_core.compare.design import Fold
from supfl_core.methods.protocol import Method
from supfl_core.methods.registry import method_class
from supfl_core.procedure.scoring import score_steps, without_annotations
from supfl_core.scores.picks import available_scores, mean_scores, runs
from supfl_core.scores.segmentation import NAMING_NOTES, Ratios, Tally, contributions

DRAWS = {"uniform": 20}
_CURVE_POINTS = 10
# PyTorch's random state belongs to the process, so fits on two threads would disturb each other.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Cell:
    """One fit to make, on one fold.

    Attributes:
        task, fold: Their names.
        variant: The name of its row in the tables.
        method: The method's name.
        seed: The method's seed.
        changes: The settings that differ from the method's defaults.
        settings: All of its settings.
        watched: Whether the test videos are scored during training too.
        key: A hash of all that decides the outcome. Cells with one key have one outcome.
        loose: Whether it learns from loose marks in place of the true steps.
        supervision: What it learns from, in words.
    """

    task: str
    fold: str
    variant: str
    method: str
    seed: int
    changes: Mapping[str, Any]
    settings: Mapping[str, Any]
    watched: bool
    key: str
    loose: bool = False
    supervision: str = "not recorded"


@dataclass(frozen=True)
class Outcome:
    """What a cell gave, or in `error` why it gave nothing.

    `test` has each test video's scores, and `stretches` its assignment as (pick, length) pairs.
    `curve` has the mean test scores of a watched cell, with their "epoch". `seconds` is CPU time.
    `ratios` has what each test video adds to the field's scores, which are taken with no k given.
    `remark` says how the steps got their names, or why there are no such scores. `tallies` has
    those videos' counts by step.
    """

    validation: Mapping[str, float] = field(default_factory=dict)
    test: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    stretches: Mapping[str, list[list[int]]] = field(default_factory=dict)
    curve: Sequence[Mapping[str, float]] = ()
    seconds: float = 0.0
    error: str = ""
    ratios: Mapping[str, Ratios] = field(default_factory=dict)
    remark: str = ""
    tallies: Sequence[Tally] = ()

    @classmethod
    def failed(cls, error: BaseException) -> "Outcome":
        named = "" if isinstance(error, SupFLError) else f"{type(error).__name__}: "
        return cls(error=f"{named}{error}")

    @cached_property
    def per_video(self) -> dict[str, dict[str, float]]:
        """`test` with the videos' `contributions` to the field's scores."""
        pooled = contributions(self.ratios)
        return {video: {**pooled.get(video, {}), **own} for video, own in self.test.items()}

    def assignment(self, video: str) -> Ints:
        picks, lengths = np.transpose(self.stretches[video])
        return np.asarray(np.repeat(picks, lengths))


def compute(
    cell: Cell, fold: Fold, videos: Mapping[str, Video], own: type[Method[Any]] | None = None
) -> Outcome:
    """Fit and score on one thread, so that the outcome does not depend on where it is computed.

    `own` is the method's class if a user registered it, since a worker has its own registry.
    """
    try:
        # Made first, since only the thread pools of loaded libraries can be limited.
        methods = [
            (own or method_class(cell.method))(cell.seed + draw, **cell.changes)
            for draw in range(DRAWS.get(cell.method, 1))
        ]
        with _ONE_AT_A_TIME, _one_thread():
            return _fit_and_score(methods, cell, fold, videos)
    except Exception as error:  # One failing method must not cost the others their results.
        return Outcome.failed(error)


def _fit_and_score(
    methods: Sequence[Method[Any]], cell: Cell, fold: Fold, videos: Mapping[str, Video]
) -> Outcome:
    start = time.process_time()
    train, validation, test = (
        [videos[name] for name in role] for role in (fold.train, fold.validation, fold.test)
    )
    if cell.loose:
        train, validation = (
            [loosely_marked(v, cell.seed) for v in own] for own in (train, validation)
        )
    curve: list[dict[str, float]] = []
    for method in methods:
        if method.learns:
            watcher = _watcher(method, test, fold.k, curve) if cell.watched else None
            method.fit(train, validation, on_epoch=watcher)
    scores, stretches = {}, {}
    for video in test:
        draws = [_blind_assignment(method, video, fold.k) for method in methods]
        scores[video.name] = mean_scores(available_scores(video, draw) for draw in draws)
        first, last = runs(draws[0]).T
        stretches[video.name] = np.column_stack([draws[0][first], last - first]).tolist()
    on_validation = mean_scores(_held_out_score(method, validation, fold.k) for method in methods)
    outcome = Outcome(on_validation, scores, stretches, curve)
    outcome = _without_k(outcome, methods, [video for video in test if video.steps])
    return replace(outcome, seconds=time.process_time() - start)


def loosely_marked(video: Video, seed: int) -> Video:
    """In place of its true steps, the video gets a named mark anywhere in each, as people mark.

    The places depend only on the seed and the video's name, so every method gets the same marks.
    """
    if not video.steps:
        return video
    rng = np.random.default_rng([seed, zlib.crc32(video.name.encode())])
    marks = tuple(
        Mark(rng.uniform(step.start, min(step.end, video.duration)), step.name)
        for step in video.steps
        if step.start < video.duration
    )
    in_order = tuple(sorted(marks, key=lambda mark: mark.time))
    return replace(without_annotations(video), marks=in_order, marks_at="middle")


def _without_k(outcome: Outcome, methods: Sequence[Method[Any]], videos: list[Video]) -> Outcome:
    """Add the field's scores. Over several draws the ratios are averaged, and the first tallied."""
    if not videos:
        return outcome
    draws = []
    for method in methods:
        try:
            summaries = [method.summarize(without_annotations(video)) for video in videos]
        except Exception as error:  # A user's method that needs a k keeps its other scores.
            why = Outcome.failed(error).error
            return replace(outcome, remark=f"No scores, since it fails with no k given ({why}).")
        draws.append(score_steps(videos, summaries, method))
    ratios: dict[str, Ratios] = {
        video.name: {score: np.mean([r[score] for r in own], axis=0).tolist() for score in own[0]}
        for video, *own in zip(videos, *(draw.ratios for draw in draws), strict=True)
    }
    remark = NAMING_NOTES[draws[0].naming]
    return replace(outcome, ratios=ratios, remark=remark, tallies=list(draws[0].tallies))


def _blind_assignment(method: Method[Any], video: Video, k: int) -> Ints:
    return method.summarize(without_annotations(video), k=min(k, video.n_segments)).assignment


def _mean_score(method: Method[Any], videos: Sequence[Video], k: int) -> dict[str, float]:
    return mean_scores(
        available_scores(video, _blind_assignment(method, video, k)) for video in videos
    )


def _held_out_score(method: Method[Any], validation: Sequence[Video], k: int) -> dict[str, float]:
    """The score that tuning goes by.

    A model that was refitted on the validation videos has learned them. What counts then is where
    its other runs ended, on the videos that they held out.
    """
    if not getattr(method.settings, "refit", False):
        return _mean_score(method, validation, k)
    endings = {epoch.stage: epoch.validation for epoch in method.history if epoch.validation}
    return mean_scores(endings.values())


def _watcher(
    method: Method[Any], test: Sequence[Video], k: int, curve: list[dict[str, float]]
) -> OnEpoch:
    """Add points to `curve`. The method is told nothing of them.

    Of a fit with several runs, such as an ensemble's networks, only the first starts from nothing.
    """

    def watch(epoch: Epoch) -> None:
        every = max(1, math.ceil(epoch.total / _CURVE_POINTS))
        if epoch.run == 0 and (epoch.number % every == 0 or epoch.number == epoch.total):
            curve.append({"epoch": epoch.number, **_mean_score(method, test, k)})

    return watch


@contextmanager
def _one_thread() -> Iterator[None]:
    torch = sys.modules.get("torch")
    before = torch.get_num_threads() if torch else 1
    with threadpool_limits(1):
        try:
            if torch:
                torch.set_num_threads(1)
            yield
        finally:
            if torch:
                torch.set_num_threads(before)

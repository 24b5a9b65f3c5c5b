"""Exploring a long recording: chapters of the whole, and ADMM on one stretch of it."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from supfl_core.base.arrays import Floats
from supfl_core.base.video import FeatureSource, Video
from supfl_core.methods.facility import FacilityMethod
from supfl_core.methods.problems import LongProblem, Problem
from supfl_core.methods.protocol import Method, NoSettings, capabilities
from supfl_core.project.explore import Answer, Constraints, Exploration, Lead
from supfl_core.selection import LamPath, Piece, Selection

LONG = 5000  # Segments. Past this, ADMM on the whole recording keeps each answer waiting.
MOST_IN_STRETCH = 1000


@dataclass(frozen=True, eq=False)
class Window:
    """The part of a video that ADMM's view is about, which is all of a short one.

    Attributes:
        first: Its first segment. The other two number the segments from there.
        exploration: The stretch as a video of its own.
        answer: Its `clusters` are ADMM's.
    """

    first: int
    exploration: Exploration
    answer: Answer


class LongExploration(Exploration):
    """Its answers hold only chapters, which stand in for `clusters` too. See `stretch` for ADMM."""

    intervals: Problem

    def __init__(self, video: Video, method: Method[Any], problem: Problem) -> None:
        self.video, self.method, self.in_time = video, method, True
        self.embedding, self.intervals, self.same_answer = method.embed(video), problem, False
        self.path = lru_cache(maxsize=2)(self._path)
        self._cropped = lru_cache(maxsize=4)(self._crop)
        self._exact: dict[Constraints, tuple[Piece, ...]] = {}

    @property
    def leads(self) -> tuple[Lead, ...]:
        return ("intervals",)

    def own_answer(self, lead: Lead, k: int | None = None, min_length: float = 0) -> Answer:
        if k is not None and not min_length:
            return self.answer(lead, Constraints(), k=k)
        summary = self.own
        if min_length:
            summary = self.method.summarize(self.video, k=k, min_length=min_length)
        return Answer(summary, summary, lam=None if min_length else self._own_lam)

    @property
    def _own_lam(self) -> float | None:
        return self.own.lam if self.method.finds_steps and not self.video.order else None

    def answer(
        self,
        lead: Lead,
        constraints: Constraints,
        *,
        lam: float | None = None,
        k: int | None = None,
        start: Piece | None = None,
    ) -> Answer:
        cut = self._cut(constraints, lam, k)
        at_lam = cut if k is None else self._cut(constraints, cut.lam, None)
        summary = self._completed(cut, cut.lam)
        if at_lam.k != cut.k:
            return Answer(summary, summary, cut, nearest=at_lam)
        return Answer(summary, summary, cut, lam=cut.lam)

    def along_path(self, lead: Lead, constraints: Constraints) -> list[Answer]:
        pieces = self.path(lead, constraints).pieces
        summaries = (self._completed(piece, piece.high) for piece in pieces)
        return [Answer(summary, summary) for summary in summaries]

    def stretch(self, answer: Answer, constraints: Constraints, start: float, end: float) -> Window:
        """ADMM on the first segments from `start` to `end` seconds, with as many picks as there."""
        first, last = self.video.segment_at([start, max(start, end)]).tolist()
        part = range(first, min(last + 1, first + MOST_IN_STRETCH))
        exploration = self._cropped(part)
        pinned, forbidden, picks = (
            tuple(each - first for each in segments if each in part)
            for segments in (*vars(constraints).values(), answer.summary.representatives.tolist())
        )
        within = Constraints(pinned, forbidden if len(forbidden) < len(part) else ())
        found = self._solve(exploration.admm, within, k=max(len(picks), 1))
        clusters = exploration._summary(found.representatives, found.assignment, found.lam)
        return Window(first, exploration, Answer(clusters, clusters, by_admm=found))

    def _cut(self, constraints: Constraints, lam: float | None, k: int | None) -> Selection:
        """An exact path already holds the answer, if that lies on it."""
        for piece in self._exact.get(constraints, ()):
            if piece.k == k or (lam is not None and piece.low < lam < piece.high):
                cost = piece.encoding_cost + (lam or 0) * piece.k
                at = lam or math.sqrt(piece.low * piece.high)
                picks = piece.representatives, piece.assignment
                return Selection(*picks, cost, cost, cost, True, at, 0.0, True, 0, "intervals")
        return self._solve(self.intervals, constraints, lam=lam, k=k)

    def _path(self, lead: Lead, constraints: Constraints) -> LamPath:
        unproven = isinstance(self.intervals, LongProblem) or self.method.finds_steps
        # With the matrix, each further pick on the path takes another pass over it.
        usual = max(self.own.k, self.video.n_segments // 100) if unproven else min(self.own.k, 24)
        most = max(24, math.ceil(2.5 * usual), len(constraints.pinned))
        path = self.intervals.path(most, **vars(constraints))
        if not unproven:
            self._exact = {constraints: path.pieces[:-1]}
        return path

    def _crop(self, part: range) -> Exploration:
        video, rows = self.video, slice(part.start, part.stop)
        start, end = video.edges[[part.start, part.stop]]
        cropped = replace(
            video,
            times=video.times[rows],
            source=FeatureSource(video.features[rows]),
            steps=video.steps and tuple(s for s in video.steps if s.start < end and s.end > start),
            marks=tuple(mark for mark in video.marks if start <= mark.time <= end),
        )
        return Exploration(cropped, _Embedded(self.embedding[rows] if self.learned else None))


class _Embedded(FacilityMethod[NoSettings]):
    """ADMM on rows that were embedded with the whole recording around them, or on the features."""

    name = "admm"

    def __init__(self, points: Floats | None) -> None:
        super().__init__()
        self._points = points

    def _embed(self, video: Video) -> Floats:
        return video.features if self._points is None else self._points


def exploration_of(video: Video, method: Method[Any], *, in_time: bool = True) -> Exploration:
    """The kind of exploration that suits the video's length and the method."""
    if in_time and video.n_segments > LONG and getattr(method, "solver", None) == "intervals":
        problem_of = capabilities(method).problem
        if problem_of and (problem := problem_of(video)).solver == "intervals":
            return LongExploration(video, method, problem)
    return Exploration(video, method, in_time=in_time)

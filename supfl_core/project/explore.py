"""One video under one method, asked again and again as λ, k and the constraints change."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.summary import Summary
from supfl_core.base.video import Video
from supfl_core.methods.baselines.untrained import Ufl
from supfl_core.methods.facility import FacilityMethod
from supfl_core.methods.problems import Problem
from supfl_core.methods.protocol import Method, as_unfamiliar, capabilities, summary_from_picks
from supfl_core.selection import LamPath, Piece, Selection, distances, suggest_k
from supfl_core.theory import Conditions, check_conditions

Lead = Literal["admm", "intervals"]
"""Which solver λ is given to. The other answer follows, with the same number of picks."""


@dataclass(frozen=True)
class Constraints:
    pinned: tuple[int, ...] = ()
    forbidden: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Answer:
    """The method's own summary and ADMM's on its embedding. For the paper's methods they agree.

    `clusters.lam` is the λ of ADMM's problem, which the margins and Theorem 1 refer to.

    Attributes:
        summary: The method's picks, which the scores are about.
        clusters: ADMM's, as many.
        selection: The solver's result for `summary`. None if no solver vouches for those picks.
        by_admm: The same for `clusters`. None for an answer read off the path.
        lam: The λ at which the leading solver gives this number of picks, if there is one.
        nearest: If that was sought in vain, the leading solver's result at the nearest λ.
    """

    summary: Summary
    clusters: Summary
    selection: Selection | None = None
    by_admm: Selection | None = None
    lam: float | None = None
    nearest: Selection | None = None


class Exploration:
    """Holds a video's distances. It keeps no choices of its own, so visitors can share one.

    With `in_time` false, the segments are points whose order means nothing.
    """

    def __init__(self, video: Video, method: Method[Any], *, in_time: bool = True) -> None:
        self.video, self.method, self.in_time = video, method, in_time
        self.embedding = method.embed(video)
        problem_of = capabilities(method).problem
        own = problem_of(video) if problem_of else None
        self.intervals = own if own and own.solver == "intervals" else None
        self.same_answer = own is not None and self.intervals is None and own.opening is None
        self.admm = Problem(own.D if own and self.same_answer else distances(self.embedding))
        self.path = lru_cache(maxsize=8)(self._path)

    @property
    def learned(self) -> bool:
        """Whether the embedding differs from the raw features."""
        return self.embedding is not self.video.features

    @property
    def leads(self) -> tuple[Lead, ...]:
        return ("intervals", "admm") if self.intervals else ("admm",)

    @cached_property
    def own(self) -> Summary:
        """The method's summary with neither k nor λ."""
        return self.method.summarize(self.video)

    def own_answer(self, lead: Lead, k: int | None = None, min_length: float = 0) -> Answer:
        """Exactly what `method.summarize` gives, with a proof if the solver agrees with it."""
        summary, free = self.own, Constraints()
        if k is not None or min_length:
            summary = self.method.summarize(self.video, k=k, min_length=min_length)
        solved = None
        if k is None:
            own_scale = lead == "intervals" or self.same_answer
            piece = self._nearest_piece(lead, free, summary.k)
            lam = self.method.lam if own_scale and self.method.lam is not None else _middle(piece)
            solved = self.answer(lead, free, lam=lam, start=piece)
        if solved is None or solved.summary.k != summary.k:
            solved = self.answer(lead, free, k=summary.k)
        if _same_cut(solved.summary, summary):
            return replace(solved, summary=summary)
        return replace(solved, summary=summary, selection=None, lam=None)

    def answer(
        self,
        lead: Lead,
        constraints: Constraints,
        *,
        lam: float | None = None,
        k: int | None = None,
        start: Piece | None = None,
    ) -> Answer:
        """Solve for `lam` or `k`, from the piece `start` of the path if there is one."""
        led = self._solve(self._problem(lead), constraints, lam=lam, k=k, start=start)
        by_admm = led if lead == "admm" else self._admm_with(led.k, constraints)
        clusters = self._summary(by_admm.representatives, by_admm.assignment, by_admm.lam)
        selection = led if lead == "intervals" or self.same_answer else None
        if self.intervals and lead == "admm":
            selection = self._solve(self.intervals, constraints, k=led.k)
        if selection:
            summary = self._completed(selection, selection.lam)
        else:
            summary = self.method.summarize(self.video, k=led.k)
        at_lam = led
        if k is not None:
            at_lam = self._solve(self._problem(lead), constraints, lam=led.lam, start=led)
        answer = Answer(summary, clusters, selection, by_admm)
        return (
            replace(answer, lam=led.lam) if at_lam.k == led.k else replace(answer, nearest=at_lam)
        )

    def along_path(self, lead: Lead, constraints: Constraints) -> list[Answer]:
        """An answer per piece of the leading path. The other solver gives its nearest in k."""
        answers = []
        for piece in self.path(lead, constraints).pieces:
            near = self._nearest_piece("admm", constraints, piece.k)
            clusters = self._summary(near.representatives, near.assignment, _middle(near))
            if self.intervals or self.same_answer:
                own = self._nearest_piece(self.leads[0], constraints, piece.k)
                summary = self._completed(own, _middle(own))
            else:
                summary = self.method.summarize(self.video, k=piece.k)
            answers.append(Answer(summary, clusters))
        return answers

    def conditions(self, answer: Answer) -> Conditions:
        """Theorem 1, checked for ADMM's picks at ADMM's λ."""
        clusters = answer.clusters
        return check_conditions(self.admm.D, clusters.representatives, lam=clusters.lam or 0.0)

    def on_raw_features(self, k: int) -> Summary:
        """What ADMM picks with no learning, for comparison."""
        raw = self._raw._admm_with(k, Constraints())
        return self._raw._summary(raw.representatives, raw.assignment, raw.lam)

    @cached_property
    def _raw(self) -> "Exploration":
        return Exploration(self.video, Ufl())

    def _admm_with(self, k: int, constraints: Constraints) -> Selection:
        """Solve at a λ that gives k, where the path has one: that is ten times as fast."""
        piece = self._nearest_piece("admm", constraints, k)
        if piece.k == k:
            found = self._solve(self.admm, constraints, lam=_middle(piece), start=piece)
            if found.k == k:
                return found
        return self._solve(self.admm, constraints, k=k)

    @cached_property
    def _usual_k(self) -> int:
        return min(self.method.k or suggest_k(self.admm.D), self.video.n_segments)

    def _problem(self, lead: Lead) -> Problem:
        return self.intervals if lead == "intervals" and self.intervals else self.admm

    def _path(self, lead: Lead, constraints: Constraints) -> LamPath:
        problem = self._problem(lead)
        names = self.video.representative_names
        usual = max(
            self._usual_k, len(names if self.in_time else set(names)), len(constraints.pinned)
        )
        return problem.path(max(24, math.ceil(2.5 * usual)), **vars(constraints))

    def _nearest_piece(self, lead: Lead, constraints: Constraints, k: int) -> Piece:
        return min(self.path(lead, constraints).pieces, key=lambda piece: abs(piece.k - k))

    def _completed(self, solved: Selection | Piece, lam: float) -> Summary:
        """The method's summary of a solver's answer."""
        method = self.method
        if not (isinstance(method, FacilityMethod) and (self.intervals or method.finds_steps)):
            # Asking the method would embed the video each time.
            return self._summary(solved.representatives, solved.assignment, lam)
        summary = method.completed(self.video, solved, lam)
        return summary if self.own.familiar else as_unfamiliar(summary)

    def _summary(self, picks: Ints, assignment: Ints, lam: float) -> Summary:
        return summary_from_picks(
            self.video, self.method.name, self.embedding, picks, assignment, lam
        )

    @staticmethod
    def _solve(problem: Problem, constraints: Constraints, **goal: Any) -> Selection:
        return problem.solve(**vars(constraints), **goal)


def _same_cut(one: Summary, other: Summary) -> bool:
    return np.array_equal(one.assignment, other.assignment) and one.idle == other.idle


def _middle(piece: Piece) -> float:
    return math.sqrt(piece.low * piece.high)


def distances_to_picks(embedding: Floats, summary: Summary) -> Floats:
    """(n,) how far each segment lies from its representative."""
    return np.asarray(np.linalg.norm(embedding - embedding[summary.assignment], axis=1))

"""One video under one method, asked again and again as λ, k and the constraints change."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Literal, get_args

import numpy as np

from supfl_core.base.arrays import Floats, Ints, as_whole
from supfl_core.base.errors import InputError
from supfl_core.base.summary import Summary, unnamed_steps
from supfl_core.base.video import Video
from supfl_core.methods.problems import Problem
from supfl_core.methods.protocol import Method, capabilities
from supfl_core.methods.provenance import as_unfamiliar
from supfl_core.selection import LamPath, Piece, Selection, assign_intervals, distances
from supfl_core.selection.checks import as_constraints, as_number
from supfl_core.theory import Conditions, check_conditions

Lead = Literal["admm", "intervals"]
"""Whose answer is shown: ADMM's on the embedding, as in the paper, or the method's own steps."""
Space = Literal["learned", "raw"] | int
"""What ADMM works on: the method's embedding, the features, or the embedding of an epoch."""

LONG = 5000  # Segments. Past this, ADMM on all of them keeps each answer waiting.
MOST_SHOWN = 2500


@dataclass(frozen=True)
class Choices:
    """What is asked for. With neither `k` nor `lam`, as many picks as the method finds steps."""

    lead: Lead = "admm"
    k: int | None = None
    lam: float | None = None
    min_length: float = 0
    pinned: tuple[int, ...] = ()
    forbidden: tuple[int, ...] = ()
    space: Space = "learned"

    @classmethod
    def from_link(cls, link: Mapping[str, object]) -> "Choices":
        """Undo `link`. The values are checked when they are answered."""
        given: dict[str, Any] = {}
        for name, usual in vars(cls()).items():
            if (text := link.get(name)) is not None:
                parts = [_number(part) for part in str(text).split("-") if part]
                given[name] = tuple(parts) if usual == () else _number(str(text))
        return cls(**given)

    @property
    def link(self) -> dict[str, str | None]:
        """Every parameter of a link to the answer, with None for one that is left out."""
        return dict.fromkeys(vars(self)) | {
            name: "-".join(map(str, value)) if isinstance(value, tuple) else str(value)
            for name, value in self.changed.items()
        }

    @property
    def changed(self) -> dict[str, Any]:
        """The choices that are not the usual ones."""
        usual = vars(Choices())
        return {name: value for name, value in vars(self).items() if value != usual[name]}

    @property
    def constrained(self) -> bool:
        return bool(self.pinned or self.forbidden)

    @property
    def without_goal(self) -> "Choices":
        """The choices that all answers along one λ path share."""
        return replace(self, k=None, lam=None, min_length=0)


def _number(text: str) -> float | str:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text


@dataclass(frozen=True, eq=False)
class Answer:
    """The one result on screen.

    Attributes:
        choices: What it answers.
        summary: The picks and their clusters or steps.
        selection: The solver's result. None where the method was asked and not its solver.
        lam: A λ that gives this many picks, if there is one.
        nearest: If that was sought in vain, the solver's result at the nearest λ.
    """

    choices: Choices
    summary: Summary
    selection: Selection | None = None
    lam: float | None = None
    nearest: Selection | None = None


class Exploration:
    """Holds a video's distances. It keeps no choices of its own, so visitors can share one.

    With `in_time` false, the segments are points whose order means nothing.

    Attributes:
        problem: What the method itself solves, if it has a λ.
        stride: The map and the margins show every so many segments.
        sampled: Whether ADMM sees only those, because the recording is long. A method that selects
            among all segments at once has their distances anyway, and so ADMM sees them all.
    """

    def __init__(self, video: Video, method: Method[Any], *, in_time: bool = True) -> None:
        self.video, self.method, self.in_time = video, method, in_time
        problem_of = capabilities(method).problem
        self.problem = problem_of(video) if problem_of else None
        self._embeddings: dict[Space, Floats] = {"learned": method.embed(video)}
        self._epochs: Mapping[int, Callable[[Floats], Floats]] = getattr(method, "epoch_maps", {})
        self.stride = math.ceil(video.n_segments / MOST_SHOWN)
        self.sampled = video.n_segments > LONG and not self._selects_freely
        self._distances = lru_cache(maxsize=2)(self._measure)
        self.path = lru_cache(maxsize=8)(self._path)

    @cached_property
    def own(self) -> Summary:
        """The method's summary with neither k nor λ."""
        return self.method.summarize(self.video)

    @property
    def selects_by_admm(self) -> bool:
        """Whether the method's own answer is ADMM's, as for the paper's methods."""
        own = self.problem
        return own is not None and own.solver == "admm" and own.opening is None

    @property
    def cuts_exactly(self) -> bool:
        """Whether the method's own answer is proven the cheapest cut into intervals."""
        return type(self.problem) is Problem and self.problem.solver == "intervals"

    @property
    def spaces(self) -> tuple[Space, ...]:
        if self.embedding("learned") is self.video.features and not self._epochs:
            return ("learned",)
        return ("learned", "raw", *self._epochs)

    def embedding(self, space: Space) -> Floats:
        """(n, e) the segments in one of `spaces`."""
        if space == "raw":
            return self.video.features
        if isinstance(space, int) and space not in self._embeddings:
            self._embeddings[space] = self._epochs[space](self.method.check(self.video).features)
        return self._embeddings[space]

    def rows(self, choices: Choices) -> Ints:
        """The segments that ADMM sees."""
        sample = np.arange(0, self.video.n_segments, self.stride if self.sampled else 1)
        return np.union1d(sample, choices.pinned).astype(np.int64)

    def answer(self, choices: Choices, paths: Mapping[Choices, LamPath]) -> Answer:
        """Solve for these choices. It is quicker if their `path` is among those known already."""
        choices = self._checked(choices)
        path = paths.get(choices.without_goal)
        by_method = choices.lead == "intervals" and not choices.constrained
        if choices.lam is not None:
            return self._at(choices, choices.lam, path)
        if by_method:
            return self._of_method(choices)
        if choices == Choices() and self.selects_by_admm and self.own.lam is not None:
            return self._at(choices, self.own.lam, path)
        usual = min(max(self.own.k, len(choices.pinned)), len(self.rows(choices)))
        found = self._solve(choices, k=usual if choices.k is None else choices.k)
        at_lam = self._solve(choices, lam=found.lam, start=found)
        if choices.k is None:
            found = at_lam  # Nobody asked for a number, and the slider should be live.
        answer = Answer(choices, self.summary(choices, found, found.lam), found, found.lam)
        return answer if at_lam.k == found.k else replace(answer, lam=None, nearest=at_lam)

    def summary(self, choices: Choices, solved: Selection | Piece, lam: float) -> Summary:
        """The summary of a solver's result, or of a piece of the path."""
        video, method = self.video, self.method
        if choices.lead == "intervals" and self.problem:
            summary = method.summary_of(video, solved, lam=lam)
            return summary if self.own.familiar else as_unfamiliar(summary)
        rows, picks = self.rows(choices), solved.representatives
        cut = assign_intervals(self._problem(choices).D[picks], picks)
        # A segment that ADMM did not see goes with the last one that it did.
        seen = np.searchsorted(rows, np.arange(video.n_segments), "right") - 1
        steps = unnamed_steps(video.edges, rows[cut][seen])
        clusters = rows[solved.assignment][seen]
        return Summary(video.name, method.name, steps, video.edges, lam, clusters=clusters)

    def conditions(self, answer: Answer) -> Conditions:
        """Theorem 1 for an answer of ADMM, on the segments that it saw."""
        assert answer.selection and answer.choices.lead == "admm"
        D, found = self._problem(answer.choices).D, answer.selection
        return check_conditions(D, found.representatives, found.lam, assignment=found.assignment)

    @property
    def _selects_freely(self) -> bool:
        return self.problem is not None and self.problem.solver != "intervals"

    def _checked(self, choices: Choices) -> Choices:
        """Refuse what cannot be had, and leave out what has no bearing."""
        n = self.video.n_segments
        for name, allowed in ("lead", get_args(Lead)), ("space", self.spaces):
            if (value := getattr(choices, name)) not in allowed:
                raise InputError(f"With this model, {name} is one of {allowed}, not {value!r}.")
        _, pinned, free = as_constraints(n, None, choices.pinned, choices.forbidden)
        choices = replace(
            choices,
            k=None if choices.k is None else as_whole(choices.k, "k", most=n),
            lam=None if choices.lam is None else as_number(choices.lam, "lam"),
            min_length=as_number(choices.min_length, "min_length"),
            pinned=tuple(np.flatnonzero(pinned).tolist()),
            forbidden=tuple(np.flatnonzero(~free).tolist()),
        )
        if choices.lam is not None:
            choices = replace(choices.without_goal, lam=choices.lam)
        if choices.min_length and not choices.constrained:
            choices = replace(choices, lead="intervals")  # ADMM's clusters have no length.
        else:
            lead = "admm" if self.selects_by_admm else choices.lead
            choices = replace(choices, lead=lead, min_length=0)
        if choices.lead == "admm":
            return choices
        if not self.problem and (choices.lam is not None or choices.constrained):
            raise InputError(f"{self.method.name} has no λ and takes no pins. ADMM does.")
        return replace(choices, space="learned")

    def _at(self, choices: Choices, lam: float, path: LamPath | None) -> Answer:
        piece = path.at(lam) if path else None
        if piece and choices.lead == "intervals" and self.cuts_exactly and piece.low < lam:
            return Answer(choices, self.summary(choices, piece, lam), lam=lam)
        found = self._solve(choices, lam=lam, start=piece)
        return Answer(choices, self.summary(choices, found, lam), found, lam)

    def _of_method(self, choices: Choices) -> Answer:
        """Exactly what `method.summarize` gives, with its λ if that gives as many steps."""
        summary = self.own
        if choices.k is not None or choices.min_length:
            summary = self.method.summarize(self.video, k=choices.k, min_length=choices.min_length)
        if not self.problem or summary.lam is None or choices.min_length:
            return Answer(choices, summary)
        at_lam = self._solve(choices, lam=summary.lam)
        if at_lam.k == summary.k:
            return Answer(choices, summary, lam=summary.lam)
        return Answer(choices, summary, nearest=at_lam)

    def _solve(self, choices: Choices, **goal: Any) -> Selection:
        return self._problem(choices).solve(**self._constraints(choices), **goal)

    def _path(self, choices: Choices) -> LamPath:
        """The λ path of `choices`, which are `without_goal`."""
        names = self.video.representative_names
        usual = max(self.own.k, len(names if self.in_time else set(names)), len(choices.pinned))
        if choices.lead == "admm":
            usual = min(usual, 120)
        elif self.video.n_segments > LONG:
            # With the matrix, each further pick on the path takes another pass over it.
            usual = 24 if self.cuts_exactly else max(usual, self.video.n_segments // 100)
        most = max(24, math.ceil(2.5 * usual))
        return self._problem(choices).path(most, **self._constraints(choices))

    def _problem(self, choices: Choices) -> Problem:
        if choices.lead == "intervals" and self.problem:
            return self.problem
        if choices.space == "learned" and self.problem and self._selects_freely:
            return Problem(self.problem.D)
        return Problem(self._distances(choices.space, choices.pinned if self.sampled else ()))

    def _measure(self, space: Space, pinned: tuple[int, ...]) -> Floats:
        return distances(self.embedding(space)[self.rows(Choices(pinned=pinned))])

    def _constraints(self, choices: Choices) -> dict[str, Any]:
        """The pinned and forbidden segments, as the solver numbers them."""
        given = {"pinned": choices.pinned, "forbidden": choices.forbidden}
        if choices.lead == "intervals":
            return given
        rows = self.rows(choices)
        return {name: tuple(np.flatnonzero(np.isin(rows, given[name]))) for name in given}

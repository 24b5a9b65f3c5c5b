"""What every method can do: learn, embed, summarize, save."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.checks import as_whole, is_whole
from supfl_core.base.errors import InputError, ModelError
from supfl_core.base.joining import as_trained
from supfl_core.base.limits import MAX_SEGMENTS, check_segment_count
from supfl_core.base.marked_parts import marked_parts
from supfl_core.base.progress import Epoch, OnEpoch
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.summary import Chapter, Summary, numbered
from supfl_core.base.video import Video, as_video, as_videos
from supfl_core.learning.familiarity import Familiarity
from supfl_core.learning.scaling import channels
from supfl_core.methods.min_length import check_room, is_short, preferring, with_long_steps
from supfl_core.methods.model_file import FAMILIARITY, write_model
from supfl_core.scores.tally import available_scores, mean_scores
from supfl_core.selection import (
    LamPath,
    Selection,
    Solver,
    assign,
    assign_intervals,
    distances,
    lam_path,
    select,
    suggest_k,
)
from supfl_core.selection.checks import as_number
from supfl_core.selection.intervals import MAX_SAMPLES
from supfl_core.selection.long import LongCuts
from supfl_core.selection.search import spread
from supfl_core.system.outputs import check_outputs
from supfl_core.system.progress_bar import progress_bar

SettingsT = TypeVar("SettingsT")


@dataclass(frozen=True)
class NoSettings:
    """For methods with nothing to set."""


@dataclass(frozen=True)
class State:
    """What a method learned: arrays, and small values that JSON can hold.

    Attributes:
        arrays: Numeric NumPy arrays of any shape, by name.
        values: Numbers, text, lists and dicts, by name. A tuple comes back as a list.
    """

    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    values: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Problem:
    """One video as a facility location problem, eq. (1).

    Attributes:
        D: (n, n) costs, where D[i, j] is that of segment i representing segment j.
        solver: The solver of `select` to use.
        opening: (n,) each segment's cost of being a representative, on top of λ.
    """

    D: Floats
    solver: Solver = "admm"
    opening: Floats | None = None

    def solve(self, k: int | None = None, lam: float | None = None, **options: Any) -> Selection:
        """Select representatives. Give `k` or `lam`.

        Args:
            k: The exact number of representatives.
            lam: The cost λ of each representative, in the unit of `D`.
            **options: Further keywords of `select`, such as `pinned`.

        Returns:
            The representatives, the assignment to them, and bounds on the cost.

        Raises:
            InputError: If `select` refuses the arguments.
        """
        return select(self.D, lam=lam, k=k, opening=self.opening, solver=self.solver, **options)

    def path(self, max_k: int, **constraints: Any) -> LamPath:
        """Select for every λ.

        Args:
            max_k: The most picks on the path.
            **constraints: `pinned` and `forbidden`, as for `select`.

        Returns:
            The path, as from `lam_path`.
        """
        return lam_path(
            self.D, opening=self.opening, solver=self.solver, max_k=max_k, **constraints
        )

    def suggest_k(self) -> int:
        """The number of chapters that `selection.suggest_k` gives for these costs."""
        return suggest_k(self.D)


class LongProblem(Problem):
    """The problem with intervals on more segments than `D` can hold. Its answers are not proven.

    Of `select`'s further keywords, it takes `pinned`, `forbidden`, `min_size` and `sizes`.

    Args:
        points: (n, e) the embedding, whose Euclidean distances are the costs.
        opening: (n,) each segment's cost of being a representative, on top of λ.
    """

    def __init__(self, points: Floats, opening: Floats | None = None) -> None:
        vars(self).update(solver="intervals", opening=opening)
        self._points = points
        # Explore solves again and again under the same constraints.
        self._cuts = lru_cache(maxsize=1)(partial(LongCuts, points, opening))

    @property
    def D(self) -> Floats:
        """The matrix, which is refused past `limits.MAX_SEGMENTS`."""
        return distances(self._points)

    def solve(self, k: int | None = None, lam: float | None = None, **options: Any) -> Selection:
        options.pop("start", None)
        return self._under(**options).select(lam, k)

    def path(self, max_k: int, **constraints: Any) -> LamPath:
        return self._under(**constraints).path(max_k)

    def suggest_k(self) -> int:
        return suggest_k(distances(spread(self._points, MAX_SAMPLES)))

    def _under(
        self, pinned: Iterable[int] = (), forbidden: Iterable[int] = (), **sizes: Any
    ) -> LongCuts:
        if sizes:
            return LongCuts(self._points, self.opening, pinned, forbidden, **sizes)
        return self._cuts(tuple(pinned), tuple(forbidden))

    def __repr__(self) -> str:
        return f"<LongProblem of {len(self._points):,} segments>"


def problem_on(points: Floats, solver: Solver, opening: Floats | None = None) -> Problem:
    """The problem on the distances between (n, e) `points`. Only long chapters go without D.

    Args:
        points: The embedded segments.
        solver: The solver's name, as for `select`.
        opening: (n,) each segment's cost of being a representative, on top of λ.

    Returns:
        The problem, with a matrix of distances if that fits in memory or the solver needs it.
    """
    if solver == "intervals" and len(points) > MAX_SEGMENTS:
        return LongProblem(points, opening)
    return Problem(distances(points), solver, opening)


@dataclass(frozen=True)
class Capabilities:
    """What a method can tell beyond its summaries. `capabilities(method)` gives them.

    Attributes:
        appearance: Gives a video's (n, e) embedding without any term for time, so that a step
            looks alike whenever it comes.
        problem: Gives the facility location problem that the method solves, if it solves one.
        kernel: Gives at most so many of a video's segments, (m,), and the DPP kernel on them,
            (m, m), if the method has a DPP.
        steps: Gives the summary with neither k nor λ, whose steps last at least so many seconds,
            if the method finds steps and idle time in a way of its own.
        fit_with_unmarked: Takes the place of `_fit`, with unmarked videos as a fourth argument, if
            the method can learn from them.
        found: For each step by name, in how many held-out videos it was found, and how many
            had it. Empty if that was not measured.
        signal_worth: For each of several signals, the share of held-out segments that were named
            right with it alone, and without it.
    """

    appearance: Callable[[Video], Floats]
    problem: Callable[[Video], Problem] | None = None
    kernel: Callable[[Video, int], tuple[Ints, Floats]] | None = None
    steps: Callable[[Video, float], Summary] | None = None
    fit_with_unmarked: Callable[[list[Video], list[Video], OnEpoch, list[Video]], None] | None = (
        None
    )
    found: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    signal_worth: Mapping[str, tuple[float, float]] = field(default_factory=dict)


class Method(ABC, Generic[SettingsT]):
    """A way to pick the representative segments of a video. `make_method` makes one by name.

    To add a method, subclass this class, set `name`, implement `_summarize`, and pass the class to
    `register_method`. One that learns sets `learns` and also implements `_fit`, `state` and
    `restore`. One that selects by facility location on its own embedding subclasses
    `supfl_core.methods.facility.FacilityMethod` instead, and implements only `_embed`.

    Args:
        seed: Decides all that is random in the method. From 0 up.
        **settings: Values for the fields of `settings_type`.

    Attributes:
        name: The method's name in `make_method`, model files and tables.
        settings_type: A frozen dataclass of JSON values, each with a default.
        learns: Whether it must be fitted before it can summarize.
        has_lam: Whether `summarize` takes `lam`.
        tuning: Changes of settings for experiments to try on validation, most promising first.
        settings: The instance of `settings_type` that is in use.
        spec: How the training videos' features were made. `fit` sets this and all below.
        n_features: The size d of the training videos' features.
        k: The median number of key-steps in a training video.
        lam: The λ that best gives the marked number of steps (Remark 3), if the method has a λ.
        trained_on: The names of the training and validation videos.
        history: Every epoch of the last fit.

    Raises:
        InputError: If a setting is unknown or out of range.

    Examples:
        >>> import numpy as np
        >>> import supfl_core as sf
        >>> class Strongest(sf.Method):
        ...     name = "strongest"
        ...
        ...     def _summarize(self, video, k, lam):
        ...         strength = np.linalg.norm(video.features, axis=1)
        ...         return self.summary_of(video, np.argsort(-strength)[: k or 1])
        >>> video = sf.Task.from_arrays({"a": [[1], [5], [2], [4]]}, fps=1).videos[0]
        >>> Strongest().summarize(video, k=2).representatives.tolist()
        [1, 3]
    """

    name: ClassVar[str]
    settings_type: ClassVar[type[Any]] = NoSettings
    learns: ClassVar[bool] = False
    has_lam: ClassVar[bool] = False
    tuning: ClassVar[Sequence[Mapping[str, Any]]] = ()
    __supfl_familiarity__: Familiarity | None = None
    __supfl_file__: Path | None = None

    def __init__(self, seed: int = 0, **settings: Any) -> None:
        known = [setting.name for setting in fields(self.settings_type)]
        if unknown := sorted(settings.keys() - set(known)):
            offer = f"Its settings are {', '.join(known)}." if known else "It has no settings."
            raise InputError(f"Method {self.name} has no setting {unknown[0]!r}. {offer}")
        self.seed = as_whole(seed, "A seed", 0)
        self.settings: SettingsT = self.settings_type(**settings)
        self.spec: FeatureSpec | None = None
        self.n_features: int | None = None
        self.k: int | None = None
        self.lam: float | None = None
        self.trained_on: tuple[str, ...] = ()
        self.history: list[Epoch] = []

    def fit(
        self,
        train: Sequence[Video],
        validation: Sequence[Video] | None = None,
        *,
        on_epoch: OnEpoch | None = None,
        unmarked: Sequence[Video] = (),
    ) -> Self:
        """Learn from the annotated videos among `train`, making choices on `validation`.

        Args:
            train: Videos. Those without steps or marks are left out, and so is the unmarked part
                of one that is partly marked.
            validation: Videos on which to choose the epoch and other free values. Without them,
                SupFL's own methods hold out some of `train`.
            on_epoch: Called with each `Epoch`. If it returns True, training stops with a usable
                model.
            unmarked: More videos of the task, whose marks are not looked at. `supfl-time` learns
                from the familiar ones of up to 20,000 segments, where validation shows that this
                helps.

        Returns:
            This method, trained.

        Raises:
            InputError: If these are not videos, if their features differ in size, or if the method
                learns and none is annotated.
            LimitError: If it learns, and more than `limits.MAX_SEGMENTS` of a video are marked.
        """
        marked = [video for video in as_videos(train, "train") if video.annotated]
        validation = as_videos(() if validation is None else validation, "validation")
        held_out = [video for video in validation if video.annotated]
        parts = marked_parts(marked + held_out)
        marked, held_out = (
            [part for part in some if part.annotated]
            for some in (parts[: len(marked)], parts[len(marked) :])
        )
        if not marked:
            if not self.learns:
                return self
            raise InputError(
                f"Method {self.name} learns from videos with steps or marks, and got none."
            )
        for video in marked + held_out if self.learns else ():
            check_segment_count(video.n_segments, what=f"The marked part of video {video.name!r}")
        self.spec, self.n_features = marked[0].spec, _common_feature_size(marked + held_out)
        whole = [video for video in marked if video.marked_until is None] or marked
        self.k = round(float(np.median([len(video.representatives) for video in whole])))
        self.trained_on = tuple(video.name for video in marked + held_out)
        self.lam, self.history = None, []

        familiarity = Familiarity.fit(marked + held_out) if self.learns else None
        self.__supfl_familiarity__ = familiarity

        bar = progress_bar(f"Training {self.name}")

        def report(epoch: Epoch) -> bool:
            self.history.append(epoch)
            runs_done = epoch.run + epoch.number / max(epoch.total, 1)
            bar(runs_done, epoch.runs, f"{epoch.stage} epoch {epoch.number}")
            return bool(on_epoch and on_epoch(epoch))

        try:
            fit = capabilities(self).fit_with_unmarked
            if fit and familiarity and (others := as_videos(unmarked, "unmarked")):
                others = [_as_read_by(self, v) for v in others if v.n_segments <= MAX_SEGMENTS]
                for video in others:
                    self.check(video)
                fit(
                    marked,
                    held_out,
                    report,
                    [v for v in others if familiarity.accepts(channels(v))],
                )
            else:
                self._fit(marked, held_out, report)
        except BaseException:
            self.n_features = None  # Half a model must not pass for a trained one.
            raise
        return self

    def embed(self, video: Video) -> Floats:
        """Map a video's segments to the space in which the method compares them.

        Args:
            video: A video with features like those of the training videos.

        Returns:
            (n, e) a row for each segment: the raw features, if the method learns no embedding.

        Raises:
            ModelError: If the method is untrained, or was trained on features of another size.
            InputError: If `video` is not a `Video`.
        """
        self.check(video)
        return self._embed(_as_read_by(self, video))

    def summarize(
        self, video: Video, k: int | None = None, lam: float | None = None, *, min_length: float = 0
    ) -> Summary:
        """Pick exactly `k` representatives, or those for `lam`, or as many as suit the video.

        With neither, a video that has an `order` gets exactly those steps.

        Args:
            video: A video with features like those of the training videos.
            k: The number of representatives, from 1 to the number of segments.
            lam: The cost λ of a representative, in the unit of the embedding's distances. A larger
                one gives fewer.
            min_length: The least length of every chapter and step, in seconds. A video that is
                shorter than this is one chapter.

        Returns:
            The representatives, each segment's assignment to one, the chapters and the steps.

        Raises:
            ModelError: If the method is untrained, or was trained on features of another size.
            InputError: If `video` is not a `Video`, `k` is out of range, both `k` and `lam` are
                given, the method has no λ, or `k` chapters of `min_length` do not fit.
            LimitError: If the video has more than `limits.MAX_SEGMENTS`, and the method needs all
                their distances. `supfl-time` and `chapters` do not.

        Examples:
            >>> import supfl_core as sf
            >>> video = sf.Task.from_arrays({"a": [[0], [1], [2], [8], [9], [10]]}, fps=1).videos[0]
            >>> sf.make_method("chapters").summarize(video, k=2).assignment.tolist()
            [1, 1, 1, 4, 4, 4]
        """
        n = as_video(video).n_segments
        if k is not None and lam is not None:
            raise InputError("Give k or lam, not both.")
        if lam is not None and not self.has_lam:
            raise InputError(f"Method {self.name} has no λ. Give k instead.")
        if k is not None and not is_whole(k, 1, n):
            raise InputError(
                f"k must be a whole number from 1 to {n}, the number of segments in video "
                f"{video.name!r}; got {k}."
            )
        if self.learns and not capabilities(self).problem:
            check_segment_count(n, what=f"Video {video.name!r}")
        self.check(video)
        video = _as_read_by(self, video)
        least = min(as_number(min_length, "min_length"), float(np.ptp(video.edges)))
        free = k is None and lam is None
        if free and video.order:
            k = min(len(video.order), n)
        check_room(video, k or 1, least)
        if free and (own := capabilities(self).steps):
            return own(video, least)
        summary = self._summarize(video, k, lam)
        if least and any(is_short(chapter, least) for chapter in summary.chapters):
            summary = _cut_anew(self, video, summary, k, least)
        if free and video.order:
            summary = _named_in_order(video, summary)
        return with_familiarity(self, video, with_long_steps(summary, least))

    def summary_of(
        self, video: Video, picks: Ints, assignment: Ints | None = None, lam: float | None = None
    ) -> Summary:
        """Complete picks into a summary, as `_summarize` must return.

        Args:
            video: The video that they were picked from.
            picks: (k,) segment numbers, in any order.
            assignment: (n,) each segment's pick. By default the nearest one in the embedding.
            lam: The λ that gave the picks, if any.

        Returns:
            A summary with one chapter for each pick.
        """
        return summary_from_picks(video, self.name, self.embed(video), picks, assignment, lam)

    def check(self, video: Video) -> None:
        """Refuse a video that this model cannot be applied to.

        Args:
            video: The video to be summarized or embedded.

        Raises:
            ModelError: If the method is untrained, or was trained on features of another size or
                on a signal that the video lacks.
            InputError: If `video` is not a `Video`.
        """
        as_video(video)
        if not self.learns:
            return
        if self.n_features is None:
            raise ModelError(f"Method {self.name} is not trained yet. Fit it, or load a model.")
        if (size := _as_read_by(self, video).features.shape[1]) != self.n_features:
            raise ModelError(
                f"The model was trained on features of size {self.n_features}, but video "
                f"{video.name!r} has features of size {size}. Train a model on these features."
            )

    def save(self, path: str | Path, *, force: bool = False) -> Path:
        """Write a model file, which `load_method` reads.

        Args:
            path: Where to write, by custom a name that ends in `.supfl`.
            force: Replace any file. Without it only an unchanged output of SupFL's is replaced, and
                not the file that this model was loaded from.

        Returns:
            The path of the file.

        Raises:
            ModelError: If the method learns and is not trained yet.
            InputError: If there is a file that may not be replaced.
            StorageError: If the file cannot be written.
        """
        if self.learns and self.n_features is None:
            raise ModelError(f"Method {self.name} is not trained yet, so there is nothing to save.")
        check_outputs([Path(path)], force=force, read_from=filter(None, [self.__supfl_file__]))
        state = self.state()
        content = {
            "method": self.name,
            "seed": self.seed,
            "settings": asdict(cast(Any, self.settings)),
            "spec": asdict(self.spec) if self.spec else None,
            "n_features": self.n_features,
            "k": self.k,
            "lam": self.lam,
            "trained_on": self.trained_on,
            "history": [asdict(epoch) for epoch in self.history],
            "values": dict(state.values),
        }
        familiarity = vars(self.__supfl_familiarity__ or NoSettings())
        arrays = {FAMILIARITY + name: array for name, array in familiarity.items()}
        return write_model(Path(path), content, arrays | dict(state.arrays))

    def state(self) -> State:
        """What `_fit` learned, for `save` to store. By default nothing."""
        return State()

    def restore(self, state: State) -> None:
        """Take back what `state` returned. The attributes set in `__init__` are restored first.

        Args:
            state: The arrays and values from the model file.
        """

    def _fit(self, train: list[Video], validation: list[Video], on_epoch: OnEpoch) -> None:
        """Learn. Subclasses that learn implement this.

        Args:
            train: At least one video. All are annotated, and their features have one size.
            validation: More such videos, to make choices on. May be empty.
            on_epoch: Call it with an `Epoch` after each one, and stop if it returns True.
        """

    def _embed(self, video: Video) -> Floats:
        """Compute the embedding. Subclasses that have one implement this.

        Args:
            video: A video that has passed `check`.

        Returns:
            (n, e) a row for each segment.
        """
        return video.features

    @abstractmethod
    def _summarize(self, video: Video, k: int | None, lam: float | None) -> Summary:
        """Pick representatives. Every subclass implements this.

        Args:
            video: A video that has passed `check`.
            k: A valid number of picks, or None.
            lam: λ, or None. It is None if `k` is given, or if `has_lam` is false.

        Returns:
            The summary, most easily made by `summary_of`.
        """

    def _usual_k(self, video: Video) -> int:
        """A number of picks for methods that cannot choose one for themselves.

        Args:
            video: The video to be summarized.

        Returns:
            The `k` of the training videos, or without those, a number that grows with √n.
        """
        return min(self.k or max(1, round(video.n_segments**0.5 / 1.2)), video.n_segments)

    def __supfl_capabilities__(self) -> Capabilities:
        """Override this to offer more. No plain name would be sure to be free in subclasses."""
        return Capabilities(self.embed)

    def __repr__(self) -> str:
        trained = f", fitted on {len(self.trained_on)} videos" if self.trained_on else ""
        return f"<Method {self.name}{trained}>"


def capabilities(method: Method[Any]) -> Capabilities:
    """Ask what a method can tell beyond its summaries.

    Args:
        method: Any method.

    Returns:
        Its functions, with None for those that it lacks.

    Raises:
        InputError: If `method` is something else, such as a method's name.
    """
    if not hasattr(method, "__supfl_capabilities__"):
        raise InputError(
            f"Expected a method, as make_method or load_method gives, not {type(method).__name__}."
        )
    offered = method.__supfl_capabilities__()

    def picking_signals(function: Any) -> Any:
        return function and (
            lambda video, *rest: function(_as_read_by(method, as_video(video)), *rest)
        )

    of_videos = ("appearance", "problem", "kernel", "steps")
    return replace(offered, **{name: picking_signals(getattr(offered, name)) for name in of_videos})


def _as_read_by(method: Method[Any], video: Video) -> Video:
    return as_trained(video, method.spec if method.learns else None)


def with_familiarity(method: Method[Any], video: Video, summary: Summary) -> Summary:
    """Mark a summary as unfamiliar if its video is unlike all that the method learned from.

    Args:
        method: The method that made the summary.
        video: Its video.
        summary: The summary.

    Returns:
        The summary as it is, or with `familiar` false and no confidence in any step.
    """
    known = method.__supfl_familiarity__
    if known is None or known.accepts(channels(_as_read_by(method, video))):
        return summary
    steps = summary.found_steps and tuple(replace(s, confidence=0.0) for s in summary.steps)
    return replace(summary, found_steps=steps, familiar=False)


def _cut_anew(
    method: Method[Any], video: Video, summary: Summary, k: int | None, min_length: float
) -> Summary:
    """The best cut into chapters of at least `min_length` seconds: `k` of them, if that is given.

    A method that cuts time itself solves its own problem again. Any other keeps its picks where it
    can, since they are all that it has to say.
    """
    own = capabilities(method).problem
    problem, lam = own(video) if own else Problem(distances(method.embed(video))), summary.lam
    if problem.solver != "intervals" or lam is None:
        problem, lam = Problem(problem.D, "intervals", preferring(summary, problem.D)), 0.0
    cut = problem.solve(k, None if k else lam, min_size=min_length, sizes=np.diff(video.edges))
    return method.summary_of(video, cut.representatives, cut.assignment, summary.lam)


def _named_in_order(video: Video, summary: Summary) -> Summary:
    pairs = zip(summary.chapters, video.order, strict=False)
    chapters = tuple(replace(chapter, name=name) for chapter, name in pairs)
    return replace(summary, chapters=chapters, found_steps=None)


def _common_feature_size(videos: Sequence[Video]) -> int:
    if len(sets := {video.spec.signals: video.name for video in videos}) > 1:
        found = "; ".join(f"{', '.join(own) or 'none'} in {name!r}" for own, name in sets.items())
        raise InputError(f"The training videos differ in their signals: {found}.")
    sizes = {video.features.shape[1]: video.name for video in videos}
    if len(sizes) > 1:
        found = ", ".join(f"{size} in {name!r}" for size, name in sizes.items())
        raise InputError(f"The training videos differ in feature size: {found}.")
    return int(next(iter(sizes)))


def summary_from_picks(
    video: Video,
    method: str,
    embedding: Floats,
    picks: Ints,
    assignment: Ints | None = None,
    lam: float | None = None,
) -> Summary:
    """Cluster the segments around `picks`, unless `assignment` does, and cut the chapters.

    Args:
        video: The video that they were picked from.
        method: The name to record in the summary.
        embedding: (n, e) the space in which segments go to their nearest pick.
        picks: (k,) segment numbers, in any order.
        assignment: (n,) each segment's pick.
        lam: The λ that gave the picks, if any.

    Returns:
        A summary with one chapter for each pick.
    """
    picks = np.unique(picks).astype(np.int64)
    if assignment is not None and np.all(np.diff(assignment) >= 0):
        stretches = assignment
    else:
        rows = distances(embedding[picks], to=embedding)
        stretches = assign_intervals(rows, picks)
        assignment = assign(rows, picks) if assignment is None else assignment
    return Summary(video.name, method, picks, assignment, chapters_of(video, stretches), lam)


def chapters_of(video: Video, stretches: Ints) -> tuple[Chapter, ...]:
    """Numbered chapters from an assignment in which each pick covers one stretch of time.

    Args:
        video: The video to cut.
        stretches: (n,) each segment's pick, never decreasing.

    Returns:
        Chapters that cover the whole video.
    """
    picks, firsts = np.unique(stretches, return_index=True)
    cuts = video.edges[np.append(firsts, video.n_segments)].tolist()
    return tuple(
        Chapter(cuts[i], cuts[i + 1], numbered(i + 1), int(pick)) for i, pick in enumerate(picks)
    )


def scores_on(videos: Sequence[Video], method: Method[Any], k: int) -> dict[str, float]:
    """Mean scores at `k` picks over those of the videos that are annotated.

    Args:
        videos: The videos to summarize.
        method: A method that is ready to summarize.
        k: The number of picks in each.

    Returns:
        Fractions by the score's name, such as "f1".
    """
    return mean_scores(
        available_scores(video, method.summarize(video, k=min(k, video.n_segments)))
        for video in videos
        if video.annotated
    )

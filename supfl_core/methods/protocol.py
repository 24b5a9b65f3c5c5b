"""What every method can do: learn, embed, summarize, save.

A subclass writes the hooks that `Method` begins with. The public calls after them check their
arguments, and leave marks and least lengths to `constraints`, what was trained on to `provenance`,
and the file to `model_file`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from supfl_core.base.annotations import Mark, Step
from supfl_core.base.arrays import Floats, Ints, as_whole, is_whole
from supfl_core.base.errors import InputError, ModelError
from supfl_core.base.limits import check_segment_count
from supfl_core.base.progress import Epoch, OnEpoch
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.summary import Summary, unnamed_steps
from supfl_core.base.video import Video, as_video, as_videos
from supfl_core.methods.constraints import Goal, Marks, cut_anew
from supfl_core.methods.model_file import State as State
from supfl_core.methods.model_file import save_method
from supfl_core.methods.problems import Problem
from supfl_core.methods.provenance import Provenance, as_unfamiliar
from supfl_core.methods.reference import NormalRun, learned_runs
from supfl_core.methods.verdict import Verdict
from supfl_core.selection import Piece, Selection, assign, assign_intervals, distances
from supfl_core.signals.marked_parts import marked_parts
from supfl_core.signals.sources import as_trained, recut
from supfl_core.system.progress_bar import progress_bar

SettingsT = TypeVar("SettingsT")


@dataclass(frozen=True)
class NoSettings:
    """For methods with nothing to set."""


class Method(ABC, Generic[SettingsT]):
    """A way to find the steps of a video. `make_method` makes one by name.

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
        learns_from_answers: Whether it also learns from videos that are not `exhaustive`.
        has_lam: Whether `summarize` takes `lam`.
        finds_steps: Whether it names steps and tells them from idle time. The others cut a video
            into unnamed stretches around their picks.
        tuning: Changes of settings for experiments to try on validation, most promising first.
        problem: If it has a λ, gives the problem that it solves for a video.
        kernel: If it has a DPP, gives at most so many of a video's segments, (m,), and the kernel
            on them, (m, m).
        settings: The instance of `settings_type` that is in use.
        trusted: The names of recordings that it never calls unfamiliar. They are not saved.
        provenance: What it was trained on. `fit` sets this and all below.
        k: The median number of key-steps in a training video.
        lam: The λ of a summary with neither k nor λ, if the method has one.
        reference: The runs that it learned its steps from, which `report` takes for normal.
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
    learns_from_answers: ClassVar[bool] = False
    has_lam: ClassVar[bool] = False
    finds_steps: ClassVar[bool] = False
    tuning: ClassVar[Sequence[Mapping[str, Any]]] = ()
    problem: Callable[[Video], Problem] | None = None
    kernel: Callable[[Video, int], tuple[Ints, Floats]] | None = None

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

    def _embed(self, video: Video) -> Floats:
        """Compute the embedding. Subclasses that have one implement this.

        Args:
            video: A video that has passed `check`.

        Returns:
            (n, e) a row for each segment.
        """
        return video.features

    def _fit(self, train: list[Video], validation: list[Video], on_epoch: OnEpoch) -> None:
        """Learn. Subclasses that learn implement this.

        Args:
            train: At least one video. Their features have one size, and all are annotated, but
                for those that come last if the method `learns_from_answers`.
            validation: More such videos, to make choices on. May be empty.
            on_epoch: Call it with an `Epoch` after each one, and stop if it returns True.
        """

    def state(self) -> State:
        """What `_fit` learned, for `save` to store. By default nothing."""
        return State()

    def restore(self, state: State) -> None:
        """Take back what `state` returned. The attributes set in `__init__` are restored first.

        Args:
            state: The arrays and values from the model file.
        """

    def _meet_goal(self, video: Video, goal: Goal) -> Summary:
        """Only a method that can itself heed marks or a least length overrides this."""
        own = self._summarize(video, goal.k, goal.lam)
        if goal.met_by(own):
            return own
        return replace(own, steps=cut_anew(video, goal, own, self.embed(video)), clusters=None)

    # The hooks end here.

    def __init__(self, seed: int = 0, **settings: Any) -> None:
        known = [setting.name for setting in fields(self.settings_type)]
        if unknown := sorted(settings.keys() - set(known)):
            offer = f"Its settings are {', '.join(known)}." if known else "It has no settings."
            raise InputError(f"Method {self.name} has no setting {unknown[0]!r}. {offer}")
        self.seed = as_whole(seed, "A seed", 0)
        self.settings: SettingsT = self.settings_type(**settings)
        self.trusted: frozenset[str] = frozenset()
        self.provenance = Provenance()
        self.k: int | None = None
        self.lam: float | None = None
        self.reference: tuple[NormalRun, ...] = ()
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
            unmarked: More videos of the task. Of these and of `train`, `supfl-time` learns from the
                marks of those that are not `exhaustive`, as a review leaves them.

        Returns:
            This method, trained.

        Raises:
            InputError: If these are not videos, if their features differ in size, or if the method
                learns and none is annotated.
            LimitError: If it learns, and more than `limits.MAX_SEGMENTS` of a video are marked.
        """
        validation = as_videos(() if validation is None else validation, "validation")
        train = as_videos(train, "train")
        given = [video for video in (*train, *validation) if video.annotated]
        parts = {v: x for v, x in zip(given, marked_parts(given), strict=True) if x.annotated}
        marked, held_out = ([parts[v] for v in some if v in parts] for some in (train, validation))
        if not marked:
            if not self.learns:
                return self
            raise InputError(
                f"Method {self.name} learns from videos with steps or marks, and got none."
            )
        for video in marked + held_out if self.learns else ():
            check_segment_count(video.n_segments, what=f"The marked part of video {video.name!r}")
        self.provenance = Provenance.of(list(parts), marked + held_out, self.learns)
        whole = [video for video in marked if video.marked_until is None] or marked
        self.k = round(float(np.median([len(video.representatives) for video in whole])))
        self.lam, self.history = None, []
        bar = progress_bar(f"Training {self.name}")

        def report(epoch: Epoch) -> bool:
            self.history.append(epoch)
            runs_done = epoch.run + epoch.number / max(epoch.total, 1)
            bar(runs_done, epoch.runs, f"{epoch.stage} epoch {epoch.number}")
            return bool(on_epoch and on_epoch(epoch))

        try:
            if self.learns_from_answers:
                others = dict.fromkeys([*train, *as_videos(unmarked, "unmarked")])
                marked += [
                    self.check(v) for v in others if not v.exhaustive and (v.marks or v.idle)
                ]
            self._fit(marked, held_out, report)
            ended = [part for v, part in parts.items() if v.marked_until is None or v.many_runs]
            self.reference = tuple(learned_runs(ended if self.finds_steps else (), self.summarize))
        except BaseException:
            self.provenance = Provenance()  # Half a model must not pass for a trained one.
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
        return self._embed(self.check(video))

    def appearance(self, video: Video) -> Floats:
        """Embed a video without any term for time, so that a step looks alike whenever it comes.

        Args:
            video: A video with features like those of the training videos.

        Returns:
            (n, e) a row for each segment. For most methods this is what `embed` gives.
        """
        return self.embed(video)

    def summarize(
        self,
        video: Video,
        k: int | None = None,
        lam: float | None = None,
        *,
        min_length: float = 0,
        marks: Iterable[Mark | Step] = (),
        exhaustive: bool = False,
    ) -> Summary:
        """Find exactly `k` steps, or those for `lam`, or as many as suit the video.

        With neither, a video that has an `order` gets exactly those steps. The video's own `marks`
        and `steps` are never looked at, so that scores stay blind.

        Args:
            video: A video with features like those of the training videos.
            k: The number of steps, from 1 to the number of segments.
            lam: The price λ of a step. A larger one gives fewer. For facility location it is in the
                unit of the embedding's distances.
            min_length: The least length of a step, in seconds. A video that is shorter than this is
                one step.
            marks: What a person has said, around which all else is solved. Each `Mark` lies in a
                step of its name, and a `Step` is kept whole. A mark named "(boundary)" is a cut,
                and from one named "(idle)" to the next mark there is no step.
            exhaustive: Whether `marks` has one for every step, so that no other is added.

        Returns:
            The steps, each with its representative.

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
        # Steps are found in the model's own segments, however the video was opened.
        cut = recut(video, self.spec) if self.finds_steps else video
        cut = cut if (k or 0) <= cut.n_segments else video
        seen = self.check(cut)
        goal = Goal.of(seen, k, lam, min_length, Marks.checked(marks, seen, exhaustive))
        found = self._meet_goal(seen, goal)
        found = replace(found, steps=goal.named(seen, found.steps))
        # A video that a person has marked needs no alarm.
        if not (goal.marks or video.name in self.trusted or self.provenance.is_familiar(seen)):
            found = as_unfamiliar(found)
        if cut is video:
            return found
        picks = video.segment_at(cut.centres).tolist()
        steps = tuple(replace(x, representative=picks[x.representative]) for x in found.steps)
        return replace(found, steps=steps, edges=video.edges, clusters=None)

    def summary_of(
        self,
        video: Video,
        picks: Ints | Selection | Piece,
        assignment: Ints | None = None,
        lam: float | None = None,
    ) -> Summary:
        """Complete picks into a summary, as `_summarize` must return.

        Args:
            video: The video that they were picked from.
            picks: (k,) segment numbers, in any order. Or an answer to the video's `problem`.
            assignment: (n,) each segment's pick. By default the answer's, or else the nearest one
                in the embedding.
            lam: The λ that gave the picks, if any.

        Returns:
            A summary with one step for each pick.
        """
        video = self.check(video)
        if isinstance(picks, Selection | Piece):
            assignment, picks = picks.assignment, picks.representatives
        if assignment is not None and np.all(np.diff(assignment) >= 0):
            stretches, clusters = assignment, None
        else:  # The clusters are scattered in time, so the steps are the best cut around the picks.
            embedding, picks = self.embed(video), np.unique(picks).astype(np.int64)
            rows = distances(embedding[picks], to=embedding)
            stretches = assign_intervals(rows, picks)
            clusters = assign(rows, picks) if assignment is None else assignment
        steps = unnamed_steps(video.edges, stretches)
        return Summary(video.name, self.name, steps, video.edges, lam, clusters=clusters)

    def check(self, video: Video) -> Video:
        """Refuse a video that this model cannot be applied to.

        Args:
            video: The video to be summarized or embedded.

        Returns:
            The video with just the signals that the model was trained on.

        Raises:
            ModelError: If the method is untrained, or was trained on features of another size or
                on a signal that the video lacks.
            InputError: If `video` is not a `Video`.
        """
        if not self.learns:
            with suppress(ModelError):  # It has learned nothing that another signal would spoil.
                return as_trained(as_video(video), self.spec)
            return video
        self._require_training()
        return self.provenance.readable(as_video(video))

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
        self._require_training()
        return save_method(self, Path(path), force)

    def _require_training(self) -> None:
        if self.learns and self.n_features is None:
            raise ModelError(f"Method {self.name} is not trained yet. Fit it, or load a model.")

    def learned_from(self, video: Video) -> bool:
        """Tell whether a recording was among the training or validation videos.

        Args:
            video: It is known by its content, whatever it is called now. Its name decides only
                where there is no content to compare.

        Returns:
            Whether its scores say nothing of new recordings.
        """
        return self.learns and self.provenance.includes(video)

    def with_names(self, names: Mapping[str, str | None]) -> Self:
        """Rename, merge and drop steps.

        Args:
            names: New names by the old. Steps that get one name become one step, and None makes a
                step idle time. A name that the model does not have is passed over.

        Returns:
            A model that reports its steps so, and is saved so. This one stays as it is.
        """
        return self

    @property
    def step_names(self) -> tuple[str, ...]:
        """The names of the steps that it finds. Empty unless it `finds_steps`."""
        return ()

    @property
    def verdict(self) -> Verdict | None:
        """What to expect in new recordings. None unless the method was tried on held-out marks."""
        return None

    @property
    def signal_worth(self) -> Mapping[str, tuple[float, float]]:
        """For each of several signals, the held-out share named right with it alone and without."""
        return {}

    @property
    def spec(self) -> FeatureSpec | None:
        """How the training videos' features were made."""
        return self.provenance.spec

    @property
    def n_features(self) -> int | None:
        """The size d of the training videos' features."""
        return self.provenance.n_features

    @property
    def trained_on(self) -> tuple[str, ...]:
        """The names that the training and validation videos had. See `learned_from`."""
        return self.provenance.names

    def __repr__(self) -> str:
        trained = f", fitted on {len(self.trained_on)} videos" if self.trained_on else ""
        return f"<Method {self.name}{trained}>"


def capabilities(method: Method[Any]) -> Method[Any]:
    """Make sure of a method, before asking for its `problem`, `kernel` or `signal_worth`.

    Args:
        method: Any method.

    Returns:
        The method. What it does not offer is None or empty.

    Raises:
        InputError: If `method` is something else, such as a method's name.
    """
    if not isinstance(method, Method):
        raise InputError(
            f"Expected a method, as make_method or load_method gives, not {type(method).__name__}."
        )
    return method

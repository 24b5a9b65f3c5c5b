"""What every method can do: learn, embed, summarize, save."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import InputError, ModelError
from supfl_core.base.progress import Epoch, OnEpoch
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.summary import Chapter, Summary, numbered
from supfl_core.base.video import Video
from supfl_core.scores.tally import available_scores, mean_scores
from supfl_core.selection import assign, assign_intervals, distances

SettingsT = TypeVar("SettingsT")


@dataclass(frozen=True)
class NoSettings:
    """For methods with nothing to set."""


@dataclass(frozen=True)
class State:
    """What a method learned: arrays, and small values that JSON can hold."""

    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    values: Mapping[str, Any] = field(default_factory=dict)


class Method(ABC, Generic[SettingsT]):
    """A way to pick representatives.

    A subclass sets the class attributes and implements `_summarize`. One that learns also
    implements `_fit`, `state` and `restore`, and `_embed` if it learns an embedding.
    """

    name: ClassVar[str]
    settings_type: ClassVar[type[Any]] = NoSettings
    """A frozen dataclass of JSON values, whose fields are the constructor's keywords."""
    learns: ClassVar[bool] = False
    has_lam: ClassVar[bool] = False
    tuning: ClassVar[Sequence[Mapping[str, Any]]] = ()
    """Changes of settings for experiments to try on validation videos, most promising first."""

    def __init__(self, seed: int = 0, **settings: Any) -> None:
        known = [setting.name for setting in fields(self.settings_type)]
        if unknown := sorted(settings.keys() - set(known)):
            offer = f"Its settings are {', '.join(known)}." if known else "It has no settings."
            raise InputError(f"Method {self.name} has no setting {unknown[0]!r}. {offer}")
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"A seed is a whole number from 0 up, not {seed!r}.")
        self.seed = int(seed)
        self.settings: SettingsT = self.settings_type(**settings)
        self.spec: FeatureSpec | None = None
        self.n_features: int | None = None
        self.k: int | None = None
        """The usual number of key-steps in a training video."""
        self.lam: float | None = None
        """The λ that best gives the marked number of steps (Remark 3)."""
        self.trained_on: tuple[str, ...] = ()
        self.history: list[Epoch] = []

    def fit(
        self,
        train: Sequence[Video],
        validation: Sequence[Video] | None = None,
        *,
        on_epoch: OnEpoch | None = None,
    ) -> Self:
        """Learn from the annotated videos among `train`, making choices on `validation`."""
        marked = [video for video in train if video.annotated]
        held_out = [video for video in validation or () if video.annotated]
        if not marked:
            if not self.learns:
                return self
            raise InputError(
                f"Method {self.name} learns from videos with steps or marks, and got none."
            )
        self.spec, self.n_features = marked[0].spec, _common_feature_size(marked + held_out)
        self.k = round(float(np.median([len(video.representatives) for video in marked])))
        self.trained_on = tuple(video.name for video in marked + held_out)
        self.lam, self.history = None, []

        def report(epoch: Epoch) -> bool:
            self.history.append(epoch)
            return bool(on_epoch and on_epoch(epoch))

        try:
            self._fit(marked, held_out, report)
        except BaseException:
            self.n_features = None  # Half a model must not pass for a trained one.
            raise
        return self

    def embed(self, video: Video) -> Floats:
        """The (n, e) embedding of the segments; their raw features if the method learns none."""
        self.check(video)
        return self._embed(video)

    def summarize(self, video: Video, k: int | None = None, lam: float | None = None) -> Summary:
        """Pick exactly `k` representatives, or those for `lam`, or as many as suit the video."""
        if k is not None and lam is not None:
            raise InputError("Give k or lam, not both.")
        if lam is not None and not self.has_lam:
            raise InputError(f"Method {self.name} has no λ. Give k instead.")
        if k is not None:
            n = video.n_segments
            if isinstance(k, bool) or not isinstance(k, int | np.integer) or not 1 <= k <= n:
                raise InputError(
                    f"k must be a whole number from 1 to {n}, the number of segments in video "
                    f"{video.name!r}; got {k}."
                )
        self.check(video)
        return self._summarize(video, k, lam)

    def summary_of(
        self, video: Video, picks: Ints, assignment: Ints | None = None, lam: float | None = None
    ) -> Summary:
        """Complete picks into a summary. Without `assignment`, segments go to the nearest pick."""
        return summary_from_picks(video, self.name, self.embed(video), picks, assignment, lam)

    def check(self, video: Video) -> None:
        """Refuse a video that this model cannot be applied to."""
        if not self.learns:
            return
        if self.n_features is None:
            raise ModelError(f"Method {self.name} is not trained yet. Fit it, or load a model.")
        if (size := video.features.shape[1]) != self.n_features:
            raise ModelError(
                f"The model was trained on features of size {self.n_features}, but video "
                f"{video.name!r} has features of size {size}. Train a model on these features."
            )

    def save(self, path: str | Path) -> Path:
        """Write a model file, which `load_method` reads."""
        from supfl_core.methods.model_file import save_method

        return save_method(self, Path(path))

    def state(self) -> State:
        return State()

    def restore(self, state: State) -> None:
        """Take back what `state` returned. The attributes set in `__init__` are restored first."""

    def _fit(self, train: list[Video], validation: list[Video], on_epoch: OnEpoch) -> None:
        """Learn. All videos are annotated and of one feature size; `validation` may be empty."""

    def _embed(self, video: Video) -> Floats:
        return video.features

    @abstractmethod
    def _summarize(self, video: Video, k: int | None, lam: float | None) -> Summary:
        """Summarize, given a valid `k`, or `lam`, or neither."""

    def _usual_k(self, video: Video) -> int:
        """A number of picks for methods that cannot choose one for themselves."""
        return min(self.k or max(1, round(video.n_segments**0.5 / 1.2)), video.n_segments)

    def __repr__(self) -> str:
        trained = f", fitted on {len(self.trained_on)} videos" if self.trained_on else ""
        return f"<Method {self.name}{trained}>"


def _common_feature_size(videos: Sequence[Video]) -> int:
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
    """Cluster the segments around `picks`, unless `assignment` does, and cut the chapters."""
    picks = np.unique(picks).astype(np.int64)
    if assignment is not None and np.all(np.diff(assignment) >= 0):
        stretches = assignment
    else:
        rows = distances(embedding[picks], to=embedding)
        stretches = assign_intervals(rows, picks)
        assignment = assign(rows, picks) if assignment is None else assignment
    return Summary(video.name, method, picks, assignment, chapters_of(video, stretches), lam)


def chapters_of(video: Video, stretches: Ints) -> tuple[Chapter, ...]:
    """Numbered chapters from an assignment in which each pick covers one stretch of time."""
    picks, firsts = np.unique(stretches, return_index=True)
    cuts = video.edges[np.append(firsts, video.n_segments)].tolist()
    return tuple(
        Chapter(cuts[i], cuts[i + 1], numbered(i + 1), int(pick)) for i, pick in enumerate(picks)
    )


def scores_on(videos: Sequence[Video], method: Method[Any], k: int) -> dict[str, float]:
    """Mean scores at `k` picks over those of the videos that are annotated."""
    return mean_scores(
        available_scores(video, method.summarize(video, k=min(k, video.n_segments)))
        for video in videos
        if video.annotated
    )

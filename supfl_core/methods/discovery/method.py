"""`discover_steps`, and the model that it gives, whose steps the user names, merges and splits."""

from collections.abc import Sequence
from copy import copy
from itertools import count
from typing import Self

import numpy as np

from supfl_core.base.arrays import Floats, as_whole
from supfl_core.base.errors import InputError
from supfl_core.base.progress import OnEpoch, Progress, no_progress
from supfl_core.base.video import Video, as_videos
from supfl_core.learning.pointwise import Projection, Scaling, channels
from supfl_core.methods.decoding import FINEST, LAM, Evidence, Label, coarsened
from supfl_core.methods.discovery.search import Looks, decoded, divided, fitted, shared_steps
from supfl_core.methods.model_file import State, prefixed, under
from supfl_core.methods.protocol import NoSettings
from supfl_core.methods.provenance import Provenance
from supfl_core.methods.step_method import StepMethod
from supfl_core.scores.picks import benchmark_k
from supfl_core.selection import distances, suggest_k
from supfl_core.selection.search import spread
from supfl_core.signals.sources import recut

WIDTH = 48
MOST_SEGMENTS = 3000  # Of a video in the search, which takes the square of that in memory.
MOST_STEPS = 100
_PARTS = {"_scaling": Scaling, "_projection": Projection, "_looks": Looks}


class DiscoveredSteps(StepMethod[NoSettings]):
    """A model of steps that were found without marks. `discover_steps` makes one.

    It summarizes and is saved like any other. `fit` finds steps anew, and takes nothing from the
    marks but their number. Nothing was held out to try it on, so its steps have no confidence.
    Each edit returns a new model, and leaves this one as it is.

    Args:
        seed: Not used, since nothing in it is random.
        **settings: There are none.
    """

    name = "discovered"
    _scaling: Scaling
    _projection: Projection
    _looks: Looks
    _stride: int  # The steps were found, and `_looks` reads them, on means of this many segments.
    _proposals: tuple[str, ...] = ()

    @property
    def steps(self) -> tuple[str, ...]:
        """The steps' names, in their usual order. One not yet named is numbered, as "Step 3"."""
        return self.step_names

    @property
    def proposed(self) -> tuple[str, ...]:
        """The names that came from a list by their place alone, and that nobody has confirmed."""
        unconfirmed = (name for name in self.steps if Label(name, "numbered") in self.labels)
        return tuple(name for name in unconfirmed if name in self._proposals)

    def renamed(self, step: str, name: str) -> Self:
        """Name a step. Giving it the name that it has confirms a proposal.

        Args:
            step: One of `steps`.
            name: Its new name.

        Returns:
            The changed model.

        Raises:
            InputError: There is no such step, the name is empty, or another step has it.
        """
        self._check(step)
        if not (name := " ".join(name.split())):
            raise InputError(f"Type a name for {step!r}.")
        others = {other.casefold(): other for other in self.steps if other != step}
        if (holder := others.get(name.casefold())) and holder not in self.proposed:
            raise InputError(f"Another step is called {holder!r}. If they are one, merge them.")
        changed = copy(self)
        # A proposal gives way to the user, and its step is numbered again.
        changed.labels = tuple(
            self._numbered(self.steps.index(holder)) if x.name == holder and not x.dropped else x
            for x in self.labels
        )
        return changed.with_names({step: name})

    def merged(self, step: str, into: str) -> Self:
        """Make two steps one. `split` takes them apart again.

        Args:
            step: The step that goes.
            into: The step that it becomes a part of.

        Returns:
            The changed model.

        Raises:
            InputError: One of them is not among `steps`.
        """
        self._check(step, into)
        return self.with_names({step: into}) if step != into else self

    def dropped(self, step: str) -> Self:
        """Count a step as idle time.

        Args:
            step: One of `steps`.

        Returns:
            The changed model.

        Raises:
            InputError: There is no such step, or it is the only one.
        """
        self._check(step)
        if len(self.steps) == 1:
            raise InputError(f"{step!r} is the only step left, so it cannot be dropped.")
        return self.with_names({step: None})

    def split(self, step: str, videos: Sequence[Video]) -> Self:
        """Make two steps of one: two that come in a row, or two that look alike.

        Args:
            step: One of `steps`. Its first part keeps the name, and the other is numbered.
            videos: Recordings of the task, best those that the steps were found in.

        Returns:
            The changed model. The other steps' boundaries may move a little.

        Raises:
            InputError: There is no such step, or it does not fall into two in these videos.
            ModelError: The videos' features are not like those that the steps were found in.
        """
        self._check(step)
        changed, labels = copy(self), list(self.labels)
        *merged, last = (i for i, x in enumerate(labels) if x.name == step and not x.dropped)
        if not merged:
            points = [self._coarse(recut(video, self.spec)) for video in as_videos(videos)]
            found = [decoded(own, self._looks, self.habits) for own in points]
            # The new label comes just after the old one, to keep the usual order.
            found = divided(points, [own + (own > last) for own in found], last, last + 1)
            if not any(last + 1 in own for own in found):
                raise InputError(f"{step!r} looks the same throughout, so it cannot be split.")
            changed._looks, changed.habits = fitted(points, found, len(labels) + 1)
            labels.insert(last, labels[last])
            last += 1
        labels[last] = self._numbered(self.steps.index(step) + 1)
        changed.labels = tuple(labels)
        return changed

    def _evidence(self, video: Video) -> Evidence:
        points = self._embed(video)
        coarse = self._looks.evidence(coarsened(points, self._stride))
        return coarse.at(np.arange(len(points)) // self._stride, self._stride)

    def state(self) -> State:
        steps = super().state()
        arrays = dict(steps.arrays)
        for part in _PARTS:
            arrays |= prefixed(part, vars(getattr(self, part)))
        values = {"stride": self._stride, "proposed": self.proposed}
        return State(arrays, values | dict(steps.values))

    def restore(self, state: State) -> None:
        super().restore(state)
        for part, cls in _PARTS.items():
            setattr(self, part, cls(**under(part, state.arrays)))
        self._stride, self._proposals = state.values["stride"], tuple(state.values["proposed"])

    def _fit(self, train: list[Video], validation: list[Video], on_epoch: OnEpoch) -> None:
        self._fit_embedding(train + validation)
        self._find(train + validation, benchmark_k(train), (), no_progress)

    def _fit_embedding(self, videos: Sequence[Video]) -> None:
        self._scaling = Scaling.fit([channels(video) for video in videos])
        self._projection = Projection.fit([self._centred(video) for video in videos], WIDTH)

    def _find(
        self, videos: Sequence[Video], count: int | None, order: Sequence[str], progress: Progress
    ) -> None:
        suggested, sizes = self._suggested(videos), [video.n_segments for video in videos]
        length = np.median(sizes) / max(count or 0, suggested)
        self._stride = int(np.ceil(max(length / FINEST, max(sizes) / MOST_SEGMENTS)))
        points = [self._coarse(video) for video in videos]
        found = shared_steps(points, count or suggested, progress)
        self.k, self.lam = int(max(own.max() for own in found)) + 1, LAM
        self._looks, self.habits = fitted(points, found, self.k)
        self._proposals = tuple(order) if len(order) == self.k else ()
        names = self._proposals or [f"Step {i + 1}" for i in range(self.k)]
        self.labels = tuple(Label(name, "numbered") for name in names)

    def _suggested(self, videos: Sequence[Video]) -> int:
        sample = [self.embed(videos[i]) for i in spread(np.arange(len(videos)), 12)]
        counts = [suggest_k(distances(spread(points, 500))) for points in sample]
        return min(int(np.ceil(np.median(counts))), MOST_STEPS)

    def _centred(self, video: Video) -> Floats:
        """Taking away a video's own mean takes away much of its lighting, place and person."""
        points = self._scaling(channels(video))
        return np.asarray(points - points.mean(axis=0))

    def _embed(self, video: Video) -> Floats:
        # At about unit length. The extra column keeps the levels of a single channel apart.
        points = self._projection(self._centred(video))
        points = np.pad(points, ((0, 0), (0, 1)), constant_values=0.3 if points.shape[1] > 3 else 1)
        return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True))

    def _coarse(self, video: Video) -> Floats:
        return coarsened(self.embed(video), self._stride)

    def _check(self, *steps: str) -> None:
        for step in (step for step in steps if step not in self.steps):
            raise InputError(f"There is no step {step!r}. The steps are {', '.join(self.steps)}.")

    def _numbered(self, place: int) -> Label:
        """A label with the first number after `place` that is free."""
        taken = {label.name for label in self.labels}
        names = (f"Step {number}" for number in count(place + 1))
        return Label(next(name for name in names if name not in taken), "numbered")


def discover_steps(
    videos: Sequence[Video],
    count: int | None = None,
    *,
    order: Sequence[str] = (),
    progress: Progress | None = None,
) -> DiscoveredSteps:
    """Find the steps that recordings of one procedure share. Marks and labels are not looked at.

    Args:
        videos: The recordings. The more there are, the better the steps.
        count: How many steps to find. By default as many as `order` has, or else `suggest_steps`.
        order: The steps' names in their usual order, such as `task.order`. If as many steps are
            found, they take these names as a proposal.
        progress: Called with the work done, all of it, and what is being done.

    Returns:
        A model, which finds those steps in these and in other videos.

    Raises:
        InputError: There is no video, their features differ, or `count` is not from 1 to 100.

    Examples:
        >>> import supfl_core as sf
        >>> frames = {name: np.repeat(np.eye(3), own, axis=0) for name, own in enumerate([8, 9])}
        >>> videos = sf.Task.from_arrays({str(k): v for k, v in frames.items()}, fps=1).videos
        >>> method = discover_steps(videos, 3).renamed("Step 1", "wash").dropped("Step 2")
        >>> [(step.name, step.start, step.end) for step in method.summarize(videos[0]).steps]
        [('wash', 0.0, 8.0), ('Step 3', 16.0, 24.0)]
    """
    videos, order = as_videos(videos), tuple(dict.fromkeys(order))
    count = (len(order) or None) if count is None else count
    if count is not None and as_whole(count, "The number of steps") > MOST_STEPS:
        raise InputError(f"At most {MOST_STEPS} steps can be looked for, not {count}.")
    method = _reading(videos)
    method._find(videos, count, order, progress or no_progress)
    return method


def suggest_steps(videos: Sequence[Video]) -> int:
    """Suggest how many steps to look for. It is a rule of thumb, so try the numbers near it too.

    Args:
        videos: Recordings of one procedure.

    Returns:
        The median of the numbers of chapters that `suggest_k` gives for a dozen of them.

    Raises:
        InputError: There is no video, or their features differ.
    """
    videos = as_videos(videos)
    return _reading(videos)._suggested(videos)


def _reading(videos: Sequence[Video]) -> DiscoveredSteps:
    """A model that can embed videos like these, and has no steps yet."""
    if not videos:
        raise InputError("Finding steps takes at least one video.")
    method = DiscoveredSteps()
    method.provenance = Provenance.of(videos, videos, learns=True)
    method._fit_embedding(videos)
    return method

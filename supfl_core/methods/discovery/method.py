"""`discover_steps`, and the model that it gives, whose steps the user names, merges and splits."""

from collections.abc import Sequence
from copy import copy
from dataclasses import fields, replace
from itertools import count, groupby
from typing import Any, Self

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.checks import as_whole
from supfl_core.base.errors import InputError, ModelError
from supfl_core.base.progress import Progress
from supfl_core.base.summary import FoundStep, Summary
from supfl_core.base.video import Video, as_videos
from supfl_core.learning.inputs import Projection
from supfl_core.learning.scaling import Scaling, channels
from supfl_core.methods.decoding import coarsened
from supfl_core.methods.discovery.search import divided, shared_steps
from supfl_core.methods.discovery.step_model import StepModel
from supfl_core.methods.facility import FacilityMethod
from supfl_core.methods.protocol import NoSettings, State
from supfl_core.selection import distances, suggest_k
from supfl_core.selection.search import spread

WIDTH = 48
FINEST = 28  # Segments in a typical step. Longer steps are read at a coarser pace.
MOST_SEGMENTS = 3000  # Of a video in the search, which takes the square of that in memory.
MOST_STEPS = 100
_PARTS = {"_scaling": Scaling, "_projection": Projection, "_steps": StepModel}


class DiscoveredSteps(FacilityMethod[NoSettings]):
    """A model of steps that were found without marks. `discover_steps` makes one.

    It summarizes and is saved like any other. Nothing was held out to try it on, so its steps have
    no confidence. Each edit returns a new model, and leaves this one as it is.

    Args:
        seed: Not used, since nothing in it is random.
        **settings: There are none.
    """

    name = "discovered"
    learns = True
    finds_steps = True
    solver = "intervals"
    _scaling: Scaling
    _projection: Projection
    _steps: StepModel
    _stride: int
    _names: tuple[str, ...]  # For each label. Merged ones share a name, and a dropped one has "".
    _proposed: tuple[str, ...] = ()

    @property
    def steps(self) -> tuple[str, ...]:
        """The steps' names, in their usual order. One not yet named is numbered, as "Step 3"."""
        return tuple(dict.fromkeys(filter(None, self._names)))

    @property
    def proposed(self) -> tuple[str, ...]:
        """The names that came from a list by their place alone, and that nobody has confirmed."""
        return tuple(name for name in self.steps if name in self._proposed)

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
        if (holder := others.get(name.casefold())) and holder not in self._proposed:
            raise InputError(f"Another step is called {holder!r}. If they are one, merge them.")
        # A proposal gives way to the user, and its step is numbered again.
        return self._with({holder: self._number(self.steps.index(holder))} if holder else {})._with(
            {step: name}
        )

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
        return self._with({step: into})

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
        return self._with({step: ""})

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
        changed, names = copy(self), list(self._names)
        label = max(i for i, name in enumerate(names) if name == step)
        if names.count(step) == 1:
            points = [self._coarse(video) for video in as_videos(videos)]
            # The new label comes just after the old one, to keep the usual order.
            labels = [own + (own > label) for own in map(self._steps.labels, points)]
            labels = divided(points, labels, label, label + 1)
            if not any(label + 1 in own for own in labels):
                raise InputError(f"{step!r} looks the same throughout, so it cannot be split.")
            changed._steps = StepModel.fit(points, labels, len(names) + 1)
            names.insert(label := label + 1, step)
        names[label] = self._number(self.steps.index(step) + 1)
        changed._names = tuple(names)
        return changed._with({})

    def fit(self, *arguments: Any, **keywords: Any) -> Self:
        """Refuse: these steps come from no marks.

        Args:
            *arguments: Those of `Method.fit`.
            **keywords: The same.

        Returns:
            Nothing.

        Raises:
            ModelError: Always.
        """
        raise ModelError('To learn from marks, fit make_method("supfl-time").')

    def summary_of(
        self, video: Video, picks: Ints, assignment: Ints | None = None, lam: float | None = None
    ) -> Summary:
        """Complete picks into a summary, with each chapter named after its likeliest step.

        Args:
            video: The video that they were picked from.
            picks: (k,) segment numbers, in any order.
            assignment: (n,) each segment's pick. By default the nearest one in the embedding.
            lam: The λ that gave the picks, if any.

        Returns:
            A summary with one chapter for each pick.
        """
        summary = super().summary_of(video, picks, assignment, lam)
        firsts = np.searchsorted(video.edges, [step.start for step in summary.steps])
        labels = np.add.reduceat(self._steps.surprise(self.embed(video)), firsts).argmin(axis=1)
        pairs = zip(summary.steps, labels, strict=True)
        steps = (self._named(step, self._names[i]) for step, i in pairs if self._names[i])
        return replace(summary, steps=tuple(steps))

    def _named(self, step: FoundStep, name: str) -> FoundStep:
        given = name not in self._proposed and not name.removeprefix("Step ").isdigit()
        return replace(step, name=name, naming="named" if given else "numbered")

    def state(self) -> State:
        """The arrays and the names, for `save`."""
        arrays = {f"{p}.{k}": v for p in _PARTS for k, v in vars(getattr(self, p)).items()}
        values = {"stride": self._stride, "names": self._names, "proposed": self.proposed}
        return State(arrays, values)

    def restore(self, state: State) -> None:
        """Take back what `state` returned.

        Args:
            state: The arrays and values from the model file.
        """
        for part, cls in _PARTS.items():
            setattr(self, part, cls(*(state.arrays[f"{part}.{f.name}"] for f in fields(cls))))
        self._stride, self._names = state.values["stride"], tuple(state.values["names"])
        self._proposed = tuple(state.values["proposed"])

    def _embed(self, video: Video) -> Floats:
        return _directions(self._projection(_centred(self._scaling, video)))

    def _coarse(self, video: Video) -> Floats:
        return coarsened(self.embed(video), self._stride)

    def _summarize(self, video: Video, k: int | None, lam: float | None) -> Summary:
        free = k is None and lam is None
        return self._own_summary(video, 0) if free else super()._summarize(video, k, lam)

    def _own_summary(self, video: Video, min_length: float) -> Summary:
        n, points = video.n_segments, self.embed(video)
        least = int(np.ceil(min_length / np.diff(video.edges).min() / self._stride - 1e-6))
        blocks = coarsened(points, self._stride)[: max(n // self._stride, 1)]
        labels = self._steps.labels(blocks, max(least, 1))
        labels = labels[(np.arange(n) // self._stride).clip(max=len(labels) - 1)]
        steps = []
        for name, group in groupby(range(n), lambda i: self._names[labels[i]]):
            own = np.array(list(group))
            pick = own[np.square(points[own] - points[own].mean(axis=0)).sum(axis=1).argmin()]
            start, end = video.edges[[own[0], own[-1] + 1]].tolist()
            steps += (
                [self._named(FoundStep(name, start, end, None, int(pick)), name)] if name else []
            )
        return Summary(video.name, self.name, tuple(steps), video.edges, self.lam)

    def _check(self, *steps: str) -> None:
        for step in (step for step in steps if step not in self.steps):
            raise InputError(f"There is no step {step!r}. The steps are {', '.join(self.steps)}.")

    def _number(self, place: int) -> str:
        return next(name for i in count(place + 1) if (name := f"Step {i}") not in self._names)

    def _with(self, names: dict[str, str]) -> Self:
        changed = copy(self)
        changed._names = tuple(names.get(name, name) for name in self._names)
        changed._proposed = tuple(name for name in self._proposed if name not in names)
        changed.k = len(changed.steps)
        return changed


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
    method = _reading(videos)
    count = (len(order) or _suggested(method, videos)) if count is None else count
    if as_whole(count, "The number of steps") > MOST_STEPS:
        raise InputError(f"At most {MOST_STEPS} steps can be looked for, not {count}.")
    sizes = [video.n_segments for video in videos]
    length = np.median(sizes) / max(count, _suggested(method, videos))
    method._stride = int(np.ceil(max(length / FINEST, max(sizes) / MOST_SEGMENTS)))
    points = [method._coarse(video) for video in videos]
    labels = shared_steps(points, count, progress or (lambda *_: None))
    k = method.k = int(max(own.max() for own in labels)) + 1
    method._steps = StepModel.fit(points, labels, k)
    method._proposed = order if len(order) == k else ()
    method._names = method._proposed or tuple(f"Step {i + 1}" for i in range(k))
    if (middle := videos[np.argsort(sizes)[len(sizes) // 2]]).n_segments <= MOST_SEGMENTS:
        method.lam = method.problem(middle).solve(k=min(k, middle.n_segments)).lam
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
    return _suggested(_reading(videos), videos)


def _suggested(method: DiscoveredSteps, videos: Sequence[Video]) -> int:
    sample = [method.embed(videos[i]) for i in spread(np.arange(len(videos)), 12)]
    counts = [suggest_k(distances(spread(points, 500))) for points in sample]
    return min(int(np.ceil(np.median(counts))), MOST_STEPS)


def _reading(videos: Sequence[Video]) -> DiscoveredSteps:
    """A model that can embed videos like these, and has no steps yet."""
    if not videos:
        raise InputError("Finding steps takes at least one video.")
    method = DiscoveredSteps()
    method._remember(videos, videos)
    method._scaling = Scaling.fit([channels(video) for video in videos])
    method._projection = Projection.fit([_centred(method._scaling, v) for v in videos], WIDTH)
    return method


def _centred(scaling: Scaling, video: Video) -> Floats:
    """Taking away a video's own mean takes away much of its lighting, its place and its person."""
    points = scaling(channels(video))
    return np.asarray(points - points.mean(axis=0))


def _directions(points: Floats) -> Floats:
    """At about unit length. The extra column keeps the levels of a single channel apart."""
    points = np.pad(points, ((0, 0), (0, 1)), constant_values=0.3 if points.shape[1] > 3 else 1)
    return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True))

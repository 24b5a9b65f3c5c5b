"""What the networks learn from: the marked recordings, aligned, and the targets that they give."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.video import Video
from supfl_core.learning.grouping import Grouping, describe, group
from supfl_core.methods.decoding import Habits, coarsened
from supfl_core.methods.supfl_time.alignment import (
    Alignment,
    Marked,
    align,
    chances_of,
    typical_gap,
)
from supfl_core.methods.supfl_time.ensemble import Ensemble
from supfl_core.methods.supfl_time.forgotten import with_forgotten
from supfl_core.methods.supfl_time.inputs import Inputs
from supfl_core.methods.supfl_time.settings import TimeSettings
from supfl_core.selection import assign, distances

LONGEST_STEP = 16  # In segments. Longer steps are read at a coarser pace.
LONGEST_GAP = 36  # The same for the time from one mark to the next, in the alignment.
LOOKS = 0.25  # How much a backbone's features count there, beside motion or sensors.


@dataclass(frozen=True, eq=False)
class Targets:
    """For each cell its mark (-1 for idle time), the chances of `Heads`, and two weights.

    `known` says how far anything is known of the cell, and `weight` how much its step counts.
    """

    owners: Ints
    middle: Floats
    boundary: Floats
    steps: Floats
    weight: Floats
    known: Floats

    def at(self, index: Ints) -> "Targets":
        """The targets of the video that plays the cells in `index`, which never goes back."""
        passed = np.cumsum(self.boundary)[index]
        boundary = np.diff(passed, prepend=passed[0]).clip(0, 1)
        played = Targets(*(values[index] for values in vars(self).values()))
        return replace(played, boundary=boundary)


@dataclass(frozen=True, eq=False)
class Lesson:
    """One recording at the networks' pace.

    Attributes:
        points: (n, d) its inputs.
        membership: (k, n) the chance that a cell lies in each mark's step. The rest is idle.
        steps: (k,) each mark's step.
        whole: Whether it is one run of the procedure, from its start to its end.
        known: (n,) how far each cell is known, if only some moments are.
    """

    points: Floats
    membership: Floats
    steps: Ints
    whole: bool = True
    known: Floats | None = None

    @property
    def owners(self) -> Ints:
        """(n,) the likeliest mark of each cell, or -1 for idle time."""
        return np.vstack([1 - self.membership.sum(axis=0), self.membership]).argmax(axis=0) - 1

    @property
    def labels(self) -> Ints:
        """(n,) the likeliest step of each cell, or -1 for idle time."""
        return np.append(self.steps, -1)[self.owners]

    @property
    def middles(self) -> Ints:
        """(k,) the middle of each mark's step, which is a steadier target than the mark."""
        held = self.membership.cumsum(axis=1)
        return np.asarray((held > held[:, -1:] / 2).argmax(axis=1))

    @property
    def pauses(self) -> Floats:
        """(k − 1,) 1 after each step that idle time parts from the next, and else 0."""
        return (np.diff(np.cumsum(self.owners < 0)[self.middles]) > 0).astype(float)

    def targets(self, n_steps: int, length: float) -> Targets:
        membership, chances = self.membership, chances_of(self.membership, self.steps, n_steps)
        sizes = membership.sum(axis=1, keepdims=True).clip(min=0.5)
        offsets = np.arange(len(chances)) - self.middles[:, None]
        widths = np.minimum(sizes / 4, length / 6).clip(min=0.7)
        change = np.diff(membership, axis=1, prepend=membership[:, :1])
        # Recall counts a short step as much as a long one, and precision does not.
        weight = (membership * np.sqrt(length / sizes)).sum(axis=0) + chances[:, -1]
        return Targets(
            owners=self.owners,
            middle=(membership * np.exp(-((offsets / widths) ** 2) / 2)).sum(axis=0).clip(max=1),
            boundary=np.maximum(change.clip(min=0).sum(axis=0), -change.clip(max=0).sum(axis=0)),
            steps=chances,
            weight=weight if self.known is None else weight * self.known,
            known=np.full(len(chances), float(self.known is None)),
        )


@dataclass(frozen=True, eq=False)
class Course:
    """All that some marked recordings teach, before any network is trained.

    Attributes:
        ensemble: How recordings are read, as yet without networks.
        lessons: One for each recording.
        names: Of each step; empty where none of its marks has one.
        habits: The steps' order, lengths and pauses.
        idle_unclear: Whether the marks could not tell if there are pauses between the steps.
    """

    ensemble: Ensemble
    lessons: list[Lesson]
    names: tuple[str, ...]
    habits: Habits
    idle_unclear: bool

    @classmethod
    def of(cls, videos: Sequence[Video], settings: TimeSettings) -> Self:
        """Weigh the channels by the marks' rough outline, align, and weigh them again by that."""
        gap = typical_gap([video.representatives for video in videos], videos[0].n_segments)
        stride, has_idle = int(np.ceil(gap / LONGEST_GAP)), videos[0].has_idle
        marked = [Marked.of(video, stride) for video in videos]

        def read(inputs: Inputs, alignment: Alignment) -> tuple[Inputs, Grouping]:
            """Sort the marks into steps, and fit inputs that tell those apart."""
            pairs = list(zip(videos, alignment.memberships, strict=True))
            looks = [describe(coarsened(inputs(video), stride), own + 1e-9) for video, own in pairs]
            names = [[name if settings.use_names else "" for name in x.names] for x in marked]
            grouping = group(looks, names, round(float(np.median(list(map(len, names))))))
            labels = [
                np.repeat(Lesson(own, own, steps).labels, stride)[: video.n_segments]
                for (video, own), steps in zip(pairs, grouping.steps, strict=True)
            ]
            return Inputs.fit(videos, labels), grouping

        alignment = Alignment([each.outline() for each in marked])
        inputs, grouping = read(Inputs.fit(videos), alignment)
        if not all(each.is_exact for each in marked) or not settings.time_clusters:
            points = [coarsened(inputs(video), stride) for video in videos]
            for view in inputs.views[1:]:
                # A backbone's features drift smoothly, which says little of where a step ends.
                points = [x - (1 - LOOKS) * inputs.in_view(x, view) for x in points]
            if settings.time_clusters:
                alignment = align(points, marked, grouping.steps, has_idle)
                completed = with_forgotten(points, marked, grouping.steps, alignment)
                if sum(len(steps) for _, steps in completed) > sum(map(len, grouping.steps)):
                    marked = [each for each, _ in completed]
                    alignment = align(points, marked, [steps for _, steps in completed], has_idle)
            else:
                alignment = Alignment(list(map(nearest_marks, points, (m.marks for m in marked))))
            inputs, grouping = read(inputs, alignment)

        length = max(alignment.length * stride, 1)
        whole = [video.n_segments for video in videos if video.marked_until is None]
        pace, usual = int(np.ceil(length / LONGEST_STEP)), float(np.median(whole or [0]))
        ensemble = Ensemble(inputs, length, pace, settings.context, usual_size=usual)
        lessons = []
        for video, own, steps in zip(videos, alignment.memberships, grouping.steps, strict=True):
            if settings.time_clusters and (fine := Marked.of(video, pace)).is_exact:
                membership = fine.outline()
            else:
                membership = coarsened(np.repeat(own.T, stride, axis=0)[: video.n_segments], pace).T
            one_run = video.marked_until is None and ensemble.is_one_run(video.n_segments)
            lessons.append(Lesson(ensemble.coarse(inputs(video)), membership, steps, one_run))
        sizes = [each.membership.sum(axis=1).clip(min=0.5) * pace / length for each in lessons]
        pauses = None if has_idle is False else [each.pauses for each in lessons]
        habits = Habits.fit(grouping.steps, sizes, len(grouping.names), pauses)
        habits = habits.without_pauses() if has_idle is False else habits
        return cls(ensemble, lessons, grouping.names, habits, alignment.unclear)

    def outlined(self, video: Video) -> Lesson:
        """A lesson from a further recording's marks as they stand, of the steps that are known.

        Where only some moments were marked, each speaks for the third of a step around it.
        """
        ensemble = self.ensemble
        marked, length = Marked.of(video, int(ensemble.stride)), ensemble.length / ensemble.stride
        kept = [i for i, name in enumerate(marked.names) if name and name in self.names]
        steps = np.array([self.names.index(marked.names[i]) for i in kept], np.int64)
        membership = marked.outline(np.inf if video.exhaustive else max(length / 6, 0.5))[kept]
        points, whole = (
            ensemble.coarse(ensemble.inputs(video)),
            ensemble.is_one_run(video.n_segments),
        )
        known = np.maximum(membership.sum(axis=0) > 0.5, marked.idle).astype(float)
        return Lesson(points, membership * (membership > 0.5), steps, whole, known)


def nearest_marks(embedding: Floats, marks: Ints) -> Floats:
    """(k, n) the paper's clusters, eq. (5)."""
    picks = np.unique(marks)
    nearest = assign(distances(embedding[picks], to=embedding), picks)
    return np.asarray(nearest == marks[:, None], np.float32)

"""The network's training targets, made from marks alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.base.video import Video
from supfl_core.learning.grouping import Grouping, describe, group
from supfl_core.methods.supfl_time.alignment import (
    ALWAYS,
    Alignment,
    Chain,
    Prior,
    likeliest_prior,
    misfit,
    step_statistics,
)
from supfl_core.methods.supfl_time.ensemble import Ensemble
from supfl_core.methods.supfl_time.settings import TimeSettings
from supfl_core.selection import assign, distances

REALIGNMENTS = 2
CLEARLY_BETTER = 0.99


@dataclass(frozen=True, eq=False)
class AlignedVideo:
    """One video at the network's pace: features (n, d), and for each mark a segment and a step.

    `whole` says that it is one run of the procedure, from its start to its end.
    """

    points: Floats
    representatives: Ints
    steps: Ints
    alignment: Alignment
    whole: bool = True

    def targets(self, n_steps: int, length: float) -> "Targets":
        membership, idle = self.alignment.membership, self.alignment.idle
        sizes = membership.sum(axis=1, keepdims=True)
        offsets = np.arange(len(idle)) - self.representatives[:, None]
        widths = np.minimum(sizes / 4, length / 6).clip(min=0.7)
        owners = np.where(membership.max(axis=0) >= idle, membership.argmax(axis=0), -1)
        owners[self.representatives] = np.arange(len(self.representatives))
        return Targets(
            owners=owners,
            middle=(membership * np.exp(-((offsets / widths) ** 2) / 2)).sum(axis=0).clip(max=1),
            boundary=self.alignment.boundaries,
            steps=self.alignment.chances(self.steps, n_steps),
            # Recall counts a short step as much as a long one, and precision does not.
            weight=(membership * np.sqrt(length / sizes)).sum(axis=0) + idle,
        )


@dataclass(frozen=True, eq=False)
class Targets:
    """For each segment its mark (-1 for idle time), the chances of `Heads`, and its weight."""

    owners: Ints
    middle: Floats
    boundary: Floats
    steps: Floats
    weight: Floats

    def at(self, index: Ints) -> "Targets":
        """The targets of the video that plays the segments in `index`, which never goes back."""
        passed = np.cumsum(self.boundary)[index]
        boundary = np.diff(passed, prepend=passed[0]).clip(0, 1)
        return Targets(
            self.owners[index], self.middle[index], boundary, self.steps[index], self.weight[index]
        )


def align_videos(
    videos: Sequence[Video], ensemble: Ensemble, settings: TimeSettings
) -> tuple[list[AlignedVideo], tuple[str, ...]]:
    """Each video aligned with its marks, and the steps' names (empty where there is none)."""
    points, marks, names = _at_pace(videos, ensemble, settings)
    if settings.time_clusters:
        alignments = _stretches(videos, points, marks, names, ensemble)
        marks = [_middles(alignment, m) for alignment, m in zip(alignments, marks, strict=True)]
    else:
        alignments = list(map(nearest_marks, points, marks))
    grouping = _grouped(points, alignments, names)
    whole = [v.marked_until is None and ensemble.is_one_run(v.n_segments) for v in videos]
    return list(map(AlignedVideo, points, marks, grouping.steps, alignments, whole)), grouping.names


def rough_steps(videos: Sequence[Video], ensemble: Ensemble, settings: TimeSettings) -> list[Ints]:
    """For each video, (n,) the step of the mark that is nearest in time to each segment."""
    points, marks, names = _at_pace(videos, ensemble, settings)
    owners = [
        np.searchsorted((own[:-1] + own[1:]) / 2, np.arange(len(rows)))
        for rows, own in zip(points, marks, strict=True)
    ]
    alignments = [Alignment.of(own, len(m)) for own, m in zip(owners, marks, strict=True)]
    steps = _grouped(points, alignments, names).steps
    return [
        step[own][np.arange(video.n_segments) // int(ensemble.stride)]
        for video, step, own in zip(videos, steps, owners, strict=True)
    ]


def _at_pace(
    videos: Sequence[Video], ensemble: Ensemble, settings: TimeSettings
) -> tuple[list[Floats], list[Ints], list[list[str]]]:
    """Each video's features, marks and their names, at the networks' pace."""
    marks, names = [], []
    for video in videos:
        segments, kept = np.unique(video.representatives // int(ensemble.stride), return_index=True)
        given = video.representative_names
        marks.append(segments)
        names.append([given[i] if settings.use_names else "" for i in kept])
    return [ensemble.coarse(ensemble.inputs(video)) for video in videos], marks, names


def nearest_marks(embedding: Floats, marks: Ints) -> Alignment:
    """The paper's clusters, eq. (5)."""
    nearest = assign(distances(embedding[marks], to=embedding), marks)
    return Alignment.of(np.searchsorted(marks, nearest), len(marks))


def _grouped(
    points: Sequence[Floats], alignments: Sequence[Alignment], names: Sequence[Sequence[str]]
) -> Grouping:
    descriptions = [describe(p, a.membership) for p, a in zip(points, alignments, strict=True)]
    return group(descriptions, names, round(float(np.median([len(each) for each in names]))))


def _stretches(
    videos: Sequence[Video],
    points: Sequence[Floats],
    marks: Sequence[Ints],
    names: Sequence[Sequence[str]],
    ensemble: Ensemble,
) -> list[Alignment]:
    """Marks of step starts give the boundaries outright. For other marks they are inferred, from
    each video alone at first, and then with what all videos say about each step."""
    length, stride = ensemble.length / ensemble.stride, int(ensemble.stride)
    alignments = {
        i: _from_starts(video, marks[i], stride)
        for i, video in enumerate(videos)
        if video.marks and video.marks_at == "start"
    }
    unknown = [i for i in range(len(videos)) if i not in alignments]
    prior = likeliest_prior([points[i] for i in unknown], [marks[i] for i in unknown], length)
    chains = {i: Chain(points[i], marks[i], length, _idle(videos[i], stride)) for i in unknown}

    def aligned(prior: Prior) -> tuple[list[Alignment], float]:
        known = alignments | {i: chain.align(prior) for i, chain in chains.items()}
        current = [known[i] for i in range(len(videos))]
        for _ in range(REALIGNMENTS):
            steps = _grouped(points, current, names).steps
            statistics = step_statistics(points, steps, current, prior)
            for i, chain in chains.items():
                current[i] = chain.align(prior, statistics[i])
        return current, misfit(points, steps, current)

    (usual, cost), (pausing, less) = aligned(prior), aligned(Prior(prior.spread, *ALWAYS))
    return pausing if less < CLEARLY_BETTER * cost else usual


def _from_starts(video: Video, marks: Ints, stride: int) -> Alignment:
    starts = np.sort([mark.time for mark in video.marks])
    opened = np.searchsorted(starts, _centres(video, stride), side="right")
    shared = opened[marks][:, None] == opened
    owners = np.where(shared.any(axis=0) & ~_idle(video, stride), shared.argmax(axis=0), -1)
    while len(empty := np.setdiff1d(np.arange(len(marks)), owners)):
        owners[marks[empty]] = empty
    return Alignment.of(owners, len(marks))


def _centres(video: Video, stride: int) -> Floats:
    firsts = np.arange(0, video.n_segments, stride)
    return np.asarray(video.centres[(firsts + stride // 2).clip(max=video.n_segments - 1)])


def _idle(video: Video, stride: int) -> Bools:
    """Which of the networks' segments the user marked as idle time."""
    starts, ends = np.reshape(video.idle, (-1, 2)).T
    centres = _centres(video, stride)[:, None]
    return np.asarray(((starts <= centres) & (centres < ends)).any(axis=1))


def _middles(alignment: Alignment, marks: Ints) -> Ints:
    """The middle of each mark's step, which is a steadier target than the mark."""
    held = alignment.membership.cumsum(axis=1)
    middles = (held > held[:, -1:] / 2).argmax(axis=1)
    return middles if np.all(np.diff(middles) > 0) else marks

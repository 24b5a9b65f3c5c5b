"""From marked recordings to lessons, and from lessons to networks.

Adam minimises the three losses of eq. (6), and a loss for each other head.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.video import Video
from supfl_core.learning.algorithm import nearest_clusters
from supfl_core.learning.grouping import describe, group
from supfl_core.learning.losses import by_condition, sampled_losses
from supfl_core.learning.pointwise import unit_radius
from supfl_core.learning.runtime import as_arrays, as_parameters, as_tensor, check_finite
from supfl_core.methods.decoding import Habits, coarsened
from supfl_core.methods.supfl_time.alignment import Marked, Outline, align, sizes, typical_gap
from supfl_core.methods.supfl_time.inputs import Inputs, SignalGroup
from supfl_core.methods.supfl_time.network import (
    CostWeights,
    Ensemble,
    Heads,
    TimeSettings,
    forward,
    initial_weights,
    network_inputs,
)

LONGEST_STEP = 16  # In segments. Longer steps are read at a coarser pace.
LONGEST_GAP = 36  # The same for the time from one mark to the next, in the alignment.
LOOKS = 0.25  # How much a backbone's features count there, beside motion or sensors.

BATCH_VIDEOS = 2
MIN_UPDATES, MAX_UPDATES = 7, 40  # In an epoch, however few or many the videos.
MAX_CROP = 800
ANSWER_REACH = 200
SAMPLES = 4
MARGIN = 0.5  # λ/|G| for a step of typical length.
WARP = 0.25
MIX = 0.15
FEATURE_DROPOUT = 0.25
DROPOUT = 0.2
PLACE_DROPOUT = 0.2  # Share of videos that are seen as if they were part of a longer recording.
SIGNAL_DROPOUT = 0.5  # Share that lack one of several signals, so that each is learned.
WEIGHT_DECAY = 0.05


class Targets(NamedTuple):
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
        return Targets._make(values[index] for values in self)._replace(boundary=boundary)


@dataclass(frozen=True, eq=False)
class Lesson(Outline):
    """One recording at the networks' pace.

    Attributes:
        points: (n, d) its inputs.
        one_run: Whether it is one run of the procedure, from its start to its end.
        known: (n,) how far each cell is known, if only some moments are.
    """

    points: Floats
    one_run: bool
    known: Floats | None = None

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
        membership, chances = self.membership, self.chances(n_steps)
        cells = membership.sum(axis=1, keepdims=True).clip(min=0.5)
        offsets = np.arange(len(chances)) - self.middles[:, None]
        widths = np.minimum(cells / 4, length / 6).clip(min=0.7)
        change = np.diff(membership, axis=1, prepend=membership[:, :1])
        # Recall counts a short step as much as a long one, and precision does not.
        weight = (membership * np.sqrt(length / cells)).sum(axis=0) + chances[:, -1]
        return Targets(
            owners=self.owners,
            middle=(membership * np.exp(-((offsets / widths) ** 2) / 2)).sum(axis=0).clip(max=1),
            boundary=np.maximum(change.clip(min=0).sum(axis=0), -change.clip(max=0).sum(axis=0)),
            steps=chances,
            weight=weight if self.known is None else weight * self.known,
            known=np.full(len(chances), float(self.known is None)),
        )


class Course:
    """All that some marked recordings teach.

    Attributes:
        ensemble: How recordings are read, as yet without networks.
        lessons: One for each of the `videos`.
        names: Of each step; empty where none of its marks has one.
        habits: The steps' order, lengths and pauses.
        idle_unclear: Whether the marks could not tell if there are pauses between the steps.
    """

    def __init__(self, videos: list[Video], settings: TimeSettings, weights: CostWeights) -> None:
        """Weigh the channels by the marks' rough outline, align, and weigh them again by that."""
        self.videos, self.settings, self.idle_unclear = videos, settings, False
        gap = typical_gap([video.representatives for video in videos], videos[0].n_segments)
        stride, has_idle = int(np.ceil(gap / LONGEST_GAP)), videos[0].has_idle
        marked = [Marked.of(video, stride) for video in videos]
        inputs, marked = self._tell_apart(Inputs.fit(videos), marked, stride)
        if not all(own.is_exact for own in marked) or not settings.time_clusters:
            points = [coarsened(inputs(video), stride) for video in videos]
            for view in inputs.views[1:]:
                # A backbone's features drift smoothly, which says little of where a step ends.
                points = [x - (1 - LOOKS) * inputs.only(x, view.signals) for x in points]
            if settings.time_clusters:
                marked, self.idle_unclear = align(points, marked, has_idle)
            else:
                pairs = zip(marked, points, strict=True)
                marked = [replace(own, membership=_nearest(x, own.marks)) for own, x in pairs]
            inputs, marked = self._tell_apart(inputs, marked, stride)

        length = max(float(sizes(marked).mean()) * stride, 1)
        whole = [video.n_segments for video in videos if video.marked_until is None]
        pace, usual = int(np.ceil(length / LONGEST_STEP)), float(np.median(whole or [0]))
        self.ensemble = Ensemble(inputs, settings, weights, length, pace, usual)
        self.lessons: list[Lesson] = []
        for video, own in zip(videos, marked, strict=True):
            if settings.time_clusters and (fine := Marked.of(video, pace)).is_exact:
                membership = fine.membership
            else:
                by_segment = np.repeat(own.membership.T, stride, axis=0)[: video.n_segments]
                membership = coarsened(by_segment, pace).T
            seen = coarsened(inputs(video), pace)
            one_run = video.marked_until is None and self.ensemble.is_one_run(video.n_segments)
            self.lessons.append(Lesson(membership, own.steps, seen, one_run))
        lengths = [sizes([own]).clip(min=0.5) * pace / length for own in self.lessons]
        pauses = [own.pauses for own in self.lessons]
        habits = Habits.fit([own.steps for own in marked], lengths, len(self.names), pauses)
        self.habits = habits.without_pauses() if has_idle is False else habits

    def _tell_apart(
        self, inputs: Inputs, marked: list[Marked], stride: int
    ) -> tuple[Inputs, list[Marked]]:
        """Sort the marks into steps, and fit inputs that tell those apart."""
        looks = [
            describe(coarsened(inputs(video), stride), own.membership + 1e-9)
            for video, own in zip(self.videos, marked, strict=True)
        ]
        names = [[name if self.settings.use_names else "" for name in x.names] for x in marked]
        grouping = group(looks, names, round(float(np.median(list(map(len, names))))))
        self.names = grouping.names
        marked = [replace(x, steps=steps) for x, steps in zip(marked, grouping.steps, strict=True)]
        labels = [
            np.repeat(own.labels, stride)[: video.n_segments]
            for video, own in zip(self.videos, marked, strict=True)
        ]
        return Inputs.fit(self.videos, labels), marked

    def lesson(self, video: Video) -> Lesson:
        """Of a further recording, it has the marks of known steps, as they stand.

        Where only some moments were marked, each speaks for the third of a step around it.
        """
        if video in self.videos:
            return self.lessons[self.videos.index(video)]
        ensemble, pace = self.ensemble, int(self.ensemble.stride)
        reach = np.inf if video.exhaustive else max(ensemble.length / pace / 6, 0.5)
        marked = Marked.of(video, pace, reach)
        kept = [i for i, name in enumerate(marked.names) if name and name in self.names]
        steps = np.array([self.names.index(marked.names[i]) for i in kept], np.int64)
        membership, points = marked.membership[kept], coarsened(ensemble.inputs(video), pace)
        known = np.maximum(membership.sum(axis=0) > 0.5, marked.idle).astype(float)
        one_run = ensemble.is_one_run(video.n_segments)
        return Lesson(membership * (membership > 0.5), steps, points, one_run, known)

    def labels(self, video: Video) -> Ints:
        """(n,) the step of each of a video's segments by its marks, or -1."""
        return np.repeat(self.lesson(video).labels, int(self.ensemble.stride))[: video.n_segments]

    def train(
        self, answered: Sequence[Video], rng: np.random.Generator
    ) -> Iterator[tuple[Ensemble, Mapping[str, float], Mapping[str, float]]]:
        """Yield a new network for each view before any update, and then after each epoch.

        With them come the first one's mean losses, and the shares of the conditions that it broke.
        """
        answers = list(map(self.lesson, answered))
        trainings = [self._epochs(view, answers, rng) for view in self.ensemble.inputs.views]
        for states in zip(*trainings, strict=True):
            networks, records = zip(*states, strict=True)
            yield replace(self.ensemble, networks=networks), *by_condition(records[0])

    def _epochs(
        self, view: SignalGroup, answers: Sequence[Lesson], rng: np.random.Generator
    ) -> Iterator[tuple[Mapping[str, Floats], list[list[float]]]]:
        """Each batch has whole lessons, and the stretch around one of the `answers`."""
        ensemble, settings, lessons = self.ensemble, self.settings, self.lessons
        length, n_features = ensemble.length / ensemble.stride, lessons[0].points.shape[1]

        def example(lesson: Lesson) -> tuple[Floats, Targets]:
            seen = ensemble.inputs.only(lesson.points, view.signals)
            inputs = network_inputs(seen, settings.context, lesson.one_run)
            return inputs, lesson.targets(len(self.names), length)

        examples = list(map(example, lessons))
        answered = [example(own) for own in answers if np.any(own.known)]
        parameters = as_parameters(initial_weights(examples[0][0].shape[1], len(self.names), rng))
        optimizer = torch.optim.AdamW(
            parameters.values(), betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True
        )
        ranges = ensemble.inputs.signals
        signals = [ranges[name] for name in view.signals or ranges]
        updates = min(max(-(-len(lessons) // BATCH_VIDEOS), MIN_UPDATES), MAX_UPDATES)
        rates = _learning_rates(settings.learning_rate, updates * settings.epochs)
        order = chain.from_iterable(rng.permutation(len(lessons)) for _ in count())
        dropout, weight = _Dropout(rng), 1 if settings.loss_weight is None else settings.loss_weight
        for number in range(settings.epochs + 1):
            records: list[list[float]] = []
            for _ in range(updates if number else 1):
                batch = [examples[i] for i in islice(order, BATCH_VIDEOS)]
                if answered:
                    batch.append(_around_an_answer(*answered[rng.integers(len(answered))], rng))
                others = [examples[rng.integers(len(examples))][0] for _ in batch]
                batch = [_augmented(x, y, others.pop(0), n_features, rng) for x, y in batch]
                inputs, wanted = zip(*batch, strict=True)
                for each in inputs:
                    if rng.random() < PLACE_DROPOUT:
                        each[:, n_features : n_features + 1] = 0
                    if len(signals) > 1 and rng.random() < SIGNAL_DROPOUT:
                        each[:, slice(*signals[rng.integers(len(signals))])] = 0
                stacked, lengths = as_tensor(np.concatenate(inputs)), list(map(len, inputs))
                heads = forward(parameters, stacked, lengths, settings.context, _take, dropout)
                loss = _heads_loss(heads, wanted)
                # Without a weight, eq. (6) is only measured, once in an epoch.
                if weight or not records:
                    paper, record = _paper_loss(heads.embedding, wanted[0], length, settings, rng)
                    loss = loss + weight * paper if weight else loss
                    records.append(record)
                if number:
                    optimizer.param_groups[0]["lr"] = next(rates)
                    optimizer.zero_grad()
                    torch.autograd.backward(loss)
                    optimizer.step()
            # Half precision is plenty, and halves the model file.
            weights = as_arrays({name: x.half().float() for name, x in parameters.items()})
            check_finite(weights)
            yield weights, records
            if not settings.time_clusters:
                examples = [example(self._reclustered(own, weights)) for own in lessons]

    def _reclustered(self, lesson: Lesson, network: Mapping[str, Floats]) -> Lesson:
        """Algorithm 1's other half: eq. (5) in the current embedding."""
        networks = (network,) * len(self.ensemble.inputs.views)
        reader = replace(
            self.ensemble, networks=networks, weights=CostWeights(), stride=1, usual_size=np.inf
        )
        embedding = reader.predict(lesson.points).appearance
        return replace(lesson, membership=_nearest(embedding, lesson.middles))


def _nearest(embedding: Floats, marks: Ints) -> Floats:
    """(k, n) the paper's clusters, eq. (5)."""
    return np.asarray(nearest_clusters(embedding, np.unique(marks)) == marks[:, None], np.float32)


def _learning_rates(peak: float, total: int) -> Iterator[float]:
    """A short warm-up, a plateau, and a descent to zero that takes the place of early stopping."""
    return (peak * min((update + 1) / 10, 1, 2 * (1 - update / total)) for update in range(total))


def _around_an_answer(
    inputs: Floats, targets: Targets, rng: np.random.Generator
) -> tuple[Floats, Targets]:
    centre = int(rng.choice(np.flatnonzero(targets.weight)))
    index = np.arange(max(centre - ANSWER_REACH, 0), min(centre + ANSWER_REACH, len(inputs)))
    return inputs[index], targets.at(index)


def _augmented(
    inputs: Floats, targets: Targets, other: Floats, n_features: int, rng: np.random.Generator
) -> tuple[Floats, Targets]:
    """A video at an uneven pace, with some of an `other` mixed in and some features missing."""
    n = len(inputs)
    size = max(round(n * rng.lognormal(0, WARP)), 1)
    knots = np.cumsum([0, *rng.lognormal(0, WARP, 8)])
    moments = np.interp((np.arange(size) + 0.5) / size, knots / knots[-1], np.linspace(0, n, 9))
    first = int(rng.integers(max(size - MAX_CROP, 0) + 1))
    index = moments[first : first + MAX_CROP].astype(np.int64).clip(max=n - 1)
    augmented = inputs[index]
    features = augmented[:, :n_features]
    distraction = other[(np.arange(len(index)) + rng.integers(len(other))) % len(other)]
    features += rng.uniform(0, 2 * MIX) * distraction[:, :n_features]
    features *= (rng.random(n_features) >= FEATURE_DROPOUT) / np.float32(1 - FEATURE_DROPOUT)
    return augmented, targets.at(index)


def _paper_loss(
    embedding: Tensor,
    wanted: Targets,
    length: float,
    settings: TimeSettings,
    rng: np.random.Generator,
) -> tuple[Tensor, list[float]]:
    """Eq. (7) per sampled point, on the batch's first video and without its idle time."""
    inside = np.flatnonzero(wanted.owners >= 0)
    if not inside.size:
        return embedding.new_zeros(()), [0.0] * 6
    owners = wanted.owners[inside]
    # A change of pace may have dropped the representative, so the most central survivor stands in.
    ranked = np.lexsort((-wanted.middle[inside], owners))
    assignment = ranked[np.searchsorted(owners[ranked], owners)]
    points = unit_radius(_take(embedding, inside))
    losses, shares = sampled_losses(points, assignment, MARGIN * length, SAMPLES, rng)
    rho = as_tensor([settings.rho_medoid, settings.rho_inter, settings.rho_intra])
    sampled = int(np.bincount(owners).clip(max=SAMPLES + 1).sum())
    return rho @ torch.stack(losses) / sampled, [value.item() for value in (*losses, *shares)]


def _heads_loss(heads: Heads[Tensor], wanted: Sequence[Targets]) -> Tensor:
    columns = map(np.concatenate, zip(*wanted, strict=True))
    _, middle, boundary, steps, weight, known = map(as_tensor, columns)
    confusion = functional.cross_entropy(heads.steps, steps, reduction="none", label_smoothing=0.05)
    return (
        (weight * confusion).mean()
        + 2 * functional.binary_cross_entropy_with_logits(heads.middle, middle, known)
        + 4 * functional.binary_cross_entropy_with_logits(heads.boundary, boundary, known)
    )


def _take(rows: Tensor, index: Ints) -> Tensor:
    # Unlike rows[index], this sums its gradients in the same order on any number of threads.
    return rows.index_select(0, torch.as_tensor(index, device=rows.device))


class _Dropout:
    """Cuts its masks from one long random strip: drawing each would cost more than the layer."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._strip = as_tensor((rng.random(2**19) >= DROPOUT) / (1 - DROPOUT))

    def __call__(self, values: Tensor) -> Tensor:
        first = int(self._rng.integers(len(self._strip) - values.numel()))
        return values * self._strip[first : first + values.numel()].view(values.shape)

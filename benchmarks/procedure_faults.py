"""Faults to plant in a run, and whether the true steps bear a finding out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import get_args

import numpy as np
import pandas as pd

import supfl_core as sf
from supfl_core.base.video import FeatureSource
from supfl_core.procedure.findings import Kind

KINDS = get_args(Kind)
FINGERS = np.arange(26) >= 14
# Each change of an episode's joint angles, at 30 rows a second, and the kinds that fit it.
ROBOT = {
    "Frozen": (lambda q: 0 * q + q[0], {"unfamiliar", "stall"}),
    "Cut in half": (lambda q: q[: len(q) // 2], {"skipped", "fast"}),
    "Hand never closes": (lambda q: np.where(FINGERS, q[0], q), {"skipped", "unfamiliar"}),
    "Backwards": (lambda q: q[::-1], {"reordered", "unfamiliar"}),
    "A 10 s stall": (
        lambda q: np.insert(q, [len(q) // 2] * 300, q[len(q) // 2], axis=0),
        {"stall", "slow"},
    ),
}


def planted(
    video: sf.Video, rng: np.random.Generator
) -> Iterator[tuple[str, str | None, sf.Video]]:
    """A copy of the video for each kind of fault, with the kind and the step that it concerns."""
    assert video.occurrences is not None
    assert video.labels is not None
    everything = np.arange(video.n_segments)
    pieces = [list(own) for _, own in groupby(everything, video.occurrences.item)]
    places = [i for i, own in enumerate(pieces) if video.occurrences[own[0]] >= 0]

    def name(i: int) -> str:
        return str(video.labels[pieces[i][0]])

    step = name(rng.choice(places))
    yield "skipped", step, of_rows(video, everything[video.labels != step])
    for kind, rest in (("reordered", []), ("repeated", None)):
        i = rng.choice(places[: len(places) // 2])
        own = [*pieces[:i], pieces[i] if rest is None else rest, *pieces[i + 1 :]]
        own.insert(places[-1], pieces[i])
        yield kind, name(i), of_rows(video, np.concatenate(own))
    for kind, factor in (("slow", 3), ("fast", 1 / 3)):
        step = name(rng.choice(places))
        own = [
            np.linspace(rows[0], rows[-1], max(round(len(rows) * factor), 1))
            if name(i) == step
            else rows
            for i, rows in enumerate(pieces)
        ]
        yield kind, step, of_rows(video, np.concatenate(own))
    at, count = rng.choice(pieces[rng.choice(places[1:-1])]), round(10 / np.diff(video.edges)[1])
    yield "stall", None, of_rows(video, np.insert(everything, [at] * count, at))
    shuffled = rng.permutation(video.features, axis=1)
    yield "unfamiliar", None, replace(video, source=FeatureSource(shuffled))


def of_rows(video: sf.Video, rows: np.ndarray) -> sf.Video:
    """The video made of these segments. One between two segments is interpolated."""
    below, part = rows.astype(int), rows[:, None] % 1
    features = (1 - part) * video.features[below] + part * video.features[np.ceil(rows).astype(int)]
    return _video(video, features, video.labels[below])


def joined(videos: Sequence[sf.Video]) -> sf.Video:
    features = np.concatenate([video.features for video in videos])
    return _video(videos[0], features, np.concatenate([video.labels for video in videos]))


def _video(like: sf.Video, features: np.ndarray, labels: np.ndarray) -> sf.Video:
    times = like.times[0] + np.diff(like.times[:2, 0]) * np.arange(len(features))[:, None]
    video = replace(like, times=times, source=FeatureSource(features.astype(np.float32)))
    spans = [(str(name), list(own)) for name, own in groupby(range(len(labels)), labels.item)]
    steps = [sf.Step(name, *video.edges[[own[0], own[-1] + 1]]) for name, own in spans]
    return replace(video, steps=tuple(step for step in steps if step.name != like.background))


def f1_from(start: float, video: sf.Video, summary: sf.Summary) -> float:
    """F1@50 of the steps from `start` on."""
    later = replace(video, steps=tuple(step for step in video.steps or () if step.start >= start))
    found = tuple(step for step in summary.steps if step.start + step.end > 2 * start)
    return sf.score_steps([later], [replace(summary, steps=found)]).f1_50


def true_seconds(video: sf.Video) -> dict[str, float]:
    seconds: Counter[str] = Counter()
    for step in video.steps or ():
        seconds[step.name] += step.end - step.start
    return dict(seconds)


def judged(findings: pd.DataFrame, videos: Sequence[sf.Video], fault: str = "") -> pd.DataFrame:
    """The findings with a column `right`. `fault` is the kind that was planted in their video."""
    named = {video.name: video for video in videos}
    right = [is_true(f.kind, f.step, named[f.video], videos, fault) for f in findings.itertuples()]
    return findings.assign(right=np.array(right, bool))


def is_true(
    kind: str, step: str | None, video: sf.Video, videos: Sequence[sf.Video], fault: str
) -> bool:
    """Whether the true steps of `video`, beside those of the other `videos`, show this."""

    def visits(each: sf.Video) -> list[str]:
        return [name for name, _ in groupby(s.name for s in each.steps or ())]

    def seconds(each: sf.Video) -> float:
        whole = each.steps[-1].end - each.steps[0].start
        return true_seconds(each).get(step, np.nan) if step else whole

    own, others = visits(video), [visits(each) for each in videos if each is not video]
    if kind in ("skipped", "not_found"):
        return step not in own
    if kind == "repeated":
        return bool(own.count(step) > np.median([each.count(step) for each in others]).clip(min=1))
    if kind in ("slow", "fast"):
        ratio = seconds(video) / np.nanmedian([seconds(each) for each in videos])
        return bool(ratio >= 1.5 if kind == "slow" else ratio <= 1 / 1.5)
    if kind == "reordered" and step in own:
        for other in set(own) - {step}:
            both = [each for each in (own, *others) if step in each and other in each]
            first, *rest = (each.index(step) < each.index(other) for each in both)
            if len(rest) >= 3 and rest.count(first) <= len(rest) / 4:
                return True
        return False
    return kind == fault != "reordered"

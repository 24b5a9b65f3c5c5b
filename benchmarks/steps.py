"""How well `supfl-time` finds steps, with no k given: the tables of docs/steps.md.

    SUPFL_DATA=folder python -m benchmarks.steps --write

It takes about 45 minutes on one core. Each fit's scores are stored in the workspace, so the run
can be stopped and resumed. They are kept when the code changes: give another `--run` name then.
"""

import argparse
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout

import supfl_core as sf
from benchmarks import steps_tables
from benchmarks.results import with_sections
from supfl_core.base.video import FeatureSource
from supfl_core.compare.design import Design, splits_of
from supfl_core.learning.pointwise import Projection
from supfl_core.scores.picks import benchmark_k
from supfl_core.system.storage import read_document, write_atomically, write_document

PAGE = Path(__file__).parents[1] / "docs" / "steps.md"
# Each group's tasks, with the number of the split or fold.
GROUPS = {
    "salad video": [(f"salads-video-{i}", 0) for i in (1, 2, 3)],
    "GTEA": [("gtea-1", 0), ("gtea-2", 0)],
    "sensors": [("salads-sensors", i) for i in range(3)],
    "robot": [("robot-bottle", i) for i in range(4)],
    "first salads": [("salads-video-1", 0)],
}
Videos = list[sf.Video]


@dataclass(frozen=True)
class Study:
    """What is learned from: all training videos, or `marked` of them, drawn by the seed."""

    groups: Sequence[str]
    marked: int | None = None
    unmarked: bool = False
    signals: Sequence[str] = ()
    change: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    seeds: int = 3


SALADS, FIRST = ["salad video"], ["first salads"]
STUDIES = {
    "all": Study([*SALADS, "GTEA"]),
    "five and unmarked": Study([*SALADS, "sensors"], 5, unmarked=True),
    "five": Study([*SALADS, "sensors", *FIRST], 5),
    **{name: Study(FIRST, 5, change=name) for name in ("spike", "loud", "partial", "two axes")},
    "joined": Study(SALADS, signals=("video", "sensors")),
    "joined five": Study(SALADS, 5, signals=("video", "sensors")),
    "joined five, noise": Study(FIRST, 5, signals=("video", "sensors", "noise")),
    "three, joined": Study(["robot"], 3, signals=("video", "joints")),
    "three, joints": Study(["robot"], 3, signals=("joints",)),
    "three, video": Study(["robot"], 3),
    "twelve": Study(["robot"]),
    "all, one seed": Study(["sensors"], seeds=1),
    **{
        f"losses {weight}": Study(
            [*SALADS, "GTEA", "sensors"], settings={"loss_weight": weight}, seeds=1
        )
        for weight in (0, 1)
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="update the page's tables")
    parser.add_argument("--stored", action="store_true", help="fit nothing, and show what there is")
    parser.add_argument("--run", default="steps", help="the name of the stored scores")
    arguments = parser.parse_args()
    folder, rows = sf.Workspace.default().runs / arguments.run, []
    folder.mkdir(parents=True, exist_ok=True)
    for group, cell in cells():
        path = folder / ("_".join(map(str, cell.values())) + ".json")
        try:
            with FileLock(path.with_suffix(".lock"), timeout=0):
                if not (path.exists() or arguments.stored):
                    write_document(path, "steps", 1, {"scores": compute(**cell)})
        except Timeout:
            continue  # Another process is at it.
        if path.exists():
            rows.append({"group": group} | cell | read_document(path, "steps", 1)["scores"])
    sections = steps_tables.sections(pd.DataFrame(rows))
    print(*sections.values(), sep="\n")
    if arguments.write:
        write_atomically(PAGE, with_sections(PAGE.read_text(encoding="utf-8"), sections))


def cells() -> Iterator[tuple[str, dict[str, Any]]]:
    for seed in range(3):
        for name, study in STUDIES.items():
            for group in study.groups if seed < study.seeds else ():
                for task, split in GROUPS[group]:
                    yield group, {"study": name, "task": task, "split": split, "seed": seed}


@cache
def load(name: str) -> sf.Task:
    return sf.load_task(Path(os.environ["SUPFL_DATA"]) / name)


def compute(study: str, task: str, split: int, seed: int) -> dict[str, Any]:
    plan, rng = STUDIES[study], np.random.default_rng(seed)
    names = list(splits_of(load(task), Design()).values())[split]
    train, validation, test = (
        [with_signals(load(task).video(name), plan.signals, rng) for name in part]
        for part in (names.train, names.validation, names.test)
    )
    k, rest = benchmark_k(train + validation), []
    if plan.marked:
        pool = [(train + validation)[i] for i in rng.permutation(len(train + validation))]
        train, validation, rest = pool[: plan.marked], [], pool[plan.marked :]
    train, validation = [marked(video) for video in train], [marked(v) for v in validation]
    if plan.change:
        train, test = CHANGES[plan.change](train, rest, test, rng)
    unmarked = [replace(video, steps=None) for video in rest] if plan.unmarked else []
    method = sf.make_method("supfl-time", seed, **plan.settings)
    method.fit(train, validation, unmarked=unmarked)
    scores = measures(method, test, k)
    if study == "all":
        scores |= other_paces(method, test) | strangers(method, task, test)
    if plan.change == "two axes":
        for name in ("even", "chapters"):
            scores[name] = measures(sf.make_method(name), test, k)["f1"]
    return scores


def marked(video: sf.Video, until: float | None = None) -> sf.Video:
    """The video with nothing but a named mark in the middle of each step."""
    marks = zip(video.centres[video.representatives], video.representative_names, strict=True)
    kept = [sf.Mark(float(time), name) for time, name in marks if time < (until or np.inf)]
    return replace(video, steps=None, marks=tuple(kept))


def measures(method: sf.Method[Any], videos: Videos, k: int) -> dict[str, Any]:
    summaries = [method.summarize(replace(video, steps=None)) for video in videos]
    steps = [
        (step.confidence, is_named_right(video, step))
        for video, summary in zip(videos, summaries, strict=True)
        for step in summary.steps
    ]
    return sf.score_steps(videos, summaries).as_dict() | {
        "f1": np.mean([sf.score(video, method.summarize(video, k=k)).f1 for video in videos]),
        "steps": steps,
        "videos": len(videos),
        "accused": sum(not summary.familiar for summary in summaries),
    }


def is_named_right(video: sf.Video, step: sf.FoundStep) -> bool:
    assert video.labels is not None
    first, last = video.segment_at([step.start + 1e-6, step.end - 1e-6])
    names, counts = np.unique(video.labels[first : last + 1], return_counts=True)
    return bool(names[counts.argmax()] == step.name)


def with_features(video: sf.Video, features: np.ndarray) -> sf.Video:
    return replace(video, source=FeatureSource(features.astype(np.float32)))


def other_paces(method: sf.Method[Any], videos: Videos) -> dict[str, float]:
    def paced(video: sf.Video, factor: float) -> sf.Video:
        rows = (np.arange(int(video.n_segments * factor)) / factor).astype(int)
        times = video.times[0] + np.diff(video.times[:2, 0]) * np.arange(len(rows))[:, None]
        steps = tuple(sf.Step(s.name, s.start * factor, s.end * factor) for s in video.steps or ())
        return replace(with_features(video, video.features[rows]), times=times, steps=steps)

    scores = {}
    for name, factor in (("half", 0.5), ("twice", 2)):
        copies = [paced(video, factor) for video in videos]
        scores[name] = sf.score_steps(copies, list(map(method.summarize, copies))).f1_50
    return scores


def strangers(method: sf.Method[Any], task: str, videos: Videos) -> dict[str, int]:
    """Another task's test videos, and this one's as zeros and as one frozen segment."""
    others = load("gtea-1" if "salads" in task else "salads-video-1").split()[2]
    others += [with_features(video, 0 * video.features) for video in videos]
    for video in videos:
        others.append(with_features(video, 0 * video.features + video.features[50]))
    noticed = sum(not method.summarize(video).familiar for video in others)
    return {"strangers": len(others), "noticed": noticed}


def with_signals(video: sf.Video, names: Sequence[str], rng: np.random.Generator) -> sf.Video:
    """The video with these signals, joined as a user's arrays would be."""
    if not names:
        return video
    rows = {
        "video": lambda: video.features,
        "sensors": lambda: load("salads-sensors").video(video.name).features,
        "joints": lambda: joints(video),
        "noise": lambda: rng.normal(0, 1000, (video.n_segments, 64)),
    }
    signals = {video.name: {name: rows[name]() for name in names}}
    joined = sf.Task.from_arrays(signals, fps=1, segment_frames=1).videos[0]
    return replace(video, source=joined.source)


def joints(video: sf.Video) -> np.ndarray:
    folder = Path(os.environ["SUPFL_DATA"]) / "robot-lerobot" / "data" / "chunk-000"
    angles = np.stack(pd.read_parquet(folder / f"{video.name}.parquet")["observation.state"])
    spans = (30 * video.times).astype(int).clip(max=len(angles) - 1)
    return np.array([angles[first : last + 1].mean(axis=0) for first, last in spans])


def spike(train: Videos, rest: Videos, test: Videos, rng: np.random.Generator) -> tuple[Any, ...]:
    features = train[0].features.copy()
    features[100:102, 3] = 1e4 * features[:, 3].std()
    return [with_features(train[0], features), *train[1:]], test


def loud(train: Videos, rest: Videos, test: Videos, rng: np.random.Generator) -> tuple[Any, ...]:
    def noisy(video: sf.Video) -> sf.Video:
        noise = rng.normal(0, 100 * train[0].features.std(), video.n_segments)
        return with_features(video, np.column_stack([video.features, noise]))

    return list(map(noisy, train)), list(map(noisy, test))


def partial(train: Videos, rest: Videos, test: Videos, rng: np.random.Generator) -> tuple[Any, ...]:
    return train + [marked(video, video.duration / 4) for video in rest[:2]], test


def two_axes(train: Videos, rest: Videos, test: Videos, _: np.random.Generator) -> tuple[Any, ...]:
    project = Projection.fit([video.features for video in train], 2)
    return tuple([with_features(v, project(v.features)) for v in part] for part in (train, test))


CHANGES: dict[str, Callable[..., tuple[Any, ...]]] = {
    "spike": spike,
    "loud": loud,
    "partial": partial,
    "two axes": two_axes,
}

if __name__ == "__main__":
    main()

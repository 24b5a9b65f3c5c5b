"""`supfl-time` against ruptures, and its ablation: the tables of docs/time-aware.md.

    SUPFL_DATA=folder python -m benchmarks.time_aware --write

It takes about 25 minutes on one core. Each fit is stored in the workspace, so the run can be
stopped, or given `--minutes`, and several can share the work. It exits with 3 while fits remain.
Stored fits are kept when the code changes: give another `--run` name then.
"""

import argparse
import math
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from scipy.optimize import linear_sum_assignment

import supfl_core as sf
from benchmarks import time_aware_tables
from benchmarks.results import TASKS, with_sections
from benchmarks.time_aware_peers import ChangePoints, Practitioner
from supfl_core.base.annotations import Mark
from supfl_core.compare.design import Design, splits_of
from supfl_core.methods.supfl_time.settings import PARTS
from supfl_core.procedure.naming import named_alike
from supfl_core.scores.picks import benchmark_k
from supfl_core.system.storage import read_document, write_atomically, write_document
from supfl_core.system.workspace import Workspace

PAGE = Path(__file__).parents[1] / "docs" / "time-aware.md"
SPARED = ("split 3", "split 4", "split 5")  # Of the sensors, to save time.
PEERS: dict[str, Any] = {"KernelCPD": ChangePoints, "practitioner": Practitioner}


@dataclass(frozen=True)
class Variant:
    """A method and what it learns from: all training videos, or a draw of `videos`."""

    method: str = "supfl-time"
    settings: Mapping[str, Any] = field(default_factory=dict)
    videos: int | None = None
    anywhere: bool = False


VARIANTS = {
    **{name: Variant(name) for name in ("even", "ufl", "chapters")},
    **{f"KernelCPD {name}": Variant("KernelCPD", {"kernel": name}) for name in ("linear", "rbf")},
    "practitioner": Variant("practitioner", videos=5),
    "supfl-time": Variant(),
    "anywhere": Variant(anywhere=True),
    "unnamed": Variant(settings={"use_names": False}),
    **{f"{n} videos": Variant(videos=n) for n in (1, 3, 5, 10)},
    **{f"no {part}": Variant(settings={part: False}) for part in PARTS},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="update the page's tables")
    parser.add_argument("--minutes", type=float, default=math.inf, help="begin no fit after this")
    parser.add_argument("--run", default="time-aware", help="the name of the stored fits")
    arguments = parser.parse_args()

    deadline = time.monotonic() + 60 * arguments.minutes
    folder = Workspace.default().runs / arguments.run
    folder.mkdir(parents=True, exist_ok=True)
    rows, remaining = [], 0
    for cell in cells():
        path = folder / ("_".join(map(str, cell.values())) + ".json")
        if not path.exists() and time.monotonic() < deadline:
            compute_once(cell, path)
        if path.exists():
            rows += [cell | row for row in read_document(path, "time-aware", 1)["videos"]]
        else:
            remaining += 1
    if remaining:
        print(f"{remaining} fits to go")
        raise SystemExit(3)
    sections = time_aware_tables.sections(rows)
    print(*sections.values(), sep="\n")
    if arguments.write:
        write_atomically(PAGE, with_sections(PAGE.read_text(encoding="utf-8"), sections))


def cells() -> Iterator[dict[str, Any]]:
    for name, task in product(VARIANTS, TASKS):
        for split in splits_of(load(task), Design()):
            if split not in SPARED:
                yield {"variant": name, "seed": 0, "task": task, "split": split}


@cache
def load(name: str) -> sf.Task:
    return sf.load_task(Path(os.environ["SUPFL_DATA"]) / name)


def compute_once(cell: Mapping[str, Any], path: Path) -> None:
    """Fit and score one cell, unless another process is at it."""
    try:
        with FileLock(path.with_suffix(".lock"), timeout=0):
            write_document(path, "time-aware", 1, {"videos": compute(**cell)})
    except Timeout:
        return


def compute(variant: str, seed: int, task: str, split: str) -> list[dict[str, Any]]:
    """The measures of each test video."""
    plan, names = VARIANTS[variant], splits_of(load(task), Design())[split]
    train, validation, test = (
        [load(task).video(name) for name in part]
        for part in (names.train, names.validation, names.test)
    )
    k, rng = benchmark_k(train + validation), np.random.default_rng(seed)
    if plan.videos:
        pool = train + validation
        # Such a user has marks and nothing else, so no labels are left to validate with.
        train = [marked(pool[i]) for i in rng.permutation(len(pool))[: plan.videos]]
        validation = []
    if plan.anywhere:
        train, validation = ([marked(video, rng) for video in part] for part in (train, validation))
    if plan.method in PEERS:
        method = PEERS[plan.method](seed, **plan.settings)
    else:
        method = sf.make_method(plan.method, seed, **plan.settings)
    return measures(method.fit(train, validation), test, k)


def marked(video: sf.Video, rng: np.random.Generator | None = None) -> sf.Video:
    """The video with a named mark in place of each step: mid-step, or anywhere by `rng`."""
    assert video.occurrences is not None
    marks = []
    for segment, name in zip(video.representatives, video.representative_names, strict=True):
        own = np.flatnonzero(video.occurrences == video.occurrences[segment])
        marks.append(Mark(float(video.centres[rng.choice(own) if rng else segment]), name))
    return replace(video, steps=None, marks=tuple(marks))


def measures(method: sf.Method[Any], videos: Sequence[sf.Video], k: int) -> list[dict[str, Any]]:
    at_k = [method.summarize(video, k=k) for video in videos]
    free = [method.summarize(video) for video in videos]
    matched = matched_accuracy(videos, named_alike(method, videos, at_k))
    return [
        {
            "f1": sf.score(video, fixed).f1,
            "overlap_f1": sf.score(video, fixed).overlap_f1,
            "named": named_share(video, fixed),
            "matched": matched,
            "count_error": abs(own.k / len(video.representatives) - 1),
        }
        for video, fixed, own in zip(videos, at_k, free, strict=True)
    ]


def chapter_numbers(video: sf.Video, summary: sf.Summary) -> np.ndarray:
    return np.searchsorted([chapter.end for chapter in summary.chapters[:-1]], video.centres)


def named_share(video: sf.Video, summary: sf.Summary) -> float:
    """The share of chapters that bear the label of most of their segments."""
    assert video.labels is not None
    numbers, hits = chapter_numbers(video, summary), []
    for number, chapter in enumerate(summary.chapters):
        labels, counts = np.unique(video.labels[numbers == number], return_counts=True)
        hits.append(labels[counts.argmax()] == chapter.name)
    return float(np.mean(hits))


def matched_accuracy(videos: Sequence[sf.Video], summaries: Sequence[sf.Summary]) -> float:
    """Frame accuracy, background included, under one matching of steps to labels for all videos."""
    shown = [
        own.chapters[number].name
        for video, own in zip(videos, summaries, strict=True)
        for number in chapter_numbers(video, own)
    ]
    steps, found = np.unique(shown, return_inverse=True)
    names, true = np.unique(np.hstack([video.labels for video in videos]), return_inverse=True)
    shared = np.zeros((len(steps), len(names)))
    np.add.at(shared, (found, true), 1)
    return float(shared[linear_sum_assignment(shared, maximize=True)].sum() / len(true))


if __name__ == "__main__":
    main()

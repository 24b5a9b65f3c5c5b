"""What a user gets: files in, no setting given, five recordings marked, others scored by F1@50.

    python -m benchmarks.five_marked [TASK ...] [--on train] [--marks loose exact] [--out FILE]

Each draw makes a folder with a task's train split, of which five recordings have a marks.csv or a
steps.csv. With `--on train`, a third of the split's people are kept out of it and scored: choose
everything that way. Only public names are used, so the same file measures an earlier release.
"""

import argparse
import json
import os
import re
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import supfl_core as sf

VIDEO_TASKS = ("knots", "golf", "robot-bottle")
ARRAY_TASKS = ("shelves", "postures", "salads-sensors", "salads-video-1", "gtea-1")
MARKS = {
    "loose": "One mark in each step, anywhere in it",
    "exact": "The true start and end of each step",
    "forgetful": "Loose marks, a tenth of them left out",
    "late": "One mark in the last third of each step",
    "two-loose": "Loose marks of only two of the salads' 17 steps",
    "two-exact": "The true starts and ends of only those two",
}
TWO = ("cut_tomato", "add_oil")
_PERSON = {"knots": "^.", "postures": r"user\d+", "salads": r"rgb-\d+", "gtea": r"S\d"}


@dataclass(frozen=True)
class Draw:
    """The names of the five marked recordings, of those beside them, and of those to score."""

    task: str
    number: int
    marked: list[str]
    unmarked: list[str]
    scored: list[str]


def data(task: str) -> Path:
    return Path(os.environ["SUPFL_DATA"], task)


@cache
def truth(task: str) -> dict[str, tuple[sf.Step, ...]]:
    return {video.name: video.steps or () for video in sf.load_task(data(task)).videos}


def person(task: str, recording: str) -> str:
    pattern = _PERSON.get(task.split("-")[0], ".*")
    return re.findall(pattern, recording)[0]


def draw(task: str, number: int, on: str = "test", count: int = 5) -> Draw:
    whole, rng = sf.load_task(data(task)), np.random.default_rng([number, on == "test"])
    names = [video.name for video in whole.videos]
    train, test = names[::2], names[1::2]
    if whole.splits:
        test = [video.name for video in whole.split()[2]]
        train = [name for name in names if name not in test]
    if on == "train":
        people = rng.permutation(sorted({person(task, name) for name in train}))
        kept_out = people[: round(len(people) / 3)]
        test = [name for name in train if person(task, name) in kept_out]
        train = [name for name in train if name not in test]
    train = rng.permutation(train).tolist()
    return Draw(task, number, sorted(train[:count]), sorted(train[count:]), test)


def annotations(one: Draw, marks: str) -> tuple[str, pd.DataFrame]:
    """The name and the content of the file in which a person would give them."""
    steps = [(name, s.start, s.end, s.name) for name in one.marked for s in truth(one.task)[name]]
    table = pd.DataFrame(steps, columns=["video", "start", "end", "step"])
    table = table[table["step"].isin(TWO)] if marks.startswith("two") else table
    if marks.endswith("exact"):
        return "steps.csv", table
    rng = np.random.default_rng(one.number)
    places = rng.uniform(2 / 3 if marks == "late" else 0, 1, len(table))
    table["time"] = table["start"] + places * (table["end"] - table["start"])
    if marks == "forgetful":
        table = table.drop(rng.permutation(len(table))[: round(len(table) / 10)])
    return "marks.csv", table[["video", "time", "step"]]


@contextmanager
def folder_of(task: str, names: Sequence[str]) -> Iterator[Path]:
    """A task folder with links to these recordings, and nothing of their labels."""
    source = data(task)
    with tempfile.TemporaryDirectory() as scratch:
        for pattern in ("task.toml", "recordings.csv", "videos/*", "features/*", "signals/*/*"):
            for file in source.glob(pattern):
                if file.stem in names or file.parent == source:
                    link = Path(scratch, task, file.relative_to(source))
                    link.parent.mkdir(parents=True, exist_ok=True)
                    link.symlink_to(file)
        yield Path(scratch, task)


def train(
    one: Draw, file: str, table: pd.DataFrame, name: str = "supfl-time", **settings: Any
) -> tuple[sf.Method, float]:
    """The model that `supfl train` makes, and its processor time apart from features."""
    with folder_of(one.task, one.marked + one.unmarked) as folder:
        table.to_csv(folder / file, index=False)
        task, method = sf.load_task(folder), sf.make_method(name, **settings)
        for video in task.annotated:
            video.features  # noqa: B018
        unmarked = [video for video in task.videos if not video.annotated]
        start = time.process_time()
        method.fit(task.annotated, unmarked=unmarked)
        return method, time.process_time() - start


@contextmanager
def to_score(one: Draw, method: sf.Method) -> Iterator[Sequence[sf.Video]]:
    with folder_of(one.task, one.scored) as folder:
        yield sf.load_task(folder, spec=method.spec).videos


def joined(steps: Sequence[Any]) -> list[sf.Step]:
    """Steps of one name that touch are one, as they are in a label for each frame."""
    runs: list[sf.Step] = []
    for step in steps:
        goes_on = runs and runs[-1].name == step.name and step.start - runs[-1].end < 1e-6
        runs.append(sf.Step(step.name, runs.pop().start if goes_on else step.start, step.end))
    return runs


def matches(found: Sequence[Any], true: Sequence[sf.Step]) -> list[bool]:
    """Whether each found step overlaps by half, over the union, a true step of its name."""
    waiting, hits = list(true), []
    for step in found:
        same = [
            other
            for other in waiting
            if other.name == step.name
            and 2 * (min(step.end, other.end) - max(step.start, other.start))
            >= max(step.end, other.end) - min(step.start, other.start)
        ]
        hits.append(bool(same))
        waiting = [other for other in waiting if other not in same[:1]]
    return hits


def f1_50(task: str, steps: dict[str, Sequence[Any]]) -> float:
    """Pooled over the recordings, and measured in seconds so that no rate of sampling rounds it."""
    return _pooled([(found, truth(task)[name]) for name, found in steps.items()])


def _pooled(pairs: Sequence[tuple[Sequence[Any], Sequence[sf.Step]]]) -> float:
    pairs = [(joined(found), joined(true)) for found, true in pairs]
    hits = sum(sum(matches(found, true)) for found, true in pairs)
    return 2 * hits / sum(len(found) + len(true) for found, true in pairs)


def shares_named_right(found: Sequence[Any], true: Sequence[Any]) -> list[float]:
    """For each of `true`, the share of its time that lies in one of `found` of the same name."""
    return [
        sum(max(min(a.end, b.end) - max(a.start, b.start), 0) for a in found if a.name == b.name)
        / (b.end - b.start)
        for b in true
    ]


def measure(one: Draw, marks: str, keep: Path | None = None, **settings: Any) -> dict[str, Any]:
    """With `keep`, a folder of models, one that is there is measured again and not trained."""
    file, seconds = keep and keep / f"{one.task}-{marks}-{one.number}.supfl", None
    if file and file.exists():
        method = sf.load_method(file)
    else:
        method, seconds = train(one, *annotations(one, marks), **settings)
        file and method.save(file)
    with to_score(one, method) as videos:
        steps = {video.name: method.summarize(video).steps for video in videos}
    pairs = [
        (found, [s for s in truth(one.task)[name] if s.name in TWO or not marks.startswith("two")])
        for name, found in steps.items()
    ]
    times = [sum(step.end - step.start for pair in pairs for step in pair[i]) for i in (0, 1)]
    verdict = getattr(method, "verdict", None)
    return {
        "task": one.task,
        "draw": one.number,
        "marks": marks,
        "f1_50": _pooled(pairs),
        "time_ratio": times[0] / times[1],
        "seconds": seconds,
        "named_right": np.mean([share for pair in pairs for share in shares_named_right(*pair)]),
        "verdict": verdict and [verdict.named_right, verdict.low, verdict.high],
        **_of_confidence(pairs),
    }


def _of_confidence(pairs: Sequence[tuple[Sequence[Any], Sequence[sf.Step]]]) -> dict[str, float]:
    """How well it ranks the steps that are right in name and time, and its error for the name."""
    sure = np.array([step.confidence for found, _ in pairs for step in found], float)
    whole = np.array([hit for found, true in pairs for hit in matches(found, joined(true))])
    named = np.array([x > 0.5 for found, true in pairs for x in shares_named_right(true, found)])
    above = np.sign(sure[whole][:, None] - sure[~whole])
    fifths = np.array_split(np.argsort(sure), 5)
    return {
        "auc": (above.mean() + 1) / 2 if above.size else np.nan,
        "calibration_error": np.mean(
            [abs(sure[i].mean() - named[i].mean()) for i in fifths if len(i)]
        ),
    }


def table_of(rows: Sequence[dict[str, Any]]) -> pd.DataFrame:
    table = 100 * pd.DataFrame(rows).pivot_table("f1_50", "marks", "task", sort=False)
    for title, tasks in (("Video", VIDEO_TASKS), ("Arrays", ARRAY_TASKS)):
        if set(tasks) <= set(table):
            table[title] = table[list(tasks)].mean(axis=1)
    return table.round(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=VIDEO_TASKS + ARRAY_TASKS)
    parser.add_argument("--on", choices=("test", "train"), default="test")
    parser.add_argument("--marks", nargs="+", choices=MARKS, default=["loose", "exact"])
    parser.add_argument("--method", default="supfl-time", help="ms-tcn needs --marks exact")
    parser.add_argument("--marked", type=int, default=5, help="how many recordings are marked")
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--set", type=json.loads, default={}, help="the method's settings, as JSON")
    parser.add_argument("--keep", type=Path, help="a folder for the models, to measure them again")
    parser.add_argument("--out", type=Path, help="add each result to this file, as a line of JSON")
    options, rows = parser.parse_args(), []
    for number in range(options.draws):
        for task in options.tasks:
            for marks in options.marks:
                one = draw(task, number, options.on, options.marked)
                rows.append(measure(one, marks, options.keep, name=options.method, **options.set))
                if options.out:
                    with options.out.open("a") as file:
                        print(json.dumps(rows[-1]), file=file)
    print(table_of(rows).to_string())
    table = pd.DataFrame(rows)
    print(table.groupby("marks")[["time_ratio", "auc", "calibration_error"]].mean().round(3))
    if (judged := table.dropna(subset="verdict")).size:
        (said, low, high), true = np.transpose(judged["verdict"].tolist()), judged["named_right"]
        inside = np.mean((low <= true) & (true <= high))
        print(
            f"The verdict is off by {np.abs(said - true).mean():.1%}, and in range in {inside:.0%}."
        )


if __name__ == "__main__":
    main()

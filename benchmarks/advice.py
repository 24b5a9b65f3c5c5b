"""How often the verdict's advice is borne out by the five-marked benchmark's test recordings.

    python -m benchmarks.advice [--on train] [--keep FOLDER] [--out FILE]

With `--on train`, the train split's unmarked recordings are scored instead: choose rules that way.
Models are trained once and kept in the folder. Five marked recordings beat the guess, so weak
models are tried as well: from two recordings, and from a signal that is only noise.
"""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import supfl_core as sf
from benchmarks.five_marked import (
    ARRAY_TASKS,
    VIDEO_TASKS,
    Draw,
    annotations,
    data,
    draw,
    folder_of,
    shares_named_right,
    train,
    truth,
)
from supfl_core.base.video import FeatureSource
from supfl_core.methods.verdict import BETTER, ENOUGH

TASKS = VIDEO_TASKS + ARRAY_TASKS
MOST_SCORED = 10


def model(one: Draw, marks: str, folder: Path) -> sf.Method[Any]:
    path = folder / f"{one.task}-{marks}-{one.number}.supfl"
    if not path.exists():
        train(one, *annotations(one, marks))[0].save(path)
    return sf.load_method(path)


def record(task: str, found: Mapping[str, Sequence[Any]]) -> pd.DataFrame:
    """A row for each true step: its video, its name, and the share of its time named so."""
    rows = [
        (name, true.name, share)
        for name, steps in found.items()
        for true, share in zip(
            truth(task)[name], shares_named_right(steps, truth(task)[name]), strict=True
        )
    ]
    return pd.DataFrame(rows, columns=["video", "step", "right"])


def guess(task: str, marked: sf.Video, videos: Sequence[sf.Video]) -> float:
    """The share named right by a marked recording's true steps, stretched."""

    def stretched(by: float) -> list[sf.Step]:
        return [sf.Step(s.name, s.start * by, s.end * by) for s in truth(task)[marked.name]]

    found = {video.name: stretched(video.duration / marked.duration) for video in videos}
    return float(record(task, found)["right"].mean())


def as_noise(videos: Sequence[sf.Video]) -> list[sf.Video]:
    """At most 200 segments of each, in which nothing of the steps can be seen."""
    noisy = []
    for video in videos:
        edges = np.linspace(0, video.duration, min(video.n_segments, 200) + 1)
        rng = np.random.default_rng(list(video.name.encode()))
        source = FeatureSource(rng.normal(size=(len(edges) - 1, 8)).astype(np.float32))
        noisy.append(sf.Video(video.name, np.column_stack([edges[:-1], edges[1:]]), source))
    return noisy


def weak_model(one: Draw, noise: bool) -> sf.Method[Any]:
    file, table = annotations(one, "loose")
    if not noise:
        return train(one, file, table)[0]
    marks = {name: own[["time", "step"]].to_numpy() for name, own in table.groupby("video")}
    videos = as_noise([*map(sf.load_task(data(one.task)).video, one.marked)])
    marked = [replace(v, marks=tuple(sf.Mark(*row) for row in marks[v.name])) for v in videos]
    return sf.make_method("supfl-time").fit(marked)


def measure(one: Draw, method: sf.Method[Any], noise: bool = False) -> dict[str, Any]:
    verdict = method.verdict
    assert verdict
    with folder_of(one.task, one.scored + one.marked) as folder:
        loaded = sf.load_task(folder, spec=None if noise else method.spec).videos
        every = as_noise(loaded) if noise else loaded
        marked = [video for video in every if video.name in one.marked]
        videos = [video for video in every if video.name in one.scored]
        table = record(one.task, {video.name: method.summarize(video).steps for video in videos})
        proposed = sf.next_to_mark(method, videos, marked)[0]
        guessed = np.mean([guess(one.task, video, videos) for video in marked])
    steps, recordings = (table.groupby(key)["right"].mean() for key in ("step", "video"))
    return {
        "task": one.task,
        "draw": one.number,
        "verdict": verdict.as_dict(),
        "named_right": table["right"].mean(),
        "guess": guessed,
        "steps": steps.to_dict(),
        "proposed": recordings[proposed] - recordings.mean(),
    }


def summary(rows: Sequence[dict[str, Any]]) -> str:
    table, said = pd.DataFrame(rows), pd.DataFrame([row["verdict"] for row in rows])
    level = table["named_right"] < table["guess"] + BETTER
    good = table["named_right"] >= ENOUGH
    named = [(pd.Series(row["steps"]), row["verdict"]["weak_step"]) for row in rows]
    named = [(steps, name) for steps, name in named if name in steps]
    among = [steps.rank(method="min")[name] <= np.ceil(len(steps) / 3) for steps, name in named]
    by_chance = np.mean([np.ceil(len(steps) / 3) / len(steps) for steps, _ in named])
    behind = np.mean([steps.mean() - steps[name] for steps, name in named])

    def borne_out(advice: pd.Series, true: pd.Series) -> str:
        missed = (true & ~advice).sum()
        return f"said {advice.sum()}, true {(advice & true).sum()}; true and unsaid {missed}"

    return (
        f"{len(rows)} models\n"
        f"No better than the guess: {borne_out(~said['beats_guess'], level)}\n"
        f"That, or 'may be no better': {borne_out(said['low'] <= said['guess'], level)}\n"
        f"Stop, where it names {ENOUGH:.0%} right: {borne_out(said['enough'], good)}\n"
        f"Look at this step: said {len(named)}, among the worst third {sum(among)} (by chance "
        f"{by_chance:.0%}), {100 * behind:.0f} points behind the mean step\n"
        f"The recording to mark next: named worse than the mean {(table['proposed'] < 0).sum()} "
        f"times, by {-100 * table['proposed'].mean():.1f} points on average"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--on", choices=("test", "train"), default="test")
    parser.add_argument("--keep", type=Path, default=Path("runs/five-marked"))
    parser.add_argument("--out", type=Path, help="write each model's results here, as JSON")
    options, rows = parser.parse_args(), []
    for task, number in product(TASKS, range(3)):
        one = draw(task, number)
        one = replace(one, scored=one.unmarked[:MOST_SCORED]) if options.on == "train" else one
        rows += [measure(one, model(one, marks, options.keep)) for marks in ("loose", "exact")]
    if options.out:
        pd.DataFrame(rows).to_json(options.out, orient="records")
    print(summary(rows))
    for title, count, noise in (("From two recordings", 2, False), ("From noise", 5, True)):
        draws = (draw(task, 0, options.on, count) for task in TASKS)
        print(title, summary([measure(one, weak_model(one, noise), noise) for one in draws]))


if __name__ == "__main__":
    main()

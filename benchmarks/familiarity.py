"""How often "unfamiliar" is a false alarm, what it notices, and whether models work on either side.

    python -m benchmarks.familiarity [--keep FOLDER]

The marked recordings are the five-marked benchmark's draws, and also the first ones of the train
split, which a user is likely to take and which are the most alike. Test recordings are judged.
Another task's count only where their features have the same size: a model refuses the others.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import supfl_core as sf
from benchmarks.advice import TASKS, model, record
from benchmarks.five_marked import data, draw, to_score
from supfl_core.base.arrays import Floats
from supfl_core.base.video import FeatureSource
from supfl_core.learning.pointwise import channels
from supfl_core.methods.provenance import Familiarity

SHIFTS = (0, 0.5, 1, 2, 4)


@cache
def recordings(task: str) -> dict[str, sf.Video]:
    return {video.name: video for video in sf.load_task(data(task)).videos}


@cache
def sound(task: str) -> list[Floats]:
    return [channels(recordings(task)[name]) for name in draw(task, 0).scored]


def alarms(fit: Callable[[list[sf.Video]], Any] = Familiarity.fit) -> Iterator[dict[str, Any]]:
    for task in TASKS:
        others = [x for other in TASKS if other != task for x in sound(other)]
        cases = {
            "other task": [x for x in others if x.shape[1] == sound(task)[0].shape[1]],
            "zeros": [0 * x for x in sound(task)],
            "frozen": [0 * x + x[len(x) // 2] for x in sound(task)],
        }
        for count in (3, 5):
            draws = [draw(task, number, count=count) for number in range(3)]
            first = sorted(draws[0].marked + draws[0].unmarked)[:count]
            for marked in (first, *(one.marked for one in draws)):
                known = fit([recordings(task)[name] for name in marked])
                for case, videos in ({f"sound, from {count}": sound(task)} | cases).items():
                    for x in videos:
                        yield {"task": task, "case": case, "alarm": not known.accepts(x)}


def alarm_table(rows: Iterator[dict[str, Any]]) -> pd.DataFrame:
    alarm = pd.DataFrame(rows).groupby(["task", "case"], sort=False)["alarm"]
    return alarm.agg(lambda x: f"{x.sum()} of {len(x)}").unstack(sort=False, fill_value="")


def robot_alarms() -> list[int]:
    """From each three episodes in a row, with camera and joints, among the other thirteen."""
    videos = list(recordings("robot-lerobot").values())
    fits = (Familiarity.fit(videos[first : first + 3]) for first in range(len(videos) - 2))
    return [sum(not known.accepts(channels(video)) for video in videos) for known in fits]


def shifted(video: sf.Video, by: float) -> sf.Video:
    """With each channel up or down by so many of its standard deviations, as after a new setup."""
    rng = np.random.default_rng(0)

    def moved(rows: Floats) -> Floats:
        return (rows + by * rows.std(axis=0) * rng.choice([-1, 1], rows.shape[1])).astype("f")

    signals = {name: moved(rows) for name, rows in video.signals.items()}
    source = FeatureSource(moved(video.features), signals=signals, unrest=video.source.unrest())
    return replace(video, source=source)


def working(folder: Path) -> Iterator[dict[str, Any]]:
    for task in TASKS:
        method = model(one := draw(task, 0), "loose", folder)
        with to_score(one, method) as videos:
            for video, by in ((video, by) for video in videos[:5] for by in SHIFTS):
                summary = method.summarize(shifted(video, by))
                right = record(task, {video.name: summary.steps})["right"].mean()
                yield {"shift": by, "familiar": summary.familiar, "named_right": right}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, default=Path("runs/five-marked"))
    folder = parser.parse_args().keep
    print("Called unfamiliar", alarm_table(alarms()).to_string(), sep="\n")
    print("Sound robot episodes called unfamiliar:", robot_alarms())
    rows = pd.DataFrame(working(folder)).groupby(["shift", "familiar"])["named_right"]
    print(rows.agg(["size", "mean"]).round(2).to_string())


if __name__ == "__main__":
    main()

"""How near `suggest_k` comes to the true number of steps, and which constant suits training videos.

SUPFL_DATA=folder python -m benchmarks.selection_count
"""

import os
from pathlib import Path

import numpy as np

import supfl_core as sf
from supfl_core.base.arrays import Floats
from supfl_core.selection import suggest_k
from supfl_core.selection.intervals import SEGMENTS_SAVED

TASKS = (
    ("salads-video-1", None),
    ("salads-sensors", None),
    ("breakfast-coffee", None),
    ("robot-bottle", "dinov2"),
    ("robot-bottle", "quick"),
)


def counts(videos: list[sf.Video], constant: float = SEGMENTS_SAVED) -> Floats:
    """(2, videos): the suggested and the true numbers."""
    suggested = [suggest_k(sf.distances(each.features), segments_saved=constant) for each in videos]
    return np.array([suggested, [len(each.representatives) for each in videos]], float)


def describe(videos: list[sf.Video]) -> str:
    suggested, true = counts(videos)
    miss = np.abs(suggested - true).mean()
    return f"{len(videos)} | {suggested.mean():.1f} for {true.mean():.1f}, off by {miss:.1f}"


def main() -> None:
    print("| Task | Training videos | Mean k | Test videos | Mean k |\n|---|---|---|---|---|")
    training = []
    for name, backbone in TASKS:
        task = sf.load_task(Path(os.environ["SUPFL_DATA"]) / name, backbone=backbone)
        train, validation, test = task.split()
        training.append(train + validation)
        title = f"`{name}`" + (f", `{backbone}` (model-labelled)" if backbone else "")
        print(f"| {title} | {describe(training[-1])} | {describe(test)} |")
    print("\n| Constant | Mean error of log k on training videos |\n|---|---|")
    for constant in (2.5, 3.0, SEGMENTS_SAVED, 4.5, 5.5):
        ratios = [np.divide(*counts(videos, constant)) for videos in training]
        print(f"| {constant} | {np.mean([np.abs(np.log(each)).mean() for each in ratios]):.2f} |")


if __name__ == "__main__":
    main()

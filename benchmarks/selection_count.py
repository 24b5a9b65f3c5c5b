"""How near `suggest_k` comes to the true number of steps, in single and in joined recordings.

SUPFL_DATA=folder python -m benchmarks.selection_count
"""

import os
from pathlib import Path

import numpy as np

import supfl_core as sf
from supfl_core.base.arrays import Floats
from supfl_core.methods.problems import LongProblem
from supfl_core.selection import suggest_k
from supfl_core.selection.intervals import MAX_SAMPLES
from supfl_core.selection.search import spread

TASKS = (
    "salads-video-1",
    "salads-sensors",
    "gtea-1",
    "shelves",
    "postures",
    "knots",
    "robot-bottle",
)
MOST_VIDEOS = 16


def thinned_only(features: Floats) -> int:
    """The count from one even sample, as it would be without counting by halves."""
    return suggest_k(sf.distances(spread(features, MAX_SAMPLES)))


def suggested(features: Floats) -> int:
    return LongProblem(features).suggest_k()


def main() -> None:
    print("| Task | Steps | Suggested | Thinned only | Joined: steps | Suggested | Thinned only |")
    print("|---" * 7 + "|")
    for name in TASKS:
        task = sf.load_task(Path(os.environ["SUPFL_DATA"]) / name)
        videos = (task.split()[2] if task.splits else task.videos[1::2])[:MOST_VIDEOS]
        true = np.array([len(video.steps or ()) for video in videos])
        cells = [f"`{name}`", f"{true.mean():.1f}"]
        for count in (suggested, thinned_only):
            found = np.array([count(video.features) for video in videos])
            cells.append(f"{found.mean():.1f}, off by {np.abs(found - true).mean():.1f}")
        joined = np.vstack([video.features for video in videos])
        cells += map(str, (true.sum(), suggested(joined), thinned_only(joined)))
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()

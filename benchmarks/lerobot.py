"""How listing a LeRobot data set scales. Run: python -m benchmarks.lerobot

The video files are empty, so a listing that opened one would fail.
"""

import tempfile
from pathlib import Path

from benchmarks.loading import seconds
from supfl_core.datasets import load_task
from supfl_core.datasets.signals import lerobot
from tests.datasets.robots import write_data_set

FRAMES = 360


def listing(root: Path, episodes: int) -> None:
    lerobot._columns.cache_clear()  # Else only the first run would read v3's shared file.
    task = load_task(root)
    assert len(task.videos) == episodes and all(video.path for video in task.videos)


def main() -> None:
    print("| Version | 1,000 episodes against 100 |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for version in ("v2.1", "v3.0"):
            times = []
            for episodes in (100, 1000):
                root = Path(scratch, f"{version}-{episodes}")
                write_data_set(root, version, [FRAMES] * episodes, lambda path, _: path.touch())
                times.append(seconds(listing, root, episodes))
            few, many = times
            print(f"| {version} | {many / few:.1f}× ({few:.2f} s, {many:.2f} s) |")


if __name__ == "__main__":
    main()

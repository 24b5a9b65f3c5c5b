"""DINOv2 in int8, the default, against float32: the time it takes and the steps it gives.

    SUPFL_DATA=folder python -m benchmarks.default_features [time] [steps]

`time` extracts the 16 robot videos in a new process with an empty cache, imports included.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import supfl_core as sf
from benchmarks.steps import marked
from supfl_core.compare.design import Design, splits_of

PRECISIONS = ("float32", "int8")
EXTRACT = (
    "import sys, supfl_core as sf; sf.prepare(sf.load_task(sys.argv[1], precision=sys.argv[2]))"
)


def seconds(folder: Path, precision: str) -> float:
    with TemporaryDirectory() as home:
        command, start = [sys.executable, "-c", EXTRACT, folder, precision], time.perf_counter()
        subprocess.run(command, env=os.environ | {"SUPFL_HOME": home}, check=True)
        return time.perf_counter() - start


def f1_50(folder: Path, precision: str) -> list[float]:
    """For each of three seeds, the mean over four folds of twelve marked videos."""
    task = sf.load_task(folder, precision=precision)

    def score(seed: int, *names: list[str]) -> float:
        train, validation, test = ([task.video(name) for name in part] for part in names)
        method = sf.make_method("supfl-time", seed)
        method.fit(list(map(marked, train)), list(map(marked, validation)))
        return 100 * sf.score_steps(test, list(map(method.summarize, test))).f1_50

    folds = [(s.train, s.validation, s.test) for s in splits_of(task, Design()).values()]
    return [float(np.mean([score(seed, *fold) for fold in folds])) for seed in range(3)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["time", "steps"])
    parts, folder = parser.parse_args().parts, Path(os.environ["SUPFL_DATA"]) / "robot-bottle"
    if "time" in parts:
        slow, quick = (seconds(folder, precision) for precision in PRECISIONS)
        print(f"float32 {slow:.1f} s, int8 {quick:.1f} s: {slow / quick:.2f} times as fast")
    for precision in PRECISIONS if "steps" in parts else ():
        scores = f1_50(folder, precision)
        print(f"{precision}: F1@50 {np.mean(scores):.1f}, by seed {np.round(scores, 1)}")


if __name__ == "__main__":
    main()

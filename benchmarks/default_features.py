"""DINOv2 in int8, the default, against float32: the time it takes and the steps it gives.

    SUPFL_DATA=folder python -m benchmarks.default_features [time] [steps] [--against CHECKOUT]

`time` extracts the 16 robot videos in a new process with an empty cache, imports included. Given
another checkout of SupFL, it also times that one's default.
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
from supfl_core.compare.store import Design
from supfl_core.compare.studies import splits_of

PRECISIONS = ("float32", "int8")
SEEDS = 12  # With 16 videos, one seed's score differs from the next by several points.


def seconds(folder: Path, checkout: Path = Path(__file__).parents[1], **options: str) -> float:
    code = f"import supfl_core as sf; sf.prepare(sf.load_task({str(folder)!r}, **{options}))"
    with TemporaryDirectory() as home:
        environment, start = os.environ | {"SUPFL_HOME": home}, time.perf_counter()
        subprocess.run([sys.executable, "-c", code], cwd=checkout, env=environment, check=True)
        return time.perf_counter() - start


def f1_50(folder: Path, precision: str) -> list[float]:
    """For each seed, the mean over four folds of twelve videos with exact steps."""
    task = sf.load_task(folder, precision=precision, signals="video")

    def score(seed: int, *names: list[str]) -> float:
        train, validation, test = ([task.video(name) for name in part] for part in names)
        method = sf.make_method("supfl-time", seed)
        method.fit(train, validation)
        return 100 * sf.score_steps(test, list(map(method.summarize, test))).f1_50

    folds = [(s.train, s.validation, s.test) for s in splits_of(task, Design()).values()]
    return [float(np.mean([score(seed, *fold) for fold in folds])) for seed in range(SEEDS)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["time", "steps"])
    parser.add_argument("--against", type=Path, help="another checkout of SupFL")
    arguments = parser.parse_args()
    parts, folder = arguments.parts, Path(os.environ["SUPFL_DATA"]).resolve() / "robot-bottle"
    if "time" in parts:
        quick, slower = seconds(folder), {"float32": seconds(folder, precision="float32")}
        if arguments.against:
            slower["the other checkout"] = seconds(folder, arguments.against)
        for name, slow in slower.items():
            print(f"int8 {quick:.1f} s, {name} {slow:.1f} s: {slow / quick:.2f} times as fast")
    for precision in PRECISIONS if "steps" in parts else ():
        scores = f1_50(folder, precision)
        error = np.std(scores, ddof=1) / SEEDS**0.5
        print(f"{precision}: F1@50 {np.mean(scores):.1f} ± {error:.1f}, from {np.round(scores, 1)}")


if __name__ == "__main__":
    main()

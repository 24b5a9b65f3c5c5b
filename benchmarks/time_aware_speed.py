"""What training `supfl-time` costs: time on 40 salad videos, and memory with one long video.

    SUPFL_DATA=folder python -m benchmarks.time_aware_speed [OTHER_CHECKOUT]

Given another checkout of SupFL, it also measures that one, and prints the ratios.
"""

import json
import os
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np

import supfl_core as sf


def measure() -> dict[str, float]:
    task = sf.load_task(Path(os.environ["SUPFL_DATA"]) / "salads-video-1")
    train, validation, _ = task.split()
    # Imports, compiled kernels and reading the features are no part of training.
    sf.make_method("supfl-time", epochs=1).fit(train, validation)
    start = time.perf_counter()
    sf.make_method("supfl-time").fit(train, validation)
    figures = {"seconds on 40 videos": time.perf_counter() - start}
    for n in (4000, 8000):
        rows = {"long": np.resize(np.concatenate([video.features for video in train]), (n, 128))}
        long = sf.Task.from_arrays(rows, marks={"long": [n / 4, 3 * n / 4]}, fps=1).videos
        tracemalloc.start()
        sf.make_method("supfl-time", epochs=1).fit([*train[:3], *long])
        figures[f"MB of arrays with {n} segments"] = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
    return figures


def measured_in(checkout: str | Path) -> dict[str, float]:
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    command = [sys.executable, "-P", __file__, "--here"]
    return dict(json.loads(subprocess.check_output(command, env=environment)))


if __name__ == "__main__":
    if sys.argv[1:] == ["--here"]:
        print(json.dumps(measure()))
    else:
        ours, *others = map(measured_in, [Path(__file__).parents[1], *sys.argv[1:]])
        for name, value in ours.items():
            against = [f", {value / other[name]:.2f} times {other[name]:.1f}" for other in others]
            print(f"{name}: {value:.1f}", *against, sep="")

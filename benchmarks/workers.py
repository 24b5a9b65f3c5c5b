"""How much faster an experiment is on two local workers than on one, their start-up included.

SUPFL_DATA=folder python -m benchmarks.workers
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import supfl_core as sf


def timed(task: sf.Task, workers: int, seeds: int) -> tuple[float, str]:
    """Seconds for a benchmark in an empty workspace, and the table that it gave."""
    with tempfile.TemporaryDirectory() as folder:
        workspace = sf.Workspace(Path(folder))
        experiment = sf.Experiment(task, seeds=seeds, workers=workers, workspace=workspace)
        start = time.perf_counter()
        results = experiment.benchmark(["supfl-net"])
        seconds = time.perf_counter() - start
    if results.failures:
        raise SystemExit(results.failures[0][1])
    return seconds, results.render(".csv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=4)
    seeds = parser.parse_args().seeds
    task = sf.load_task(Path(os.environ["SUPFL_DATA"]) / "salads-video-1")
    (one, alone), (two, shared) = (timed(task, workers, seeds) for workers in (1, 2))
    print("| Fits | One worker | Two workers | Ratio | Same results |")
    print("|---|---|---|---|---|")
    same = "yes" if alone == shared else "NO"
    print(f"| {2 * seeds} | {one:.1f} s | {two:.1f} s | {one / two:.2f} | {same} |")


if __name__ == "__main__":
    main()

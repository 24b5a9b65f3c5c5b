"""Recordings of a working day: time and memory, the price of having no matrix, and Explore.

SUPFL_DATA=folder python -m benchmarks.long_recordings [scale] [quality]

The long recordings are the videos of `salads-video-1`, joined and repeated with a little noise.
"""

import multiprocessing
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import supfl_core as sf
from benchmarks.selection import Rows, salads, timed
from supfl_core.selection.long import LongCuts

SHORT, LONG = 10_000, 100_000


@cache
def task() -> sf.Task:
    return sf.load_task(salads())


def recording(n: int) -> sf.Video:
    """n segments, a second apart."""
    rows = np.vstack([video.features for video in task().videos])
    features = rows[np.arange(n) % len(rows)]
    noise = np.random.default_rng(0).standard_normal(features.shape, np.float32)
    features += 0.05 * rows.std(axis=0) * noise
    tasks = sf.Task.from_arrays({"day": features}, fps=1, segment_frames=1, stride_frames=1)
    return tasks.videos[0]


def summarizing(model: Path | None, options: dict[str, Any]) -> str:
    """Runs in a process of its own, so that the peak memory is this case's."""
    method = sf.load_method(model) if model else sf.make_method("chapters")
    method.summarize(recording(500), **options)
    LongCuts(np.eye(3)).select(k=2)
    videos = {n: recording(n) for n in (LONG, SHORT)}
    long, summary = timed(partial(method.summarize, videos[LONG], **options), 1)
    # Linux only. `getrusage` would start from the parent's peak.
    peak = 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    short, _ = timed(lambda: method.summarize(replace(videos[SHORT]), **options), 1)
    return (
        f"{short:.1f} s and {long:.1f} s ({long / short:.1f}×), {peak / 1e9:.2f} GB, "
        f"{summary.k:,} chapters"
    )


def scale() -> Rows:
    train, validation, _ = task().split()
    method = sf.make_method("supfl-time", epochs=3).fit(train[:5], validation[:1])
    with tempfile.TemporaryDirectory() as folder:
        model = method.save(Path(folder) / "model.supfl")
        cases: dict[str, tuple[Path | None, dict[str, Any]]] = {
            "`supfl-time`": (model, {}),
            "`supfl-time`, `min_length=600`": (model, {"min_length": 600}),
            "`supfl-time`, its λ": (model, {"lam": method.lam}),
            "`supfl-time`, k = 17": (model, {"k": 17}),
            "`chapters`": (None, {}),
            "`chapters`, k = 17": (None, {"k": 17}),
        }
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
            for name, case in cases.items():
                yield (
                    f"{name}: {SHORT:,} and {LONG:,} segments",
                    pool.submit(summarizing, *case).result(),
                )


def quality() -> Rows:
    points = recording(SHORT).features
    D, cuts = sf.distances(points), LongCuts(points)
    for k in (5, 17, 100, 300, 1000):
        lam = cuts.select(k=k).lam
        found, exact = cuts.select(lam), sf.select(D, lam, solver="intervals")
        ours, best = (np.flatnonzero(np.diff(each.assignment)) for each in (found, exact))
        near = np.abs(best[:, None] - ours).min(axis=1, initial=SHORT) <= 2
        yield (
            f"Without the matrix, at the λ for {k:,} chapters",
            f"cost {found.cost / exact.cost - 1:.2%} above the exact; {near.sum()} of its "
            f"{len(best)} cuts found to within 2 segments",
        )


PARTS = {"scale": scale, "quality": quality}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        for name, value in PARTS[part]():
            print(f"| {name} | {value} |", flush=True)

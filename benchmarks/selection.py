"""Selection against general solvers and against itself, on the test videos of the salads.

SUPFL_DATA=folder python -m benchmarks.selection [lp] [path] [scale] [k] [peers] [sizes]
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import cycle
from pathlib import Path
from typing import TypeVar

import numpy as np

import supfl_core as sf
from benchmarks.selection_programs import Programme
from supfl_core.base.arrays import Floats, Ints
from supfl_core.selection import select_many, warm_up

SHARES = (0.005, 0.02)
Result = TypeVar("Result")
Rows = Iterator[tuple[str, str]]


def salads() -> Path:
    return Path(os.environ["SUPFL_DATA"]) / "salads-video-1"


@cache
def matrices() -> list[Floats]:
    return [sf.distances(video.features) for video in sf.load_task(salads()).split()[2]]


def joined(n: int, first: int = 0) -> Floats:
    """The distances among n frames of several videos, joined."""
    videos = sf.load_task(salads(), segment_frames=1, stride_frames=1).videos[first : first + 15]
    return sf.distances(np.vstack([video.features for video in videos])[:n])


def medoid_cost(D: Floats) -> float:
    return float(D.sum(axis=1, dtype=np.float64).min())


def timed(call: Callable[[], Result], repeats: int = 3) -> tuple[float, Result]:
    """The median seconds of a call, and its result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds)), result


def ms(seconds: object) -> str:
    return f"{1000 * np.median(np.asarray(seconds)):,.1f} ms"


def against_linprog() -> Rows:
    times, integral = [], []
    for D in matrices():
        for share in SHARES:
            lam = share * medoid_cost(D)
            theirs, optimum = timed(Programme(D, lam).relaxed, repeats=1)
            ours, found = timed(partial(sf.select, D, lam))
            slack = 1e-7 * optimum
            assert found.converged
            assert found.lower_bound - slack <= optimum <= found.relaxed_cost + slack
            times.append((theirs, ours))
            integral.append(found.integral)
    highs, admm = np.transpose(times)
    ratios = highs / admm
    yield "Median time of `linprog` (HiGHS), and of `select`", f"{ms(highs)} and {ms(admm)}"
    speed = f"median {np.median(ratios):.0f}×, least {ratios.min():.0f}×"
    yield "Speed-up over `linprog`, problem by problem", speed
    yield "Relaxations that were integral", f"{sum(integral)} of {len(integral)}"


def warm_against_cold() -> Rows:
    for low, high in (SHARES, (0.002, 0.2)):
        times = []
        for D in matrices():
            lams = np.geomspace(high, low, 30) * medoid_cost(D)
            cold, _ = timed(lambda D=D, lams=lams: [sf.select(D, lam) for lam in lams])
            warm, found = timed(partial(select_many, D, lams))
            assert all(each.converged for each in found)
            times.append((cold, warm))
        colds, warms = np.transpose(times)
        speed = (
            f"{colds.sum() / warms.sum():.1f}× in total time; medians {ms(colds)} and {ms(warms)}"
        )
        yield f"30 values of λ from {high:.1%} to {low:.1%}: cold and warm starts", speed


def growth() -> Rows:
    seconds, memory = dict.fromkeys((500, 5000), 0.0), 0.0
    for n in seconds:
        for first in (0, 10, 20):
            D = joined(n, first)
            for share in SHARES:
                solve = partial(sf.select, D, share * medoid_cost(D))
                seconds[n] += timed(solve)[0] / 6
                # Numba's arrays are traced as well as NumPy's.
                tracemalloc.start()
                assert solve().converged
                memory = max(memory, tracemalloc.get_traced_memory()[1] / (4 * 5000**2))
                tracemalloc.stop()
    slower = f"{seconds[5000] / seconds[500]:.0f}× ({ms(seconds[500])} to {ms(seconds[5000])})"
    yield "Time, from 500 to 5,000 segments", slower
    yield "Peak extra memory at 5,000", f"{memory:.2f} of the matrix"


def sized_cases() -> list[tuple[Floats, int]]:
    return list(zip(matrices(), cycle([8, 17, 40])))


def against_milp() -> Rows:
    runs = []
    for D, k in sized_cases():
        theirs, optimum = timed(Programme(D, k=k).exact, repeats=1)
        ours, found = timed(partial(sf.select, D, k=k))
        runs.append((theirs, ours, max(found.cost / optimum - 1, 0)))
    milp, admm, excess = np.transpose(runs)
    figures = f"{excess.max():.4%} at most ({ms(milp)} against {ms(admm)})"
    yield "k = 8, 17 or 40: cost above `milp`'s optimum", figures


def against_peers() -> Rows:
    import kmedoids
    from apricot import FacilityLocationSelection

    def fasterpam(D: Floats, k: int) -> Ints:
        return kmedoids.fasterpam(D, k, random_state=0, n_cpu=1).medoids

    def apricot(D: Floats, k: int) -> Ints:
        similarity = (D.max() - D).astype(np.float64)
        return FacilityLocationSelection(k, "precomputed", optimizer="lazy").fit(similarity).ranking

    # apricot compiles its kernels anew for every fit, and that is most of its time.
    for name, peer in (("FasterPAM", fasterpam), ("apricot's greedy", apricot)):
        runs = []
        for D, k in sized_cases():
            seconds, picks = timed(partial(peer, D, k), repeats=1)
            cost = D[picks].min(axis=0).sum(dtype=np.float64)
            runs.append((seconds, cost / sf.select(D, k=k).cost - 1))
        times, excess = np.transpose(runs)
        figures = f"{excess.min():.2%} to {excess.max():.2%} ({ms(times)})"
        yield f"{name}: cost above ours", figures


def everyday_times() -> Rows:
    small, large = max(matrices(), key=len), joined(10_000)
    calls: dict[str, Callable[[Floats], object]] = {
        "`select`, λ = 2%": lambda D: sf.select(D, 0.02 * medoid_cost(D)),
        "`select`, k = 17": lambda D: sf.select(D, k=17),
        "`select`, k = 17, intervals": lambda D: sf.select(D, k=17, solver="intervals"),
        "`lam_path`": sf.lam_path,
        "`lam_path`, intervals": lambda D: sf.lam_path(D, solver="intervals"),
    }
    for name, call in calls.items():
        brief, long = timed(partial(call, small))[0], timed(partial(call, large), 1)[0]
        yield f"{name}, at {len(small)} and 10,000 segments", f"{ms(brief)} and {long:.1f} s"
    pieces = sf.lam_path(large).pieces[4::10]
    lams = [(piece.low + piece.high) / 2 for piece in pieces]
    excess = max(
        (piece.encoding_cost + lam * piece.k) / sf.select(large, lam, start=piece).lower_bound - 1
        for piece, lam in zip(pieces, lams, strict=True)
    )
    yield "That path at 10,000, above the proven bound", f"{excess:.2%} at most"
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", "import supfl_core.selection as s; s.warm_up()"]
        environment = os.environ | {"NUMBA_CACHE_DIR": folder}
        start = partial(subprocess.run, command, env=environment, check=True)
        first, later = timed(start, 1)[0], timed(start, 1)[0]
    yield "`warm_up` in a new process, at first and later", f"{first:.1f} s and {later:.1f} s"


PARTS = {
    "lp": against_linprog,
    "path": warm_against_cold,
    "scale": growth,
    "k": against_milp,
    "peers": against_peers,
    "sizes": everyday_times,
}


def main() -> None:
    names = sys.argv[1:] or list(PARTS)
    if not set(names) <= set(PARTS):
        raise SystemExit(__doc__)
    warm_up()
    print("| Measure | Measured |\n|---|---|")
    for name in names:
        for row in PARTS[name]():
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()

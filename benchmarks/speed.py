"""Selection, Explore and the app's start against an earlier release, in processor time.

SUPFL_DATA=folder python -m benchmarks.speed CHECKOUT [PART ...]

CHECKOUT is a checkout of the earlier release. Each part runs there and then here, in a process of
its own, and uses only what both have. Processor time bears a shared machine better than the clock.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import supfl_core as sf

Rows = Iterator[tuple[str, float, float]]
"""What was measured, its seconds, and the cost of its answer, or 0."""
N = 10_000


def salads() -> Path:
    return Path(os.environ["SUPFL_DATA"]) / "salads-video-1"


def frames(first: int = 0) -> Any:
    """N frames of several videos, joined."""
    arrays = [np.load(path).T for path in sorted(salads().glob("features/*.npy"))]
    return np.concatenate(arrays)[first : first + N]


def timed(call: Callable[..., Any], *arguments: Any, **keywords: Any) -> tuple[float, Any]:
    start = time.process_time()
    result = call(*arguments, **keywords)
    return time.process_time() - start, result


def select() -> Rows:
    for first in (0, N, 2 * N):
        seconds, found = timed(sf.select, sf.distances(frames(first)), k=17)
        yield f"`select`, k = 17, frames from {first:,} (gap {found.gap:.3%})", seconds, found.cost


def costs() -> Rows:
    matrices = [sf.distances(video.features) for video in sf.load_task(salads()).split()[2]]
    for k in (8, 17, 40):
        runs = [timed(sf.select, D, k=k) for D in matrices]
        seconds, cost = np.sum([(seconds, found.cost) for seconds, found in runs], axis=0)
        yield f"`select`, k = {k}, ten test videos", seconds, cost


def explore() -> Rows:
    """What the app and the widget both run when the slider is let go, with the path known."""
    video = sf.Task.from_arrays({"a": frames()}, fps=3).videos[0]
    view = sf.explore(video, sf.make_method("ufl"), lam=2000)
    service, D, seconds, cost = view._service, sf.distances(video.features), 0.0, 0.0
    service.answer("path", {})
    by_link = "link" in service.on_answer.__annotations__
    lams = (250, 400, 600, 900, 1500, 3000)
    for lam in lams:
        asked = {"link": {"lam": str(lam)}} if by_link else {"goal": {"lam": lam}}
        seconds += timed(service.answer, "answer", asked)[0]
        picks = service.current().summary.representatives
        cost += D[picks].min(axis=0).sum(dtype=float) + lam * len(picks)
    yield (
        f"Explore's answer, mean of {len(lams)} values of λ",
        seconds / len(lams),
        cost / len(lams),
    )


def digits() -> Rows:
    import kmedoids
    from sklearn.datasets import load_digits
    from sklearn.metrics import pairwise_distances

    def fasterpam(k: int, seed: int) -> Any:
        return kmedoids.fasterpam(pairwise_distances(X), k, random_state=seed, n_cpu=1)

    X = load_digits().data
    sf.FacilityLocation(10).fit(X[:200])
    for k in (10, 30, 100):
        fits = [timed(sf.FacilityLocation(k).fit, X) for _ in range(3)]
        yield f"`FacilityLocation`, k = {k}", np.median([s for s, _ in fits]), fits[0][1].cost_
        runs = [timed(fasterpam, k, seed) for seed in range(5)]
        yield f"FasterPAM, k = {k}", *np.median([(s, found.loss) for s, found in runs], axis=0)


def used(process: int) -> float:
    """The seconds of a process and all below it. Linux only."""
    stat = Path(f"/proc/{process}/stat").read_text().rsplit(")", 1)[1].split()
    lists = Path(f"/proc/{process}/task").glob("*/children")
    below = [int(child) for each in lists for child in each.read_text().split()]
    return sum(map(int, stat[11:15])) / os.sysconf("SC_CLK_TCK") + sum(map(used, below))


def start() -> Rows:
    """The server's and the browser's time together, from the command to Home's first chart."""
    from tests.browser.driver import new_page, running_app, running_browser

    times = []
    with running_browser() as browser, TemporaryDirectory() as scratch:
        for attempt in range(3):
            page, before = new_page(browser), used(os.getpid())
            with running_app(Path(scratch, str(attempt))) as (address, _):
                page.goto(address, wait_until="commit")
                page.wait_for_selector(
                    ".js-plotly-plot .bars path, .timeline span", state="attached"
                )
                times.append(used(os.getpid()) - before)
                page.context.close()
    yield "From starting the app to its first chart", float(np.median(times)), 0


def drag() -> Rows:
    """The browser's time for each move of the slider, with all that it redraws and paints."""
    from tests.browser.driver import new_page, running_app, running_browser

    moves = """async (slider) => {
      for (let move = 0; move < 60; move++) {
        slider.value = 20 + 7 * move;
        slider.dispatchEvent(new Event("input"));
        for (const _ of "123") await new Promise(requestAnimationFrame);
      }
    }"""
    with TemporaryDirectory() as scratch, running_browser() as browser:
        (long := Path(scratch, "long")).mkdir()
        np.save(long / "a.npy", frames())
        (long / "task.toml").write_text("fps = 3\nsegment_frames = 1\nstride_frames = 1")
        with running_app(Path(scratch, "home")) as (address, server):
            for name, task in (("a salad video", salads()), (f"{N:,} segments", long)):
                page = new_page(browser)
                page.goto(f"{address}/explore?task={task}&model=ufl&lam=900")
                page.wait_for_selector("#lam:enabled")
                page.wait_for_selector("#verdict:not(:empty)")
                page.route("**/answer", lambda route: None)
                page.wait_for_timeout(3000)
                before = used(os.getpid()) - used(server.pid)
                page.locator("#lam").evaluate(moves)
                yield f"60 moves of λ, {name}", used(os.getpid()) - used(server.pid) - before, 0
                page.context.close()


PARTS = {part.__name__: part for part in (select, costs, explore, digits, start, drag)}


def measured(checkout: Path, part: str) -> list[Any]:
    single = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "SUPFL_NO_UMAP"), "1")
    paths = os.pathsep.join([str(checkout), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, "-P", __file__, "--measure", part]
    environment = os.environ | single | {"PYTHONPATH": paths}
    return list(json.loads(subprocess.check_output(command, env=environment, cwd=checkout)))


def main(first: str, *parts: str) -> None:
    if first == "--measure":
        D = sf.distances(frames()[:2000])
        sf.select(D, k=30), sf.select(D[:50, :50], k=3, solver="intervals")  # Loads the kernels.
        print(json.dumps([(name, float(a), float(b)) for name, a, b in PARTS[parts[0]]()]))
        return
    print(
        "| Measure | Earlier | Now | Times as fast | Cost earlier | Cost now |\n" + "|---" * 6 + "|"
    )
    for part in parts or PARTS:
        both = measured(Path(first).resolve(), part), measured(Path(__file__).parents[1], part)
        for (_, before, cost_before), (name, now, cost) in zip(*both, strict=True):
            times = f"{before:.2f} s | {now:.2f} s | {before / now:.1f}"
            print(f"| {name} | {times} | {cost_before:,.1f} | {cost:,.1f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""How loading scales, and what a refusal costs. Run: python -m benchmarks.loading"""

import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import psutil

from supfl_core.base.errors import SupFLError
from supfl_core.base.limits import MAX_TABLE_ROWS
from supfl_core.datasets import load_task
from supfl_core.system.workspace import Workspace
from tests.datasets import hostile

BREAKFAST_VIDEOS, SIZE, FRAMES = 1712, 2048, 2000
DISHES = "cereals coffee friedegg juice milk pancake salat sandwich scrambledegg tea"
STEPS = 8


def write_task(folder: Path, n_videos: int, *, table: bool = False, dishes: str = "coffee") -> Path:
    """Breakfast's shapes in sparse files, labelled by the frame or in one steps.csv."""
    (folder / "features").mkdir(parents=True)
    (folder / "groundTruth").mkdir()
    (folder / "task.toml").write_text('fps = 15\norientation = "columns"\n')
    activities, length = dishes.split(), FRAMES // STEPS
    rows = ["video,start,end,step"]
    for i in range(n_videos):
        name = f"P{i}_cam01_P{i}_{activities[i % len(activities)]}"
        hostile.sparse_npy(folder / f"features/{name}.npy", (SIZE, FRAMES))
        if table:
            rows += [f"{name},{16 * k},{16 * k + 16},step_{k}" for k in range(STEPS)]
        else:
            labels = "".join(f"step_{k}\n" * length for k in range(STEPS))
            (folder / f"groundTruth/{name}.txt").write_text(labels)
    if table:
        (folder / "steps.csv").write_text("\n".join(rows))
    return folder


def seconds(work: Callable[..., object], *arguments: object) -> float:
    """The best of three runs."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def bytes_read(work: Callable[[], object]) -> int:
    before = psutil.Process().io_counters().read_chars
    work()
    return psutil.Process().io_counters().read_chars - before


def refusal(path: Path, home: Path) -> tuple[float, float]:
    """Seconds, and the whole process's peak memory in MB. Run in a fresh process."""
    start = time.perf_counter()
    try:
        load_task(path, workspace=Workspace(home))
    except SupFLError:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        return time.perf_counter() - start, peak
    raise AssertionError(f"{path} was not refused.")


def refusals(scratch: Path) -> None:
    costs = {}
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as fresh:
        for number, case in enumerate(hostile.CASES):
            path = fresh.submit(hostile.make, case, scratch / f"case-{number}").result()
            costs[case] = fresh.submit(refusal, path, scratch / "home").result()
        # The worst case: a table within the limit on rows is read before its steps are counted.
        path = write_task(scratch / "rows", 1, table=True)
        rows = "P0_cam01_P0_coffee,1.5,2.5,x\n" * (MAX_TABLE_ROWS - 1)
        (path / "steps.csv").write_text(f"video,start,end,step\n{rows}")
        costs["a full table for one video"] = fresh.submit(refusal, path, scratch / "home").result()
    slowest, largest = (max(costs, key=lambda case, i=i: costs[case][i]) for i in (0, 1))
    print(f"| Slowest of {len(costs)} refusals ({slowest}) | {costs[slowest][0]:.2f} s |")
    print(f"| Most memory in a refusal ({largest}) | {costs[largest][1]:.0f} MB |")


def scaling(scratch: Path) -> None:
    for title, table in (("a label per frame", False), ("one steps.csv", True)):
        few, many = (
            seconds(load_task, write_task(scratch / f"{table}-{n}", n, table=table))
            for n in (BREAKFAST_VIDEOS // 10, BREAKFAST_VIDEOS)
        )
        measured = f"{many / few:.1f}× ({few:.2f} s, {many:.2f} s)"
        print(f"| 1,712 videos against 171, {title} | {measured} |")


def breakfast(scratch: Path) -> None:
    folder = write_task(scratch / "breakfast", BREAKFAST_VIDEOS, dishes=DISHES)
    listing = seconds(load_task, folder, "coffee")
    print(f"| One activity of a Breakfast-size folder | {listing:.2f} s |")
    read = bytes_read(lambda: load_task(folder, "coffee").videos[0].features)
    one, whole = 4 * SIZE * FRAMES, 4 * SIZE * FRAMES * BREAKFAST_VIDEOS
    measured = f"{read / 1e6:.0f} MB of {whole / 1e9:.0f} GB (the video has {one / 1e6:.0f} MB)"
    print(f"| Read to list it and use one video | {measured} |")


def main() -> None:
    print("| What | Measured |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        # First, since a child's peak memory starts from its parent's.
        refusals(Path(scratch))
        scaling(Path(scratch))
        breakfast(Path(scratch))


if __name__ == "__main__":
    main()

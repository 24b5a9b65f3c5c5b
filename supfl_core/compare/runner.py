"""Computing cells, here or on workers, and handing each one back as soon as it is done."""

import pickle
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, wait

from joblib.externals.loky.backend.reduction import dumps

import supfl_core
from supfl_core.base.task import Task
from supfl_core.base.video import Video
from supfl_core.compare.cells import Cell, Outcome, compute
from supfl_core.compare.design import Fold
from supfl_core.methods.registry import METHODS
from supfl_core.signals.sources import in_memory
from supfl_core.system.executors import default_workers, executor, share

# Starting workers costs a few seconds, so work that ends within that time is done on the spot.
_PATIENCE_SECONDS = 5.0
_POLL_SECONDS = 0.25


def computed(
    cells: Sequence[Cell],
    folds: Sequence[Fold],
    videos: Mapping[str, Mapping[str, Video]],
    workers: int | None,
    scheduler: str | None,
    stop: Callable[[], bool],
) -> Generator[tuple[Cell, Outcome], None, None]:
    """Compute cells on each task's `portable` videos. Once `stop()` is true no more are begun."""
    fold_of = {(fold.task, fold.name): fold for fold in folds}

    def here(cell: Cell) -> Outcome:
        return compute(cell, fold_of[cell.task, cell.fold], videos[cell.task])

    waiting, start = list(cells), time.monotonic()
    while waiting and not stop():
        if scheduler or _worth_workers(waiting, workers, time.monotonic() - start):
            break
        cell = waiting.pop(0)
        yield cell, here(cell)
    else:
        return

    with executor(workers, scheduler) as pool:
        shared = {task: share(pool, videos[task]) for task in {cell.task for cell in waiting}}
        classes = {name: _pickled_class(name) for name in {cell.method for cell in waiting}}
        running = {}
        for cell in waiting:
            code = supfl_core.__version__, classes[cell.method]
            fold = fold_of[cell.task, cell.fold]
            running[pool.submit(_compute_there, *code, cell, fold, shared[cell.task])] = cell
        while running:
            for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                cell, error = running.pop(future), future.exception()
                outcome = Outcome.failed(error) if error else future.result()
                yield cell, outcome or here(cell)
            if stop():
                running = {future: cell for future, cell in running.items() if not future.cancel()}


def _worth_workers(waiting: Sequence[Cell], workers: int | None, spent: float) -> bool:
    if len(waiting) == 1 or (workers or default_workers()) == 1:
        return False
    fits = sum(METHODS[cell.method].learns for cell in waiting)
    return workers is not None or fits > 1 or spent > _PATIENCE_SECONDS


def portable(task: Task) -> dict[str, Video]:
    """The annotated videos with their features in hand: a worker may not see our files."""
    return {v.name: in_memory(v) for v in task.annotated}


def _pickled_class(method: str) -> bytes:
    """A user's own class, code and all if it is from a notebook. Workers know SupFL's by name."""
    try:
        return bytes(dumps(METHODS[method].registered))
    except Exception:  # Such as a class that refers to an open file.
        return b""


def _compute_there(
    version: str, pickled_class: bytes, cell: Cell, fold: Fold, videos: Mapping[str, Video]
) -> Outcome | None:
    """None if the class cannot be unpickled here, which leaves the cell to the caller."""
    if version != supfl_core.__version__:
        return Outcome(
            error=f"A worker has SupFL {supfl_core.__version__}, and the experiment was started "
            f"with {version}. Install the same version on every machine."
        )
    try:
        own = pickle.loads(pickled_class)
    except Exception:
        return None
    return compute(cell, fold, videos, own)

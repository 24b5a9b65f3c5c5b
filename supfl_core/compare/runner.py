"""Computing cells, here or on workers, and handing each one back as soon as it is done."""

import pickle
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from dataclasses import dataclass
from typing import Any

from joblib.externals.loky.backend.reduction import dumps

import supfl_core
from supfl_core.base.joining import in_memory
from supfl_core.base.task import Task
from supfl_core.base.video import Video
from supfl_core.compare.cells import Cell, Outcome, compute
from supfl_core.compare.design import Fold
from supfl_core.methods.registry import METHODS
from supfl_core.system.executors import default_workers, executor, share

# Starting workers costs a few seconds, so work that ends within that time is done on the spot.
_PATIENCE_SECONDS = 5.0
_POLL_SECONDS = 0.25


@dataclass(frozen=True)
class Runner:
    """Computes cells on each task's `portable` videos. Once `stop()` is true no more are begun."""

    videos: Mapping[str, Mapping[str, Video]]
    folds: Mapping[tuple[str, str], Fold]
    workers: int | None
    scheduler: str | None
    stop: Callable[[], bool]

    def outcomes(self, cells: Sequence[Cell]) -> Generator[tuple[Cell, Outcome], None, None]:
        waiting = list(cells)
        start = time.monotonic()
        while waiting and not self.stop():
            if self._worth_workers(waiting, time.monotonic() - start):
                yield from self._on_workers(waiting)
                return
            cell = waiting.pop(0)
            yield cell, self._compute_here(cell)

    def _compute_here(self, cell: Cell) -> Outcome:
        fold = self.folds[cell.task, cell.fold]
        return compute(cell, fold, self.videos[cell.task], supfl_core.__version__)

    def _worth_workers(self, waiting: Sequence[Cell], spent: float) -> bool:
        if self.scheduler is not None:
            return True
        if len(waiting) == 1 or (self.workers or default_workers()) == 1:
            return False
        fits = sum(METHODS[cell.method].learns for cell in waiting)
        return self.workers is not None or fits > 1 or spent > _PATIENCE_SECONDS

    def _on_workers(self, cells: Sequence[Cell]) -> Generator[tuple[Cell, Outcome], None, None]:
        with executor(self.workers, self.scheduler) as pool:
            shared = {
                task: share(pool, self.videos[task]) for task in {cell.task for cell in cells}
            }
            classes = {name: _pickled_class(name) for name in {cell.method for cell in cells}}
            running, version = {}, supfl_core.__version__
            for cell in cells:
                arguments = (cell, self.folds[cell.task, cell.fold], shared[cell.task])
                future = pool.submit(_compute_there, classes[cell.method], *arguments, version)
                running[future] = cell
            while running:
                for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                    cell, error = running.pop(future), future.exception()
                    outcome = Outcome.failed(error) if error else future.result()
                    yield cell, outcome or self._compute_here(cell)
                if self.stop():
                    running = {f: cell for f, cell in running.items() if not f.cancel()}


def portable(task: Task) -> dict[str, Video]:
    """The annotated videos with their features in hand: a worker may not see our files."""
    return {v.name: in_memory(v) for v in task.annotated}


def _pickled_class(method: str) -> bytes:
    """A user's own class, code and all if it is from a notebook. Workers know SupFL's by name."""
    try:
        return bytes(dumps(METHODS[method].registered))
    except Exception:  # Such as a class that refers to an open file.
        return b""


def _compute_there(pickled_class: bytes, *arguments: Any) -> Outcome | None:
    """None if the class cannot be unpickled here, which leaves the cell to the caller."""
    try:
        own = pickle.loads(pickled_class)
    except Exception:
        return None
    return compute(*arguments, own=own)

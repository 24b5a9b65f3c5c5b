"""Where long work runs: in this process, in local worker processes, or on a Dask cluster."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import psutil
from joblib.externals import loky

from supfl_core.base.checks import as_whole
from supfl_core.base.errors import InputError, SupFLError
from supfl_core.system.launch import end_with

T = TypeVar("T")

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
_BYTES_PER_WORKER = 2**30


@contextmanager
def executor(workers: int | None = None, scheduler: str | None = None) -> Iterator[Executor]:
    """Up to `workers` local processes (by default one per core), or the cluster at `scheduler`.

    Leaving the block drops whatever has not finished, so collect the results inside it.
    """
    check_placement(workers, scheduler)
    if scheduler is not None:
        from supfl_core.system.cluster import cluster

        with cluster(scheduler) as remote:
            yield remote
        return
    local = LocalProcesses(int(workers or default_workers()))
    try:
        yield local
    finally:
        local.kill()


def check_placement(workers: int | None, scheduler: str | None) -> None:
    if workers is None:
        return
    if scheduler is not None:
        raise InputError("Give a number of local workers or a scheduler's address, not both.")
    as_whole(workers, "workers")


def default_workers() -> int:
    """One worker per core that this process may use, as far as the free memory goes."""
    return max(1, min(loky.cpu_count(), psutil.virtual_memory().available // _BYTES_PER_WORKER))


def share(pool: Executor, value: T) -> T:
    """A stand-in for a large argument of many calls, so that a cluster is sent it only once."""
    return pool.share(value) if hasattr(pool, "share") else value


class LocalProcesses(ThreadPoolExecutor):
    """Worker processes of one thread each, started only when there is work for them.

    Loky, unlike `multiprocessing`, does not run the caller's script again in the worker. But one
    dead worker breaks a whole Loky pool, so each thread here drives a pool of one.
    """

    def __init__(self, workers: int) -> None:
        super().__init__(workers, thread_name_prefix="supfl-worker")
        self._pools: dict[int, loky.ProcessPoolExecutor] = {}
        self._guard = threading.Lock()
        self._killed = False

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return super().submit(self._call, fn, args, kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(wait, cancel_futures=cancel_futures)
        if wait:
            self.kill()

    def kill(self) -> None:
        """Drop the calls that are waiting, and end the workers in the middle of theirs."""
        super().shutdown(wait=False, cancel_futures=True)
        with self._guard:
            self._killed = True
            pools, self._pools = self._pools, {}
        for pool in pools.values():
            pool.shutdown(kill_workers=True)

    def _call(self, fn: Callable[..., T], args: tuple[Any, ...], kwargs: dict[str, Any]) -> T:
        lane = threading.get_ident()
        for _ in range(2):
            with self._guard:
                if self._killed:
                    raise SupFLError("The workers were stopped.")
                if lane not in self._pools:
                    self._pools[lane] = loky.ProcessPoolExecutor(
                        1, initializer=_set_up, initargs=(os.getpid(),), env=_ONE_THREAD
                    )
                pool = self._pools[lane]
            try:
                return pool.submit(fn, *args, **kwargs).result()
            except BrokenExecutor as error:
                self._pools.pop(lane, None)
                death = error
        raise SupFLError(
            "A worker process died twice on this piece of work, most likely for lack of memory. "
            "Try fewer workers."
        ) from death


def _set_up(parent: int) -> None:
    # Loky would take the memory that importing PyTorch needs for a leak, and restart the worker.
    loky.process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C the caller ends its workers.
    end_with(parent)

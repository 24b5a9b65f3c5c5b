"""Where long work runs: in this process, in local worker processes, or on a Dask cluster.

A cluster needs the `cluster` extra.
"""

import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import psutil
from joblib.externals import loky

from supfl_core.base.checks import as_whole
from supfl_core.base.errors import InputError, NetworkError, SupFLError
from supfl_core.system.launch import end_with

T = TypeVar("T")

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
_BYTES_PER_WORKER = 2**30

CONNECT_SECONDS = 10.0
WORKER_SECONDS = 60.0


@contextmanager
def executor(workers: int | None = None, scheduler: str | None = None) -> Iterator[Executor]:
    """Up to `workers` local processes (by default one per core), or the cluster at `scheduler`.

    Leaving the block drops whatever has not finished, so collect the results inside it.
    """
    check_placement(workers, scheduler)
    if scheduler is not None:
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


class DaskExecutor(Executor):
    """Dask's executor, with a way to send shared data once. Dask redoes a lost worker's part."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._executor = client.get_executor(pure=False)

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = self._executor.submit(fn, *args, **kwargs)
        return future

    def share(self, value: object) -> Any:
        # Scattered data dies with the workers that hold it. A task's result can be made again.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(_Parcel(value).open, pure=False)


class _Parcel:
    """Keeps Dask from searching a value for futures, and rebuilding it on the way."""

    def __init__(self, value: object) -> None:
        self._value = value

    def open(self) -> object:
        return self._value


@contextmanager
def cluster(address: str) -> Iterator[DaskExecutor]:
    """Connect to the scheduler at `address`, and wait until it has a worker."""
    client = _connect(address)
    try:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError as error:
            raise NetworkError(
                f"The Dask scheduler at {address} has no workers. Start some with "
                f"`dask worker {address} --nworkers auto --nthreads 1`."
            ) from error
        yield DaskExecutor(client)
    except CancelledError as error:
        raise NetworkError(
            f"The Dask scheduler at {address} went away. Finished work is stored: run the same "
            "command again to go on."
        ) from error
    finally:
        client.close()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("A scheduler needs Dask: pip install 'supfl[cluster]'.") from error
    example = "tcp://127.0.0.1:8786"
    host, _, port = address.rpartition("://")[2].rpartition(":")
    if not host or not port.isdecimal() or not 0 < int(port) < 2**16:
        raise InputError(f"{address!r} is not a scheduler's address, such as {example}.")
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError) as error:
        raise InputError(f"Cannot use {address!r} as an address like {example}: {error}") from error
    except (OSError, RuntimeError) as error:
        raise NetworkError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, or leave "
            "the scheduler out to work on this machine."
        ) from error

"""Where long work runs: in this process, in local worker processes, or on a Dask cluster.

A cluster needs the `cluster` extra.
"""

import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import psutil
from joblib.externals import loky

from supfl_core.base.arrays import as_whole
from supfl_core.base.errors import InputError, NetworkError, SupFLError

T = TypeVar("T")

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
_BYTES_PER_WORKER = 2**30

CONNECT_SECONDS = 10.0
WORKER_SECONDS = 60.0

_ENVIRONMENT = threading.Lock()
_clients: WeakKeyDictionary[Executor, Any] = WeakKeyDictionary()


@contextmanager
def executor(workers: int | None = None, scheduler: str | None = None) -> Iterator[Executor]:
    """Up to `workers` local processes (by default one per core), or the cluster at `scheduler`.

    Leaving the block drops whatever has not finished, so collect the results inside it.
    """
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
    if (client := _clients.get(pool)) is None:
        return value
    # Scattered data dies with the workers that hold it, but a task's result can be made again. The
    # closure keeps Dask from searching the value for futures, and rebuilding it on the way.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return cast(T, client.submit(lambda: value, pure=False))


class LocalProcesses(ThreadPoolExecutor):
    """Worker processes of one thread each, started only when there is work for them.

    They end with this process, even if it is killed. `niceness`, from 0 to 19, lowers their
    priority where the system has priorities.

    Loky, unlike `multiprocessing`, does not run the caller's script again in the worker. But one
    dead worker breaks a whole Loky pool, so each thread here drives a pool of one.
    """

    def __init__(self, workers: int, niceness: int = 0) -> None:
        super().__init__(workers, thread_name_prefix="supfl-worker")
        self._set_up = partial(_set_up, os.getpid(), niceness)
        self._pools: dict[int, loky.ProcessPoolExecutor] = {}
        self._guard = threading.Lock()
        self._killed = False

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return super().submit(self._call, partial(fn, *args, **kwargs))

    def kill(self) -> None:
        """Drop the calls that are waiting, and end the workers in the middle of theirs."""
        self.shutdown(wait=False, cancel_futures=True)
        with self._guard:
            self._killed = True
        while self._pools:
            self._pools.popitem()[1].shutdown(kill_workers=True)

    def _call(self, call: Callable[[], T]) -> T:
        lane = threading.get_ident()
        for _ in range(2):
            try:
                return self._pool(lane).submit(call).result()
            except BrokenExecutor as error:
                self._pools.pop(lane, None)
                death = error
        raise SupFLError(
            "A worker process died twice on this piece of work, most likely for lack of memory. "
            "Try fewer workers."
        ) from death

    def _pool(self, lane: int) -> Executor:
        with self._guard:
            if self._killed:
                raise SupFLError("The workers were stopped.")
            if lane not in self._pools:
                with _safe_import_path():
                    pool = loky.ProcessPoolExecutor(1, initializer=self._set_up, env=_ONE_THREAD)
                    pool.submit(int)  # Starts the process, and has Loky wait for its calls at exit.
                # That wait never begins, since the later hook runs first.
                threading._register_atexit(self.kill)  # type: ignore[attr-defined]
                self._pools[lane] = pool
            return cast(Executor, self._pools[lane])


@contextmanager
def _safe_import_path() -> Iterator[None]:
    """Keep the current folder, which may be a user's data, off the import path of new processes.

    Loky's `env` would not reach the helper processes that it starts beside a worker.
    """
    with _ENVIRONMENT:
        before, os.environ["PYTHONSAFEPATH"] = os.environ.get("PYTHONSAFEPATH", ""), "1"
        try:
            yield
        finally:
            os.environ["PYTHONSAFEPATH"] = before  # Empty is as good as unset.


def _set_up(parent: int, niceness: int) -> None:
    def end_with_parent() -> None:
        with suppress(psutil.NoSuchProcess):
            caller = psutil.Process(parent)
            while caller.is_running() and caller.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C the caller ends its workers.
    # Loky would take the memory that importing PyTorch needs for a leak, and restart the worker.
    loky.process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    if hasattr(os, "nice"):
        os.nice(niceness)


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    """Connect to the scheduler at `address`, and wait until it has a worker.

    Dask redoes the part of a worker that is lost.
    """
    client = _connect(address)
    try:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError as error:
            raise NetworkError(
                f"The Dask scheduler at {address} has no workers. Start some with "
                f"`dask worker {address} --nworkers auto --nthreads 1`."
            ) from error
        pool = client.get_executor(pure=False)
        _clients[pool] = client
        yield pool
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

"""A Dask cluster behind `concurrent.futures.Executor`. Needs the `cluster` extra."""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from typing import Any, TypeVar

from supfl_core.base.errors import InputError, NetworkError

T = TypeVar("T")

CONNECT_SECONDS = 10.0
WORKER_SECONDS = 60.0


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

"""Calling a function in a new Python process, and ending a process with the one that started it."""

import os
import pkgutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil


def start_process(
    target: Callable[..., object],
    *arguments: str,
    niceness: int = 0,
    detached: bool = False,
    **options: Any,
) -> subprocess.Popen[bytes]:
    """Call `target(*arguments)` in a new process, which does not run the caller's script again.

    Args:
        target: A function at the top of its module.
        *arguments: Its arguments. They stand on the new process's command line.
        niceness: How low its priority is, from 0 to 19, where the system has priorities.
        detached: Keep it from the caller's terminal, so that Ctrl+C there does not reach it.
        **options: Passed to `subprocess.Popen`, such as `stdin` and `stdout`.

    Returns:
        The running process. It outlives the caller unless `target` calls `end_with`.

    Raises:
        OSError: The process could not be started.
    """
    # -P keeps the current folder, which may be a user's data, off the import path.
    command = [sys.executable, "-P", "-m", __name__, import_path(target), str(niceness)]
    if sys.platform != "win32":
        options["start_new_session"] = detached
    elif detached:
        options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    return subprocess.Popen([*command, *arguments], **options)


def import_path(function: Callable[..., object]) -> str:
    """The "module:name" by which `pkgutil.resolve_name` finds `function` in another process."""
    return f"{function.__module__}:{function.__qualname__}"


def end_with(parent: int) -> None:
    """End this process once the one with id `parent` is gone, even if that one was killed."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            caller = psutil.Process(parent)
            while caller.is_running() and caller.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(max(int(sys.argv[2]) - os.nice(0), 0))  # One job may have started the next.
    pkgutil.resolve_name(sys.argv[1])(*sys.argv[3:])

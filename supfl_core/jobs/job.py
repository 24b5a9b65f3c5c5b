"""Jobs that run in their own process and report through files, so that they outlive a page.

A job is a folder. Whoever starts it writes `job.json`, and `stop` to ask it to end. The worker
(`worker`) writes `status.json`.
"""

import inspect
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import psutil
from filelock import FileLock

from supfl_core.base.errors import FormatError, StorageError
from supfl_core.base.storage import read_document, write_atomically, write_document
from supfl_core.base.workspace import Workspace, safe_name

VERSION = 1
_KEPT_PER_KIND = 5


@dataclass(frozen=True)
class Status:
    """Where a job stands. `details` is whatever it has published so far, such as curves."""

    state: Literal["running", "done", "stopped", "failed"] = "running"
    done: float = 0
    total: float = 0
    what: str = "Starting"
    seconds_left: float | None = None
    details: dict[str, Any] = field(default_factory=dict)
    result: Any = None
    error: str = ""


@dataclass(frozen=True)
class Job:
    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def request(self) -> dict[str, Any]:
        return read_document(self.folder / "job.json", "job", VERSION)

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(self.request["arguments"])

    @property
    def running(self) -> bool:
        return self.status().state == "running"

    @property
    def stopping(self) -> bool:
        return (self.folder / "stop").exists()

    def status(self) -> Status:
        # Look at the process first: one that is gone has written all it ever will.
        alive = self._process() is not None
        try:
            document = read_document(self.folder / "status.json", "job-status", VERSION)
            status = Status(**document["status"])
        except (FormatError, KeyError, TypeError):
            status = Status()
        if alive or status.state != "running":
            return status
        if self.stopping:
            return Status("stopped", details=status.details)
        return Status("failed", details=status.details, error=self._cause_of_death())

    def stop(self) -> None:
        """Ask the job to end at its next report, keeping what it has."""
        write_atomically(self.folder / "stop", "")

    def kill(self) -> None:
        """End the job and its children now."""
        self.stop()
        if process := self._process():
            with suppress(psutil.Error):
                for member in [*process.children(recursive=True), process]:
                    member.kill()

    def wait(self, timeout: float = 600) -> Status:
        deadline = time.monotonic() + timeout
        while self.running and time.monotonic() < deadline:
            time.sleep(0.05)
        return self.status()

    def _process(self) -> psutil.Process | None:
        try:
            process = psutil.Process(self.request["pid"])
            # A process id is used again after a while; the command line tells ours apart.
            return process if str(self.folder) in process.cmdline() else None
        except (psutil.Error, FormatError, KeyError):
            return None

    def _cause_of_death(self) -> str:
        lines: list[str] = []
        with suppress(OSError):
            lines = (self.folder / "log.txt").read_text(errors="replace").strip().splitlines()
        if lines:
            return f"Its process ended before it had finished. Its last words: {lines[-1][:300]}"
        return "Its process ended before it had finished: it was killed, or ran out of memory."


def start_job(
    workspace: Workspace, kind: str, target: Callable[..., Any], /, **arguments: Any
) -> Job:
    """Call `target` with a `Report` and `arguments` in a new process.

    `target` is a function at the top of its module, and `arguments` are JSON values.

    One job of a kind runs at a time: if one is running, that one is returned.
    """
    inspect.signature(target).bind(None, **arguments)  # A wrong call fails here, not in the job.
    parent = workspace.jobs / safe_name(kind)
    try:
        parent.mkdir(parents=True, exist_ok=True)
        with FileLock(parent / ".lock"):
            earlier = _jobs_in(parent)
            if earlier and earlier[-1].running:
                return earlier[-1]
            for old in earlier[:-_KEPT_PER_KIND]:
                shutil.rmtree(old.folder, ignore_errors=True)
            request = {
                "target": f"{target.__module__}:{target.__qualname__}",
                "arguments": arguments,
                "root": workspace.root,
                "visitor": workspace.visitor,
            }
            return _launch(parent.absolute() / str(time.time_ns()), request)
    except OSError as error:
        raise StorageError(f"Could not start a job in {parent}: {error.strerror}.") from error


def latest_job(workspace: Workspace, kind: str) -> Job | None:
    jobs = _jobs_in(workspace.jobs / safe_name(kind))
    return jobs[-1] if jobs else None


def _jobs_in(parent: Path) -> list[Job]:
    return [Job(path.parent) for path in sorted(parent.absolute().glob("*/job.json"))]


def _launch(folder: Path, request: dict[str, Any]) -> Job:
    folder.mkdir()
    # -P keeps the current folder, which may be a user's data, off the worker's import path.
    command = [sys.executable, "-P", "-m", f"{__package__}.worker", str(folder)]
    with (folder / "log.txt").open("wb") as log:
        worker = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True
        )
    try:
        write_document(folder / "job.json", "job", VERSION, {**request, "pid": worker.pid})
    finally:
        # This closes the worker's input, its cue to read the request, and reaps it when it ends.
        threading.Thread(target=worker.communicate, daemon=True).start()
    return Job(folder)

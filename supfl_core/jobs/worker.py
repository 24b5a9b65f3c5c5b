"""Starting a job, and running its function in the new process."""

import inspect
import shutil
import sys
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from pkgutil import resolve_name
from subprocess import PIPE
from typing import Any

from filelock import FileLock

from supfl_core.base.errors import StorageError, SupFLError
from supfl_core.base.storage import write_document
from supfl_core.base.workspace import Workspace, safe_name
from supfl_core.jobs.job import VERSION, Job, Status, jobs_in
from supfl_core.processes.launch import import_path, start_process

_KEPT_PER_KIND = 5
_SECONDS_BETWEEN_WRITES = 0.2


class _Stopped(BaseException):
    """Unwinds a job past any `except Exception` on the way."""


class JobContext:
    """Handed to a job's function as its first argument."""

    def __init__(self, job: Job, workspace: Workspace) -> None:
        self.workspace = workspace
        self.folder = job.folder
        """For results that may go when the job is forgotten."""
        self._job = job
        self._status = Status()
        self._written = 0.0
        self._began = (time.monotonic(), 0.0)

    def stopping(self) -> bool:
        return self._job.stopping

    def progress(self, done: float, total: float, what: str) -> None:
        """A `Progress`. It ends the job here if the user has asked to stop."""
        if self.stopping():
            raise _Stopped
        self.update(done, total, what)

    def update(self, done: float, total: float, what: str, **details: Any) -> None:
        """Publish progress and `details`, for a job that looks at `stopping` itself."""
        now, before = time.monotonic(), self._status
        if total != before.total or done < before.done:
            self._began = (now, done)
        elapsed, gained = now - self._began[0], done - self._began[1]
        left = elapsed * (total - done) / gained if gained > 0 and elapsed > 1 else None
        self._status = Status("running", done, total, what, left, before.details | details)
        if now - self._written > _SECONDS_BETWEEN_WRITES or what != before.what:
            self.publish()

    def publish(self, **changes: Any) -> None:
        content = {"status": asdict(replace(self._status, **changes))}
        write_document(self._job.folder / "status.json", "job-status", VERSION, content)
        self._written = time.monotonic()


def start_job(
    workspace: Workspace, kind: str, target: Callable[..., Any], /, **arguments: Any
) -> Job:
    """Call `target` with a `JobContext` and `arguments` in a new process.

    `target` is a function at the top of its module, and `arguments` are JSON values.

    One job of a kind runs at a time: if one is running, that one is returned.
    """
    inspect.signature(target).bind(None, **arguments)  # A wrong call fails here, not in the job.
    parent = workspace.jobs / safe_name(kind)
    try:
        parent.mkdir(parents=True, exist_ok=True)
        with FileLock(parent / ".lock"):
            earlier = jobs_in(parent)
            if earlier and earlier[-1].running:
                return earlier[-1]
            for old in earlier[:-_KEPT_PER_KIND]:
                shutil.rmtree(old.folder, ignore_errors=True)
            request = {
                "target": import_path(target),
                "arguments": arguments,
                "root": workspace.root,
                "visitor": workspace.visitor,
            }
            return _launch(parent.absolute() / str(time.time_ns()), request)
    except OSError as error:
        raise StorageError(f"Could not start a job in {parent}: {error.strerror}.") from error


def _launch(folder: Path, request: dict[str, Any]) -> Job:
    folder.mkdir()
    with (folder / "log.txt").open("wb") as log:
        streams = {"stdin": PIPE, "stdout": log, "stderr": log}
        # At a low priority, since the app's visitors come first.
        worker = start_process(_run, str(folder), niceness=5, start_new_session=True, **streams)
    try:
        write_document(folder / "job.json", "job", VERSION, {**request, "pid": worker.pid})
    finally:
        # This closes the worker's input, its cue to read the request, and reaps it when it ends.
        threading.Thread(target=worker.communicate, daemon=True).start()
    return Job(folder)


def _run(folder: str) -> None:
    sys.stdin.read()
    job = Job(Path(folder))
    request = job.request
    context = JobContext(job, Workspace(Path(request["root"]), request["visitor"]))
    try:
        result = resolve_name(request["target"])(context, **request["arguments"])
        context.publish(state="stopped" if context.stopping() else "done", result=result)
    except _Stopped:
        context.publish(state="stopped")
    except SupFLError as error:
        context.publish(state="failed", error=str(error))
    except Exception as error:
        traceback.print_exc()
        context.publish(state="failed", error=f"{type(error).__name__}: {error}")

"""Starting a job, and running its function in the new process."""

import inspect
import shutil
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from pkgutil import resolve_name
from subprocess import PIPE
from typing import Any, NoReturn

from supfl_core.base.errors import StorageError, SupFLError
from supfl_core.base.text import safe_name
from supfl_core.project.jobs.job import VERSION, Job, Status, jobs_in
from supfl_core.project.jobs.queue import opened
from supfl_core.system.launch import import_path, start_process
from supfl_core.system.storage import write_document
from supfl_core.system.workspace import Workspace

_KEPT_PER_KIND = 5
_SECONDS_BETWEEN_WRITES = 0.2
_TRIES_AT_THE_END = 10


class _Abandoned(BaseException):
    """Unwinds a job past any `except Exception` on the way."""


class JobContext:
    """Handed to a job's function as its first argument."""

    def __init__(self, job: Job, workspace: Workspace) -> None:
        self.workspace, self.job_id = workspace, job.id
        self.folder = job.folder
        """For results that may go when the job is forgotten."""
        self._job = job
        self._status = Status()
        self._written = 0.0
        self._began = (time.monotonic(), 0.0)

    def stopping(self) -> bool:
        return self._job.stopping

    def asked_again(self) -> bool:
        """Whether `Job.ask_again` was called since this was last asked."""
        with suppress(FileNotFoundError):
            (self.folder / "again").unlink()
            return not self.stopping()
        return False

    def progress(self, done: float, total: float, what: str) -> None:
        """A `Progress`. It ends the job here if the user has asked to stop."""
        if self.stopping():
            self.abandon()
        self.update(done, total, what)

    def abandon(self) -> NoReturn:
        """End the job here as stopped, with no result."""
        raise _Abandoned

    def update(self, done: float, total: float, what: str, **details: Any) -> None:
        """Publish progress and `details`, for a job that looks at `stopping` itself."""
        now, before = time.monotonic(), self._status
        if total != before.total or done < before.done:
            self._began = (now, done)
        elapsed, gained = now - self._began[0], done - self._began[1]
        left = elapsed * (total - done) / gained if gained > 0 and elapsed > 1 else None
        self._status = Status("running", done, total, what, left, before.details | details)
        if now - self._written > _SECONDS_BETWEEN_WRITES or what != before.what:
            with suppress(StorageError):  # The next report makes up for one that is refused.
                self._publish()

    def finish(self, **outcome: Any) -> None:
        """Publish how the job ended. No report follows this one, so a refusal is tried again."""
        for _ in range(_TRIES_AT_THE_END - 1):
            with suppress(StorageError):
                return self._publish(**outcome)
        return self._publish(**outcome)

    def _publish(self, **changes: Any) -> None:
        content = {"status": asdict(replace(self._status, **changes))}
        write_document(self._job.folder / "status.json", "job-status", VERSION, content)
        self._written = time.monotonic()


def start_job(
    workspace: Workspace, kind: str, target: Callable[..., Any], /, **arguments: Any
) -> Job:
    """Call `target` with a `JobContext` and `arguments` in a new process.

    `target` is a function at the top of its module, and `arguments` are JSON values.

    The job may have to wait in the `queue`. There is one job of a kind at a time: if one runs or
    waits, that one is returned.

    Raises:
        LimitError: A visitor has too many jobs already.
    """
    inspect.signature(target).bind(None, **arguments)  # A wrong call fails here, not in the job.
    parent = workspace.jobs.absolute() / safe_name(kind)
    with opened(workspace.root) as queue:
        earlier = jobs_in(parent)
        if earlier and earlier[-1].running:
            return earlier[-1]
        queue.check_room(workspace, kind)
        _forget(earlier)
        job = Job(parent / str(time.time_ns()))
        request = {
            "target": import_path(target),
            "arguments": arguments,
            "root": workspace.root.absolute(),
            "visitor": workspace.visitor,
            "pid": None,
        }
        queue.add(job)
        write_document(job.folder / "job.json", "job", VERSION, request)
        (job.folder / "unseen").touch()
        queue.advance(_launch)
    return job


def advance(root: Path) -> None:
    """Start the waiting jobs of the workspace at `root` that there is room for."""
    with opened(root) as queue:
        queue.advance(_launch)


def _forget(earlier: list[Job]) -> None:
    """Delete old jobs, but never the last that finished: its result may still be on show."""
    finished = [job for job in earlier if job.status().state == "done"][-1:]
    for job in earlier:
        job.dismiss()
        if job not in earlier[-_KEPT_PER_KIND:] + finished:
            shutil.rmtree(job.folder, ignore_errors=True)


def _launch(job: Job) -> None:
    with (job.folder / "log.txt").open("wb") as log:
        streams = {"stdin": PIPE, "stdout": log, "stderr": log}
        # At a low priority, since the app's visitors come first.
        worker = start_process(_run, str(job.folder), niceness=5, detached=True, **streams)
    try:
        write_document(job.folder / "job.json", "job", VERSION, job.request | {"pid": worker.pid})
    finally:
        # The end of its input is the worker's cue to read the request.
        assert worker.stdin
        worker.stdin.close()
        threading.Thread(target=worker.wait, daemon=True).start()


def _run(folder: str) -> None:
    sys.stdin.read()
    job = Job(Path(folder))
    request = job.request
    context = JobContext(job, Workspace(Path(request["root"]), request["visitor"]))
    try:
        result = resolve_name(request["target"])(context, **request["arguments"])
        context.finish(state="stopped" if context.stopping() else "done", result=result)
    except _Abandoned:
        context.finish(state="stopped")
    except SupFLError as error:
        context.finish(state="failed", error=str(error))
    except Exception as error:
        traceback.print_exc()
        # A visitor is not shown the server's insides. The owner has the job's log.
        cause = "" if request["visitor"] else f": {error}"
        context.finish(state="failed", error=f"{type(error).__name__}{cause}")
    advance(context.workspace.root)

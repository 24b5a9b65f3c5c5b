"""Long work for the app, in processes of its own, so that it outlives a page.

`start_job` calls a function, such as those in `targets`, once there is room. The function reports
through a `JobContext`, and a page follows it with `Job.status`.

A job is a folder. Its `job.json` has no process id while the job waits. The process writes
`status.json`, and a file named `stop` asks it to end. A file named `unseen` is there until the job
has ended and the user has been told how.

The queue is all visitors' jobs that have not ended. Nothing watches over it: whoever adds a job,
ends one or looks at a waiting one calls `advance`. So it goes on while the app is down, and picks
up again after the computer has been.
"""

import inspect
import os
import shutil
import subprocess
import sys
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

import psutil

from supfl_core.base import limits
from supfl_core.base.errors import FormatError, LimitError, StorageError, SupFLError
from supfl_core.system.escaping import safe_name
from supfl_core.system.storage import read_document, write_atomically, write_document
from supfl_core.system.work import locked
from supfl_core.system.workspace import Workspace

_VERSION = 1
_SECONDS_BETWEEN_WRITES = 0.2
_TRIES_AT_THE_END = 10
_KEPT_PER_KIND = 5


@dataclass(frozen=True)
class Status:
    """Where a job stands. `details` is whatever it has published so far, such as curves.

    A job that waits its turn counts as running. `Job.waiting` tells the two apart.
    """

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
    def kind(self) -> str:
        return self.folder.parent.name

    @property
    def is_copy(self) -> bool:
        """Whether it copies a video for the browser."""
        return self.kind.startswith("proxy-")

    @property
    def request(self) -> dict[str, Any]:
        return read_document(self.folder / "job.json", "job", _VERSION)

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(self.request["arguments"])

    @property
    def running(self) -> bool:
        return self.status().state == "running"

    @property
    def waiting(self) -> bool:
        try:
            return self.request["pid"] is None and not self.stopping
        except (FormatError, KeyError):
            return False

    @property
    def stopping(self) -> bool:
        return (self.folder / "stop").exists()

    def write(self, **request: Any) -> None:
        write_document(self.folder / "job.json", "job", _VERSION, request)

    def status(self) -> Status:
        if self.waiting:
            return Status(what="Waiting for other jobs to end")
        # Look at the process first: one that is gone has written all it ever will.
        alive = self._process() is not None
        try:
            document = read_document(self.folder / "status.json", "job-status", _VERSION)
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

    def ask_again(self) -> None:
        """Tell a job that what it has read is out of date. It may then do its work once more."""
        write_atomically(self.folder / "again", "")

    def kill(self) -> None:
        """End the job and its children now."""
        self.stop()
        # One that has ended may be starting the next in the queue, which would be its child.
        if self.running and (process := self._process()):
            with suppress(psutil.Error):
                for member in [*process.children(recursive=True), process]:
                    member.kill()

    def dismiss(self) -> None:
        """Note that the user knows how the job ended."""
        (self.folder / "unseen").unlink(missing_ok=True)

    def wait(self, timeout: float = 600) -> Status:
        deadline = time.monotonic() + timeout
        while self.running and time.monotonic() < deadline:
            time.sleep(0.05)
        return self.status()

    def _process(self) -> psutil.Process | None:
        try:
            process = psutil.Process(self.request["pid"] or 0)
            # A process id is used again after a while; the command line tells ours apart.
            return process if str(self.folder) in process.cmdline() else None
        except (psutil.Error, FormatError, KeyError):
            return None

    def _cause_of_death(self) -> str:
        lines: list[str] = []
        with suppress(OSError, FormatError):
            if not self.request.get("visitor"):  # The log may hold a traceback.
                lines = (self.folder / "log.txt").read_text(errors="replace").strip().splitlines()
        if lines:
            return f"Its process ended before it had finished. Its last words: {lines[-1][:300]}"
        return "Its process ended before it had finished: it was killed, or ran out of memory."


class Abandoned(BaseException):
    """Ends a job as stopped, with no result, past any `except Exception` on the way."""


class JobContext:
    """Handed to a job's function as its first argument.

    Attributes:
        folder: For results that may go when the job is forgotten.
    """

    def __init__(self, job: Job, workspace: Workspace) -> None:
        self.job, self.workspace, self.folder = job, workspace, job.folder
        self._status, self._written, self._began = Status(), 0.0, (time.monotonic(), 0.0)

    def asked_again(self) -> bool:
        """Whether `Job.ask_again` was called since this was last asked."""
        with suppress(FileNotFoundError):
            (self.folder / "again").unlink()
            return not self.job.stopping
        return False

    def progress(self, done: float, total: float, what: str) -> None:
        """A `Progress`. It ends the job here if the user has asked to stop."""
        if self.job.stopping:
            raise Abandoned
        self.update(done, total, what)

    def update(self, done: float, total: float, what: str, **details: Any) -> None:
        """Publish progress and `details`, for a job that looks at `Job.stopping` itself."""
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
        write_document(self.folder / "status.json", "job-status", _VERSION, content)
        self._written = time.monotonic()


def jobs_of(workspace: Workspace, kind: str) -> list[Job]:
    """The oldest first."""
    parent = workspace.jobs.absolute() / safe_name(kind)
    return [Job(path.parent) for path in sorted(parent.glob("*/job.json"))]


def latest_job(workspace: Workspace, kind: str) -> Job | None:
    return next(reversed(jobs_of(workspace, kind)), None)


def unseen_jobs(workspace: Workspace) -> list[Job]:
    """A person's jobs that wait, run, or have ended without their being told, oldest first."""
    jobs = (Job(path.parent) for path in workspace.jobs.absolute().glob("*/*/unseen"))
    return sorted((job for job in jobs if (job.folder / "job.json").exists()), key=lambda j: j.id)


def start_job(
    workspace: Workspace, kind: str, target: Callable[..., Any], /, **arguments: Any
) -> Job:
    """Call `target` with a `JobContext` and `arguments` in a new process, once there is room.

    `target` is a function at the top of its module, and `arguments` are JSON values. There is one
    job of a kind at a time: if one runs or waits, that one is returned.

    Raises:
        LimitError: A visitor has too many jobs already. The owner has no limit.
    """
    inspect.signature(target).bind(None, **arguments)  # A wrong call fails here, not in the job.
    job = Job(workspace.jobs.absolute() / safe_name(kind) / str(time.time_ns()))
    with locked(Workspace(workspace.root).jobs):
        earlier = jobs_of(workspace, kind)
        if earlier and earlier[-1].running:
            return earlier[-1]
        own = sum(each.running and each.is_copy == job.is_copy for each in unseen_jobs(workspace))
        if workspace.visitor and own >= limits.MAX_VISITOR_JOBS:
            what = "copies of videos" if job.is_copy else "jobs"
            raise LimitError(
                f"You have {own} {what} running or waiting, which is the limit in a shared app. "
                "Wait for one to end, or stop one in the sidebar."
            )
        # The last that finished is never deleted: its result may still be on show.
        finished = [each for each in earlier if each.status().state == "done"][-1:]
        for old in earlier:
            old.dismiss()
            if old not in earlier[-_KEPT_PER_KIND:] + finished:
                shutil.rmtree(old.folder, ignore_errors=True)
        request = {"target": f"{target.__module__}:{target.__qualname__}", "arguments": arguments}
        write_atomically(job.folder / "unseen", "")  # First, or a job could wait outside the queue.
        job.write(**request, root=workspace.root.absolute(), visitor=workspace.visitor, pid=None)
        advance(workspace.root)
    return job


def advance(root: Path) -> None:
    """Launch the waiting jobs of the workspace at `root` while their lane has room.

    Copies of videos for the browser have a lane of their own. Someone is waiting for each, and
    should not wait for a training to end.
    """
    asked = os.environ.get("SUPFL_JOBS", "")
    at_once = max(int(asked), 1) if asked.isdecimal() else 2  # One job may use every core.
    with locked(Workspace(root).jobs):
        visitors = [None, *(folder.name for folder in root.glob("visitors/*"))]
        jobs = (job for visitor in visitors for job in unseen_jobs(Workspace(root, visitor)))
        queue = sorted((job for job in jobs if job.running), key=lambda job: job.id)
        # The copy that was asked for last is of the video on screen.
        copies = [job for job in reversed(queue) if job.is_copy]
        for lane, room in ((copies, 1), ([job for job in queue if not job.is_copy], at_once)):
            waiting = [job for job in lane if job.waiting]
            busy = Counter(job.request["visitor"] for job in lane if job not in waiting)
            while waiting and busy.total() < room:
                # A visitor with nothing running goes before one who has.
                job = min(waiting, key=lambda job: busy[job.request["visitor"]])
                waiting.remove(job)
                busy[job.request["visitor"]] += 1
                _launch(job)


def _launch(job: Job) -> None:
    # -P keeps the current folder, which may be a user's data, off the import path.
    command = [sys.executable, "-P", "-c", f"from {__name__} import _run; _run()", str(job.folder)]
    detached: dict[str, Any] = {"start_new_session": True}  # Ctrl+C in the app must not reach it.
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        detached = {"creationflags": flags}
    with (job.folder / "log.txt").open("wb") as log:
        worker = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **detached
        )
    threading.Thread(target=worker.wait, daemon=True).start()
    job.write(**job.request | {"pid": worker.pid})


def _run() -> None:
    """A job's process. Its one argument is the job's folder."""
    if hasattr(os, "nice"):
        # The app's visitors come first. The job that started this one may have been nice already.
        os.nice(max(5 - os.nice(0), 0))
    job = Job(Path(sys.argv[1]))
    request = job.request
    context = JobContext(job, Workspace(Path(request["root"]), request["visitor"]))
    try:
        context.progress(0, 0, "Starting")  # It may have been stopped just as it left the queue.
        result = resolve_name(request["target"])(context, **request["arguments"])
        context.finish(state="stopped" if job.stopping else "done", result=result)
    except Abandoned:
        context.finish(state="stopped")
    except SupFLError as error:
        context.finish(state="failed", error=str(error))
    except Exception as error:
        traceback.print_exc()
        # A visitor is not shown the server's insides. The owner has the job's log.
        cause = "" if request["visitor"] else f": {error}"
        context.finish(state="failed", error=f"{type(error).__name__}{cause}")
    advance(context.workspace.root)

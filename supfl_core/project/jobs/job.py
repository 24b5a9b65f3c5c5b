"""A job, as a page sees it and as its own process does.

A job is a folder. `queue.start_job` writes `job.json`, which has no process id while the job waits.
The process writes `status.json`, and a file named `stop` asks it to end. A file named `unseen` is
there until the user has been told how the job ended.
"""

import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import psutil

from supfl_core.base.errors import FormatError, StorageError
from supfl_core.system.escaping import safe_name
from supfl_core.system.storage import read_document, write_atomically, write_document
from supfl_core.system.workspace import Workspace

_VERSION = 1
_SECONDS_BETWEEN_WRITES = 0.2
_TRIES_AT_THE_END = 10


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
    return sorted(jobs, key=lambda job: job.id)

"""Jobs that run in their own process and report through files, so that they outlive a page.

A job is a folder. `worker.start_job` writes `job.json`, the job's process writes `status.json`, and
a file named `stop` asks it to end. `job.json` has no process id while the job waits in the `queue`.
A file named `unseen` is there until the user has been told how the job ended.
"""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import psutil

from supfl_core.base.errors import FormatError
from supfl_core.base.text import safe_name
from supfl_core.system.storage import read_document, write_atomically
from supfl_core.system.workspace import Workspace

VERSION = 1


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
    def request(self) -> dict[str, Any]:
        return read_document(self.folder / "job.json", "job", VERSION)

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

    def status(self) -> Status:
        if self.waiting:
            return Status(what="Waiting for other jobs to end")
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


def latest_job(workspace: Workspace, kind: str) -> Job | None:
    jobs = jobs_in(workspace.jobs / safe_name(kind))
    return jobs[-1] if jobs else None


def unseen_jobs(workspace: Workspace) -> list[Job]:
    """A person's jobs that wait, run, or have ended without their being told, oldest first."""
    jobs = (Job(path.parent) for path in workspace.jobs.absolute().glob("*/*/unseen"))
    return sorted(jobs, key=lambda job: job.id)


def jobs_in(parent: Path) -> list[Job]:
    return [Job(path.parent) for path in sorted(parent.absolute().glob("*/job.json"))]

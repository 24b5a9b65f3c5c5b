"""The process that runs one job, and the `Report` through which the job speaks."""

import os
import sys
import time
import traceback
from dataclasses import asdict, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from supfl_core.base.errors import SupFLError
from supfl_core.base.storage import write_document
from supfl_core.base.workspace import Workspace
from supfl_core.jobs.job import VERSION, Job, Status

_SECONDS_BETWEEN_WRITES = 0.2


class _Stopped(BaseException):
    """Unwinds a job past any `except Exception` on the way."""


class Report:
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


def run(job: Job) -> None:
    request = job.request
    report = Report(job, Workspace(Path(request["root"]), request["visitor"]))
    module, _, function = request["target"].partition(":")
    try:
        result = getattr(import_module(module), function)(report, **request["arguments"])
        report.publish(state="stopped" if report.stopping() else "done", result=result)
    except _Stopped:
        report.publish(state="stopped")
    except SupFLError as error:
        report.publish(state="failed", error=str(error))
    except Exception as error:
        traceback.print_exc()
        report.publish(state="failed", error=f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(5)  # The app's visitors come first.
    sys.stdin.read()
    run(Job(Path(sys.argv[1])))

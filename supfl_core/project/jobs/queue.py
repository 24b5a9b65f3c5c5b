"""The order in which jobs get a process.

The queue is a folder that all visitors share, with a file for each job that waits or runs. Nothing
watches over it: whoever adds a job, ends one or looks at a waiting one calls `advance`. So it goes
on while the app is down, and picks up again after the computer has been.

Copies of videos for the browser have a lane of their own. Someone is waiting for each, and should
not wait for a training to end.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from supfl_core.base import limits
from supfl_core.base.errors import LimitError, StorageError
from supfl_core.project.jobs.job import Job
from supfl_core.system.storage import write_atomically
from supfl_core.system.workspace import Workspace

_PROXIES_AT_ONCE = 1


class Queue:
    """The jobs under `root` that have not ended, oldest first. Get one from `opened`."""

    def __init__(self, root: Path) -> None:
        self._root, self._folder = root, _folder(root)
        self.jobs = []
        for ticket in sorted(self._folder.glob("[!.]*")):
            job = Job(root / ticket.read_text(encoding="utf-8"))
            if job.running:
                self.jobs.append(job)
            else:
                ticket.unlink()

    def check_room(self, workspace: Workspace, kind: str) -> None:
        """Refuse a visitor one job too many. The owner has no limit."""
        lane = [job for job in self.jobs if _is_proxy(job.kind) == _is_proxy(kind)]
        own = sum(job.request["visitor"] == workspace.visitor for job in lane)
        if workspace.visitor and own >= limits.MAX_VISITOR_JOBS:
            what = "copies of videos" if _is_proxy(kind) else "jobs"
            raise LimitError(
                f"You have {own} {what} running or waiting, which is the limit in a shared app. "
                "Wait for one to end, or stop one in the sidebar."
            )

    def add(self, job: Job) -> None:
        write_atomically(self._folder / job.id, str(job.folder.relative_to(self._root)))
        self.jobs.append(job)

    def advance(self, launch: Callable[[Job], None]) -> None:
        """Launch waiting jobs while their lane has room."""
        proxies = [job for job in self.jobs if _is_proxy(job.kind)]
        others = [job for job in self.jobs if job not in proxies]
        # The copy that was asked for last is of the video on screen.
        for lane, room in ((proxies[::-1], _PROXIES_AT_ONCE), (others, _jobs_at_once())):
            waiting = [job for job in lane if job.waiting]
            busy = Counter(job.request["visitor"] for job in lane if job not in waiting)
            while waiting and busy.total() < room:
                # A visitor with nothing running goes before one who has.
                job = min(waiting, key=lambda job: busy[job.request["visitor"]])
                waiting.remove(job)
                busy[job.request["visitor"]] += 1
                launch(job)


@contextmanager
def opened(root: Path) -> Iterator[Queue]:
    """The queue of the workspace at `root`, with other threads and processes kept out."""
    folder = _folder(root)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            yield Queue(root.absolute())
    except OSError as error:
        raise StorageError(f"Could not start a job in {root}: {error.strerror}.") from error


def _folder(root: Path) -> Path:
    return Workspace(root).jobs / ".queue"


def _is_proxy(kind: str) -> bool:
    return kind.startswith("proxy-")


def _jobs_at_once() -> int:
    """Two unless `SUPFL_JOBS` says otherwise, since one job may use every core."""
    asked = os.environ.get("SUPFL_JOBS", "")
    return max(int(asked), 1) if asked.isdecimal() else 2

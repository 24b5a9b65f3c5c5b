"""Starting jobs, and the order in which they get a process.

The queue is all visitors' jobs that have not ended. Nothing watches over it: whoever adds a job,
ends one or looks at a waiting one calls `advance`. So it goes on while the app is down, and picks
up again after the computer has been.

Copies of videos for the browser have a lane of their own. Someone is waiting for each, and should
not wait for a training to end.
"""

import inspect
import os
import shutil
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from supfl_core.base import limits
from supfl_core.base.errors import LimitError
from supfl_core.project.jobs.job import Job, jobs_of, unseen_jobs
from supfl_core.system.escaping import safe_name
from supfl_core.system.work import locked
from supfl_core.system.workspace import Workspace

_KEPT_PER_KIND = 5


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
        job.write(**request, root=workspace.root.absolute(), visitor=workspace.visitor, pid=None)
        (job.folder / "unseen").touch()
        advance(workspace.root)
    return job


def advance(root: Path) -> None:
    """Launch the waiting jobs of the workspace at `root` while their lane has room."""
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
    command = [sys.executable, "-P", "-m", __package__, str(job.folder)]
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

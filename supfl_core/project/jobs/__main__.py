"""A job's process. Its one argument is the job's folder."""

import os
import sys
import traceback
from pathlib import Path
from pkgutil import resolve_name

from supfl_core.base.errors import SupFLError
from supfl_core.project.jobs.job import Abandoned, Job, JobContext
from supfl_core.project.jobs.queue import advance
from supfl_core.system.workspace import Workspace

if __name__ == "__main__":
    if hasattr(os, "nice"):
        # The app's visitors come first. The job that started this one may have been nice already.
        os.nice(max(5 - os.nice(0), 0))
    job = Job(Path(sys.argv[1]))
    request = job.request
    context = JobContext(job, Workspace(Path(request["root"]), request["visitor"]))
    try:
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

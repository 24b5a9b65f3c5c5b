"""Long work for the app, in processes of its own, so that it outlives a page.

Start with `start_job`, which calls one of the functions in `targets`. The function reports through
a `worker.JobContext`, and a page follows it with `Job.status`. `queue` decides when it runs.
"""

from supfl_core.project.jobs.job import Job, Status, latest_job
from supfl_core.project.jobs.worker import start_job

__all__ = ["Job", "Status", "latest_job", "start_job"]

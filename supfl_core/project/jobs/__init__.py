"""Long work for the app, in processes of its own, so that it outlives a page.

Start with `start_job`, which calls a function such as those in `targets` once the `queue` has room.
The function reports through a `JobContext`, and a page follows it with `Job.status`.
"""

from supfl_core.project.jobs.job import Job, JobContext, Status, jobs_of, latest_job, unseen_jobs
from supfl_core.project.jobs.queue import advance, start_job

__all__ = [
    "Job",
    "JobContext",
    "Status",
    "advance",
    "jobs_of",
    "latest_job",
    "start_job",
    "unseen_jobs",
]

"""Long work for the app, in processes of its own. `workflow`, `compare` and `dpp` hold the jobs."""

from supfl_core.experiments.jobs.job import Job, Status, latest_job, start_job

__all__ = ["Job", "Status", "latest_job", "start_job"]

"""Long work for the app, in processes of its own. `targets` has the functions that are run."""

from supfl_core.jobs.job import Job, Status, latest_job
from supfl_core.jobs.worker import start_job

__all__ = ["Job", "Status", "latest_job", "start_job"]

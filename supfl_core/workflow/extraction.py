"""Feature extraction, spread over workers where that pays."""

from collections.abc import Sequence

from supfl_core.base.progress import Progress
from supfl_core.base.task import Task
from supfl_core.base.video import Video
from supfl_core.datasets import pending, prepare
from supfl_core.processes.executors import check_placement, default_workers, executor

# Each worker loads the backbone for itself, which takes about as long as this much video.
_SECONDS_OF_VIDEO_PER_WORKER = 60


def extract(
    task: Task,
    videos: Sequence[Video] | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Task:
    """`datasets.prepare`, on local processes or on a cluster. Either way our cache is filled."""
    check_placement(workers, scheduler)
    wanted = {video.name for video in (task.videos if videos is None else videos)}
    due = [video for video in pending(task) if video.name in wanted]
    if workers is None and scheduler is None:
        footage = sum(video.duration for video in due)
        workers = min(default_workers(), 1 + int(footage // _SECONDS_OF_VIDEO_PER_WORKER))
    if not due or (workers and min(workers, len(due)) == 1):
        return prepare(task, videos, progress=progress)
    with executor(workers, scheduler) as pool:
        return prepare(task, videos, progress=progress, executor=pool)

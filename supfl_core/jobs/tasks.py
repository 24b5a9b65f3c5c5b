"""A task described as JSON, so that the app and its jobs open the same one.

A source holds the keywords of `load_task`, with the path under "path".
"""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, TypeAlias

from supfl_core.base.errors import InputError
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.storage import fingerprint
from supfl_core.base.task import Task
from supfl_core.base.video import Video
from supfl_core.base.workspace import Workspace
from supfl_core.datasets import load_task
from supfl_core.jobs.job import latest_job
from supfl_core.marking import with_marks

TaskRequest: TypeAlias = Mapping[str, Any]


def job_kind(what: str, source: TaskRequest) -> str:
    """Name the jobs that do `what` for this task."""
    return f"{what}-{fingerprint(sorted(source.items()))[:12]}"


def open_task(source: TaskRequest, workspace: Workspace) -> Task:
    """The task as the app shows it."""
    return as_worked_on(load_task(**source, workspace=workspace), source, workspace)


def adapted_source(source: TaskRequest, task: Task, spec: FeatureSpec | None) -> dict[str, Any]:
    """Have the videos read as a model's were, unless the source asks for something else."""
    if spec is None:
        return dict(source)
    if spec.backbone and all(video.path for video in task.videos):
        wanted = {key: value for key, value in asdict(spec).items() if value is not None}
    else:
        segment, stride = spec.frames_at(task.spec.fps)
        wanted = {"segment_frames": segment, "stride_frames": stride}
    if replace(task.spec, **wanted) == task.spec:
        return dict(source)
    agrees = all(source.get(key, value) == value for key, value in wanted.items())
    return {**source, **wanted} if agrees else dict(source)


def file_stamp(video: Video) -> int | None:
    """Changes when the video's file is replaced."""
    return video.path.stat().st_mtime_ns if video.path and video.path.exists() else None


def as_worked_on(task: Task, source: TaskRequest, workspace: Workspace) -> Task:
    """Leave out the videos that extraction found broken, and lay the user's marks over the rest."""
    extraction = latest_job(workspace, job_kind("extract", source))
    result = extraction.status().result if extraction else None
    skipped = result["skipped"] if result else {}
    sound = tuple(
        v for v in task.videos if v.name not in skipped or skipped[v.name] != file_stamp(v)
    )
    if result and len(sound) < len(task.videos):
        if not sound:
            raise InputError(" ".join(result["notes"]))
        task = replace(task, videos=sound, notes=(*task.notes, *result["notes"]))
    return with_marks(task, workspace)

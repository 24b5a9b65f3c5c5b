"""A task described as JSON, so that the app and its jobs open the same one.

A source holds the keywords of `load_task`, with the path under "path" and `spec` as a dict.
"""

from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any, TypeAlias

from supfl_core.base.content import fingerprint
from supfl_core.base.errors import InputError, ModelError, NetworkError
from supfl_core.base.notes import Note
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.signals import file_of
from supfl_core.base.task import Task
from supfl_core.base.video import Video
from supfl_core.datasets import load_task
from supfl_core.marking import with_marks
from supfl_core.project.jobs.job import Job, jobs_in, latest_job, unseen_jobs
from supfl_core.system.workspace import Workspace

TaskRequest: TypeAlias = Mapping[str, Any]


def job_kind(what: str, source: TaskRequest) -> str:
    """Name the jobs that do `what` for a task that is read in just this way."""
    reading = sorted(item for item in source.items() if item[0] != "backbones")
    return f"{what}-{fingerprint(reading)[:12]}"


def task_kind(what: str, task: Task, workspace: Workspace) -> str:
    """Name the jobs that do `what` for a task, however it is read and whichever model is chosen."""
    work = workspace.work(task)
    return f"{what}-{fingerprint(work.record.key or work.folder.name)[:12]}"


def task_jobs(what: str, task: Task, source: TaskRequest, workspace: Workspace) -> list[Job]:
    """The jobs of `task_kind`, oldest first, after any that the first release kept by source."""
    kinds = job_kind(what, source), task_kind(what, task, workspace)
    return [job for kind in kinds for job in jobs_in(workspace.jobs / kind)]


def extraction_job(source: TaskRequest, workspace: Workspace) -> Job | None:
    """The extraction under way on these files, for any model, or else this source's last one."""
    for job in unseen_jobs(workspace):
        extracts = job.kind.startswith("extract-") and job.running
        if extracts and job.arguments["source"]["path"] == source["path"]:
            return job
    return latest_job(workspace, job_kind("extract", source))


def load_source(source: TaskRequest, workspace: Workspace) -> Task:
    """The task as its files have it."""
    spec = FeatureSpec(**source["spec"]) if "spec" in source else None
    return load_task(**{**source, "spec": spec}, workspace=workspace)


def open_task(source: TaskRequest, workspace: Workspace) -> Task:
    """The task as the app shows it."""
    return as_worked_on(load_source(source, workspace), source, workspace)


def source_for_model(
    source: TaskRequest,
    spec: FeatureSpec | None,
    load: Callable[[TaskRequest], Task],
    plain: TaskRequest | None = None,
) -> TaskRequest:
    """The source with a model's `spec`, which `load_task` alone interprets.

    It holds the spec that loading arrives at, and none if that changes nothing. Models that read
    the videos alike then share a source, and with it their jobs. `plain` is the source without
    the options that give way to the model.
    """
    own, plain = load(source).spec, plain or source
    if spec is None or vars(spec) == vars(own):  # Unlike `==`, this counts the revision.
        return source
    try:
        reached = load({**plain, "spec": asdict(spec)}).spec
    except (
        ModelError,
        NetworkError,
    ):  # The task must stay open, so that another model can be chosen.
        return source
    return source if vars(reached) == vars(own) else {**plain, "spec": asdict(reached)}


def file_stamp(video: Video) -> int | None:
    """Changes when the video's file is replaced."""
    file = video.path and file_of(video.path)
    return file.stat().st_mtime_ns if file and file.exists() else None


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
        notes = (Note(text, "broken") for text in result["notes"])
        task = replace(task, videos=sound, notes=(*task.notes, *notes))
    return with_marks(task, workspace)

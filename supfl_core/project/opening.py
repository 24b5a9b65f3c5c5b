"""Opening a task in the same way in the app, in its jobs and on the command line.

A *source* is a task described as JSON: the keywords of `load_task`, with the path under "path" and
`spec` as a dict. The options that the user chose are kept by the path that is opened, since they
are needed before there is a task.
"""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

from supfl_core.base.content import fingerprint
from supfl_core.base.errors import FormatError, InputError, ModelError, NetworkError
from supfl_core.base.notes import Note
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.signals import file_of
from supfl_core.base.video import Video
from supfl_core.datasets import load_task
from supfl_core.datasets.files import Files
from supfl_core.datasets.folder.layout import locate
from supfl_core.datasets.options import LOAD_OPTIONS, LoadOptions
from supfl_core.marking import with_marks
from supfl_core.project.jobs import Job, latest_job, unseen_jobs
from supfl_core.project.project import Project
from supfl_core.system.storage import folder_contents, reading
from supfl_core.system.stored import StoredFile
from supfl_core.system.work import Catalogue, Work
from supfl_core.system.workspace import Workspace
from supfl_core.task import Task

TaskRequest: TypeAlias = Mapping[str, Any]
KEPT_OPTIONS = tuple(name for name in LOAD_OPTIONS if name != "activity")
"""`activity` says which task is meant, and each activity has options of its own."""

_ByActivity: TypeAlias = dict[str, dict[str, Any]]
CHOICES = StoredFile[_ByActivity]("choices.json", "choices", 1, _ByActivity, "activities")
_MOST_FOLDERS = 2000


def kept_options(
    path: str | Path, activity: str | None, workspace: Workspace, model: FeatureSpec | None = None
) -> dict[str, Any]:
    """The user's choices as keywords of `load_task`, without those that a model's spec settles."""
    kept = read_choices(path_work(_located(path, workspace), workspace).folder)
    settled = ["activity", *(["segment_frames", "stride_frames"] if model else [])]
    settled += ["backbone", "weights", "fps"] if model and model.backbone else []
    settled += ["signals"] if model and model.signals else []
    return {
        name: value for name, value in kept.get(activity or "", {}).items() if name not in settled
    }


def keep_options(
    path: str | Path, activity: str | None, workspace: Workspace, changes: Mapping[str, Any]
) -> None:
    """Set some of the `kept_options`, or clear them with None."""
    LoadOptions().updated(changes)
    before = kept_options(path, activity, workspace)
    after = {name: value for name, value in (before | dict(changes)).items() if value is not None}
    if after != before:
        with path_work(_located(path, workspace), workspace).editing() as work:
            CHOICES.write(work.folder, read_choices(work.folder) | {activity or "": after})


def path_work(path: Path, workspace: Workspace) -> Work:
    """Where the choices for a folder, .zip or file are. It is known again by its files."""
    path = path.resolve()
    opened = Catalogue.of("path", path.name, path, folder_contents(path))
    return Work.find(workspace.own / "paths", opened)


def read_choices(folder: Path) -> _ByActivity:
    """The checked options of each activity in a folder, which need not have any."""
    stored = CHOICES.read(folder) or {}
    try:
        return {activity: LoadOptions().updated(own).chosen for activity, own in stored.items()}
    except InputError as error:
        raise FormatError(f"{CHOICES.path(folder)} is damaged: {error}") from error


def job_kind(what: str, source: TaskRequest) -> str:
    """Name the jobs that do `what` for a task that is read in just this way."""
    reading = sorted(item for item in source.items() if item[0] != "backbones")
    return f"{what}-{fingerprint(reading)[:12]}"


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


def open_project(source: TaskRequest, workspace: Workspace) -> tuple[Project, Task]:
    """The project, and its task as the app shows it."""
    loaded = load_source(source, workspace)
    return Project(loaded, workspace), as_worked_on(loaded, source, workspace)


def source_for_model(
    source: TaskRequest,
    spec: FeatureSpec | None,
    load: Callable[[TaskRequest], Task],
    plain: TaskRequest | None = None,
    workspace: Workspace | None = None,
) -> TaskRequest:
    """The source with a model's `spec`, which `load_task` alone interprets.

    It holds the spec that loading arrives at, and none if that changes nothing. Models that read
    the videos alike then share a source, and with it their jobs. `plain` is the source without
    the options that give way to the model.
    """
    if spec is None:
        return source
    task, plain = load(source), plain or source
    # The user's marks may change the segments, unless the source states them.
    own = vars(task.spec) if with_marks(task, workspace).spec == task.spec else None
    if vars(spec) == own:  # Unlike `==`, this counts the revision.
        return source
    try:
        reached = load({**plain, "spec": asdict(spec)}).spec
    except (ModelError, NetworkError):  # The task must stay open, to choose another model.
        return source
    return source if vars(reached) == own else {**plain, "spec": asdict(reached)}


def source_for_training(
    source: TaskRequest, load: Callable[[TaskRequest], Task], workspace: Workspace
) -> TaskRequest:
    """The source as the user chose it, with no more of a model's spec than its backbone.

    That one's rows are cached. But a new model takes all the signals that are switched on, in
    segments that fit today's marks.
    """
    if "spec" not in source:
        return source
    plain = kept_options(source["path"], source.get("activity"), workspace) | dict(source)
    model, task = FeatureSpec(**plain.pop("spec")), load(plain)
    if not model.backbone or "backbone" in plain:
        return plain
    chosen = {key: getattr(model, key) for key in ("backbone", "weights", "precision")}
    if any(getattr(task.spec, key) != value for key, value in chosen.items()):
        task = load(plain := {key: value for key, value in chosen.items() if value} | plain)
    own, rate = task.spec, model.backbone_fps or model.fps
    # Beside sensors, `fps` would also be taken for the rate of those that state none.
    has_sensors = any(signal.reader for signal in task.videos[0].raw_signals.values())
    return plain if has_sensors or rate == (own.backbone_fps or own.fps) else {"fps": rate} | plain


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


def files_stamp(path: str | Path, workspace: Workspace) -> str:
    """A value that changes when a task's file is added, removed or edited."""
    opened = _located(path, workspace)
    seen = []
    # One file is read together with those beside it.
    walk = os.walk(opened if opened.is_dir() else opened.parent, followlinks=True)
    for folder, inner, names in islice(walk, _MOST_FOLDERS if opened.is_dir() else 1):
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        for file in (Path(folder, name) for name in sorted(names)):
            with suppress(OSError):
                status = file.stat()
                seen.append((os.fsencode(file).hex(), status.st_size, status.st_mtime_ns))
    return fingerprint(seen)


def _located(path: str | Path, workspace: Workspace) -> Path:
    with reading(path):
        return locate(path, Files(), workspace)

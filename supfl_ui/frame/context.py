"""The chosen task, model and video, as a page sees them."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import streamlit as st

from supfl_core.base.content import fingerprint
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.text import counted
from supfl_core.base.video import Video
from supfl_core.datasets import DOWNLOADS
from supfl_core.datasets.extraction import awaiting_backbone, pending
from supfl_core.datasets.options import LoadOptions
from supfl_core.marking import MarkStore
from supfl_core.marking.overlay import revision
from supfl_core.project import targets
from supfl_core.project.jobs import Job, start_job
from supfl_core.project.models import ModelEntry
from supfl_core.project.opening import (
    TaskRequest,
    as_worked_on,
    extraction_job,
    files_stamp,
    job_kind,
    keep_options,
    kept_options,
    load_source,
    source_for_model,
    source_for_training,
)
from supfl_core.project.project import Project, Role
from supfl_core.system.workspace import Workspace
from supfl_core.task import Task
from supfl_ui.frame import navigation
from supfl_ui.frame.jobs import await_job, watch
from supfl_ui.frame.widgets import md
from supfl_ui.server import access

if TYPE_CHECKING:
    from supfl_core.methods.protocol import Method


@dataclass(frozen=True, eq=False)
class Context:
    """`task_key` changes when the task or its marks do, and `key` when the model does too."""

    project: Project
    source: TaskRequest
    task: Task
    """With the user's finished marks. `project.task` is the task as its files have it."""
    task_key: str
    video: Video
    models: dict[str, ModelEntry]
    missing: dict[str, str]
    """The "model" or "video" that the link named and the task lacks."""
    settled: FeatureSpec | None
    """The model's way of reading videos, where that overrides the kept choices."""

    @classmethod
    def current(cls, applies_model: bool) -> "Context":
        """Open what the URL names. A model or video that the task lacks gives way to a default.

        A page that `applies_model` reads the videos as the model did, whatever choices are kept,
        as `supfl summarize` does. On the others those choices hold, as for `supfl train`.
        """
        workspace, chosen = access.visitor_workspace(), navigation.choices()

        def load(source: TaskRequest) -> Task:
            return _current(source, workspace)[0]

        in_url = source_of(chosen, workspace)
        models = Project(load(in_url), workspace).models
        chosen |= _retrained(chosen["task"], models)
        model = models.get(chosen.get("model", ""), next(iter(models.values())))
        settled = model.spec if applies_model else None
        plain = source_of(chosen, workspace, settled)
        source = source_for_model(in_url, model.spec, load, plain, workspace)
        source = source if applies_model else source_for_training(source, load, workspace)
        loaded, task, task_key = open_source(source, workspace)
        named = [video for video in task.videos if video.name == chosen.get("video")]
        video = named[0] if named else first_to_show(task)
        missing = navigation.settle(model=model.id, video=video.name)
        project = Project(loaded, workspace, model)
        return cls(project, source, task, task_key, video, models, missing, settled)

    @property
    def workspace(self) -> Workspace:
        return self.project.workspace

    @property
    def model(self) -> ModelEntry:
        return self.project.model

    @property
    def key(self) -> tuple[str, str]:
        return self.task_key, self.project.model_key

    @cached_property
    def method(self) -> "Method[Any]":
        return _method(self.project.model_key, self.project)

    @cached_property
    def roles(self) -> dict[str, Role]:
        return self.project.roles(self.task)

    @property
    def dark(self) -> bool:
        return st.context.theme.type == "dark"

    @property
    def step_names(self) -> list[str]:
        """The task's steps and then the model's others, in the order that gives their colours."""
        return list(dict.fromkeys([*self.task.steps, *self.method.step_names]))

    @property
    def has_found_steps(self) -> bool:
        """Whether the model's steps were found without marks. The model is not loaded."""
        return bool(self.model.modified) and self.model.is_discovered

    def last_job(self, what: str) -> Job | None:
        return next(reversed(self.project.jobs(what)), None)

    def start_job(self, what: str, target: Callable[..., Any], /, **arguments: Any) -> None:
        """Start a job on the open task, which `target` gets as its `source`, and rerun."""
        await_job(self.project.start_job(what, target, source=self.source, **arguments))
        st.rerun()

    def next_to_mark(self, but: Iterable[str]) -> str | None:
        """The video that would teach the model most. A new mark alone does not change it."""
        marked = [video.name for video in self.task.annotated]
        return _worth_marking((self.source, self.project.model_key, marked), sorted(but), self)

    def offer_extraction(self) -> bool:
        """Offer to extract the features that are missing, or show the job. True if none are."""
        task, source, workspace = self.task, dict(self.source), self.workspace
        if not (waiting := pending(task, workspace)):
            return True
        job = extraction_job(source, workspace)
        if job and watch(job, "Extracting features").state == "running":
            return False
        st.info(
            f"SupFL has yet to look at {counted(len(waiting), 'video')}. It turns frames into "
            "features once and keeps them. You can mark videos and train while it works.",
            icon=":material/movie:",
        )
        # It changes the whole task, so it is offered only while the backbone has seen no video.
        offers_quick = (
            len(awaiting_backbone(task.videos)) == len(task.videos)
            and not (self.settled and self.settled.backbone)
            and "quick" in source.get("backbones", ["quick"])
            and task.spec.backbone != "quick"
        )
        with st.container(horizontal=True):
            start = st.button("Extract features", type="primary")
            hint = "Colour, layout and motion. Much faster and needs no download, but sees less."
            quick = offers_quick and st.button("Use quick features instead", help=hint)
        if quick:
            changes = {"backbone": "quick", "weights": None}
            keep_options(source["path"], source.get("activity"), workspace, changes)
            navigation.choose(backbone=None, weights=None)
            source["backbone"] = "quick"
            source.pop("weights", None)
        if start or quick:
            start_job(workspace, job_kind("extract", source), targets.extract, source=source)
            st.rerun()
        return False

    def require_features(self) -> None:
        """End the page here, with a way to extract them, if some videos have no features yet."""
        if not self.offer_extraction():
            st.stop()


def source_of(
    chosen: dict[str, str], workspace: Workspace, model: FeatureSpec | None = None
) -> dict[str, Any]:
    """The keywords of `load_task`: the choices kept with the task, and over them the URL's."""
    name = chosen["task"]
    by_name = name == "demo" or name in DOWNLOADS
    source: dict[str, Any] = {
        "path": name if by_name else str(access.checked_path(name, workspace))
    }
    source |= kept_options(source["path"], chosen.get("activity"), workspace, model)
    source |= LoadOptions().updated(chosen).chosen
    if folders := access.allowed_folders(workspace):
        # Leaving the visitor's own folder out lets a class share one copy of a task in memory.
        own = Path(source["path"]).is_relative_to(workspace.uploads.resolve())
        source["within"] = folders if own else folders[:-1]
    if backbones := access.offered_backbones():
        source["backbones"] = backbones
    return source


def open_source(source: TaskRequest, workspace: Workspace) -> tuple[Task, Task, str]:
    """The task as its files have it, and what a `Context` has as `task` and `task_key`."""
    loaded, read_at = _current(source, workspace)
    task = as_worked_on(loaded, source, workspace)
    marks = revision(MarkStore(loaded, workspace), task)
    return loaded, task, fingerprint(source, workspace, read_at, len(task.videos), marks)


def first_to_show(task: Task) -> Video:
    """A test video, where there is one: a model's picks on its training videos flatter it."""
    test = task.split()[2] if task.splits or task.annotated else []
    return (test or task.videos)[0]


def forget_tasks() -> None:
    """Have tasks read again from disk."""
    _loaded.clear()
    st.session_state.pop("file-stamps", None)


def _retrained(task: str, models: dict[str, ModelEntry]) -> dict[str, str]:
    """Choose a model that was trained in the background since the session last looked, if any."""
    newest = max(models.values(), key=lambda model: model.modified)
    seen = st.session_state.setdefault("newest-models", {})
    is_new = newest.modified > seen.setdefault(task, newest.modified)
    seen[task] = newest.modified
    if not (is_new and newest.facts.automatic):
        return {}
    navigation.choose(model=newest.id)
    st.toast(f"Retrained. Now using **{md(newest.title)}**.", icon=":material/model_training:")
    return {"model": newest.id}


def _current(source: TaskRequest, workspace: Workspace) -> tuple[Task, int]:
    """The loaded task. Its files are looked over once a visit, so a reload shows any change."""
    stamps, path = st.session_state.setdefault("file-stamps", {}), source["path"]
    if path not in stamps:
        stamps[path] = files_stamp(path, workspace)
    return _loaded(dict(source), str(workspace.root), stamps[path], workspace)


@st.cache_resource(max_entries=8, show_spinner="Reading the task…")
def _loaded(
    source: dict[str, Any], root: str, stamp: str, _workspace: Workspace
) -> tuple[Task, int]:
    return load_source(source, _workspace), time.time_ns()


@st.cache_resource(max_entries=16, show_spinner="Loading the model…")
def _method(key: str, _project: Project) -> "Method[Any]":
    return _project.load()


@st.cache_data(max_entries=32, show_spinner=False)
def _worth_marking(key: object, but: list[str], _context: Context) -> str | None:
    from supfl_core.project.training import worth_marking

    return worth_marking(_context.method, _context.task, but)

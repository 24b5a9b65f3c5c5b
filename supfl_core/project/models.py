"""The models that a task can use: those saved in the workspace, and those that need no training."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from supfl_core.base.content import fingerprint
from supfl_core.base.errors import FormatError, InputError, ModelError, StorageError
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.special_marks import all_marks
from supfl_core.base.task import Task
from supfl_core.base.video import Video
from supfl_core.datasets import read_embeddings
from supfl_core.datasets.arrays import BINARY_SUFFIXES
from supfl_core.marking import Layer, MarkStore
from supfl_core.system.bundled import DEMO_FOLDER, DEMO_MODEL
from supfl_core.system.storage import read_document, write_document
from supfl_core.system.workspace import Workspace, safe_name

if TYPE_CHECKING:
    from supfl_core.methods.protocol import Method

_FACTS_KIND, _FACTS_VERSION = "model-facts", 1


@dataclass(frozen=True)
class ModelEntry:
    """A model file, or with no `path`, the untrained method named `id`. Listing loads nothing."""

    id: str
    title: str
    path: Path | None = None
    modified: int = 0

    @property
    def key(self) -> str:
        return f"{self.path or self.id}@{self.modified}"

    @property
    def spec(self) -> FeatureSpec | None:
        """How a saved model's features were made."""
        if not (self.path and self.modified):
            return None
        with suppress(ModelError):  # Whoever loads the model reports that.
            return _spec(self.path, self.modified)
        return None

    def load(self) -> "Method[Any]":
        from supfl_core.methods.registry import load_method, make_method

        return load_method(self.path) if self.path else make_method(self.id)


# Every run of every page lists the models anew, and reading a spec checks the whole file.
@lru_cache(maxsize=256)
def _spec(path: Path, modified: int) -> FeatureSpec | None:
    from supfl_core.methods.model_file import read_spec

    return read_spec(path)


_UNTRAINED = [
    ModelEntry(name, f"{name} (no training)") for name in ("chapters", "ufl", "even", "uniform")
]


def models_for(task: Task, workspace: Workspace) -> dict[str, ModelEntry]:
    """The task's models by id, the best guess first: the newest that was saved."""
    models = (*_saved(workspace.models(task)), bundled_model(task), *_UNTRAINED)
    return {model.id: model for model in models}


def newest_saved(task: Task, workspace: Workspace) -> Path | None:
    """The last model saved for the task, or for the folder that its one video lies in."""
    models = _saved(workspace.models(task)) or _saved(workspace.folder_models(task))
    return models[0].path if models else None


def _saved(folder: Path) -> list[ModelEntry]:
    files = folder.glob("[!.]*.supfl")
    models = [ModelEntry(path.name, path.stem, path, path.stat().st_mtime_ns) for path in files]
    return sorted(models, key=lambda model: model.modified, reverse=True)


def bundled_model(task: Task) -> ModelEntry:
    """What a task gets before anyone trains: the demo's own model, and elsewhere `chapters`."""
    return ModelEntry("demo", "Demo model", DEMO_MODEL) if is_demo(task) else _UNTRAINED[0]


def open_model(
    path: str | Path,
    on_note: Callable[[str], object],
    within: Sequence[str] | None = None,
    array: str | None = None,
) -> "Method[Any]":
    """Load a model file, or embeddings from elsewhere, where `array` picks among several."""
    from supfl_core.methods.embeddings import load_embeddings
    from supfl_core.methods.registry import load_method

    path = Path(path).expanduser()
    if path.is_dir() or path.suffix.lower() in BINARY_SUFFIXES:
        return load_embeddings(read_embeddings(path, array, within=within, on_note=on_note))
    return load_method(path)


def first_that_fits(method: "Method[Any]", videos: Sequence[Video]) -> Video:
    """The first video that the method can embed. Without one, the first fault is raised."""
    faults = []
    for video in videos:
        try:
            method.embed(video)
        except ModelError as error:
            faults.append(error)
        else:
            return video
    raise faults[0]


def add_model(
    method: "Method[Any]", task: Task, workspace: Workspace, name: str = "", stopped: bool = False
) -> Path:
    """Save a model under a name that no other model of the task has.

    `task` has the marks that it was trained on, and `stopped` says that training was cut short.
    """
    path = free_path(workspace.models(task), name or method.name)
    facts = {"stopped": stopped, "marks": marks_key(task)}
    write_document(facts_path(path), _FACTS_KIND, _FACTS_VERSION, facts)
    return method.save(path)


def free_path(folder: Path, name: str) -> Path:
    stem = safe_name(name)
    paths = (folder / (f"{stem}-{n}.supfl" if n > 1 else f"{stem}.supfl") for n in count(1))
    return next(path for path in paths if not path.exists())


def rename_model(path: Path, name: str) -> Path:
    """Give a saved model another name. It keeps its date, and so its place in the list."""
    if not name.strip():
        raise InputError("Type a name for the model.")
    new = path.with_name(f"{safe_name(name)}.supfl")
    with _changing(path):
        if new.exists() and not new.samefile(path):
            raise InputError(f"Another model is called {new.stem!r}. Choose a different name.")
        path.rename(new)
        with suppress(FileNotFoundError):
            facts_path(path).replace(facts_path(new))
    return new


def delete_model(path: Path) -> None:
    with _changing(path):
        path.unlink(missing_ok=True)
        facts_path(path).unlink(missing_ok=True)


@contextmanager
def _changing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"Could not change {path}: {error.strerror}.") from error


def facts_path(model: Path) -> Path:
    """Where the circumstances of a model's training are kept. They are no part of the model."""
    return model.with_suffix(".json")


def read_facts(model: Path) -> dict[str, Any]:
    """Empty for a model that was saved without them, as the first release saved all."""
    path = facts_path(model)
    return read_document(path, _FACTS_KIND, _FACTS_VERSION) if path.exists() else {}


def marks_key(task: Task) -> str:
    """Changes with the marks and labels, and not with the videos' names or segments."""
    annotated = (video for video in task.videos if video.marks or video.steps)
    return fingerprint(*sorted(map(_annotations, annotated)))


def _annotations(video: Video) -> str:
    # Labels that count frames, or run to the end, have other times at another frame rate.
    steps = [step.name for step in video.steps or ()]
    marks = [(float(mark.time), mark.name) for mark in all_marks(video)]
    return repr((steps, marks, video.marks and video.marks_at))


def cautions(model: ModelEntry, task: Task, workspace: Workspace) -> list[str]:
    """What to know before trusting a saved model. `task` has the user's marks."""
    facts = {}
    if not (model.path and model.modified):
        return []
    with suppress(FormatError):
        facts = read_facts(model.path)
    if "marks" in facts:
        outdated = facts["marks"] != marks_key(task)
    else:
        store = MarkStore(task, workspace)
        sheets = (store.path(v.name, layer) for v in task.annotated for layer in get_args(Layer))
        outdated = any(p.exists() and p.stat().st_mtime_ns > model.modified for p in sheets)
    return ["stopped early"] * bool(facts.get("stopped")) + ["older than the marks"] * outdated


def is_demo(task: Task) -> bool:
    return task.path is not None and task.path.resolve() == DEMO_FOLDER

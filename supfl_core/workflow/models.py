"""The models that a task can use: those saved in the workspace, and those that need no training."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from supfl_core.base.bundled import DEMO_FOLDER, DEMO_MODEL
from supfl_core.base.errors import ModelError
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.task import Task
from supfl_core.base.workspace import Workspace, safe_name
from supfl_core.datasets import read_embeddings
from supfl_core.datasets.arrays import BINARY_SUFFIXES

if TYPE_CHECKING:
    from supfl_core.methods.protocol import Method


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
    path: str | Path, on_note: Callable[[str], object], within: Sequence[str] | None = None
) -> "Method[Any]":
    """Load a model file, or embeddings that were computed elsewhere."""
    from supfl_core.methods.embeddings import load_embeddings
    from supfl_core.methods.registry import load_method

    path = Path(path).expanduser()
    if path.is_dir() or path.suffix.lower() in BINARY_SUFFIXES:
        return load_embeddings(read_embeddings(path, within=within, on_note=on_note))
    return load_method(path)


def add_model(method: "Method[Any]", task: Task, workspace: Workspace, name: str = "") -> Path:
    """Save a model under a name that no other model of the task has."""
    stem = safe_name(name or method.name)
    names = (f"{stem}-{n}.supfl" if n > 1 else f"{stem}.supfl" for n in count(1))
    paths = (workspace.models(task) / name for name in names)
    return method.save(next(path for path in paths if not path.exists()))


def is_demo(task: Task) -> bool:
    return task.path is not None and task.path.resolve() == DEMO_FOLDER

"""A model that a task can use, its file, and what is kept beside that. `Project` lists them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from supfl_core.base.errors import FormatError, InputError, ModelError, StorageError
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.task import Task
from supfl_core.base.text import safe_name
from supfl_core.base.video import Video
from supfl_core.datasets import read_embeddings
from supfl_core.datasets.arrays import BINARY_SUFFIXES
from supfl_core.marking.steps import KeyStep, ModelSteps, Naming, Steps
from supfl_core.system.bundled import DEMO_FOLDER, DEMO_MODEL
from supfl_core.system.storage import file_key, write_document
from supfl_core.system.work import read_stored

if TYPE_CHECKING:
    from supfl_core.methods.protocol import Method

_FACTS_KIND, _FACTS_VERSION = "model-facts", 2


@dataclass(frozen=True)
class ModelFacts:
    """The circumstances in which a model was saved. They are no part of the model.

    Attributes:
        stopped: Whether its training was cut short.
        marks: A hash of the marks that it learned from. The first release kept none.
        job: The id of the job that made it.
        steps: The id of each step, by the name that the model's file has for it.
        split_from: The model that it is a copy of, but for one step that was split.
        step_changes: How many changes of the steps there had been.
        recipe: The method, seed, settings and plan of its training, to train again in that way.
        automatic: Whether it was trained unasked, so that later ones take its place.
    """

    stopped: bool = False
    marks: str | None = None
    job: str = ""
    steps: Mapping[str, str] = field(default_factory=dict)
    split_from: str = ""
    step_changes: int = 0
    recipe: Mapping[str, Any] = field(default_factory=dict)
    automatic: bool = False


@dataclass(frozen=True)
class ModelEntry:
    """A model file, or with no `path`, the untrained method named `id`. Listing loads nothing.

    Attributes:
        modified: When it was saved in the project, and 0 for any other model.
        revision: Changes with what `adapt` does.
        adapt: Gives a method from the file the project's names for steps and recordings.
    """

    id: str
    title: str
    path: Path | None = None
    modified: int = 0
    revision: str = ""
    adapt: Callable[["Method[Any]"], "Method[Any]"] = field(default=copy, compare=False)

    @property
    def key(self) -> str:
        return f"{self.path or self.id}@{self.modified}{self.revision}"

    @property
    def header(self) -> Mapping[str, Any]:
        """What the file says of itself. Empty if it cannot be read, which `load` reports."""
        with suppress(ModelError, OSError):
            return _header(self.path, self.path.stat().st_mtime_ns) if self.path else {}
        return {}

    @property
    def spec(self) -> FeatureSpec | None:
        """How the features of a saved model, or of the demo's, were made."""
        spec = self.header.get("spec") if self.modified or self.path == DEMO_MODEL else None
        return FeatureSpec(**spec) if spec else None

    @property
    def is_discovered(self) -> bool:
        return self.header.get("method") == "discovered"

    @property
    def facts(self) -> ModelFacts:
        with suppress(FormatError):
            return read_facts(self.path) if self.path and self.modified else ModelFacts()
        return ModelFacts()

    @property
    def found_steps(self) -> ModelSteps:
        """Only a model of discovered steps is loaded for this, so marking waits for no other."""
        found, steps = ModelSteps(file_key(self.path) if self.path else self.id), []
        for name, kind in self._step_names().items() if self.is_discovered else ():
            id = self.facts.steps.get(name, name if kind == "named" else found.own_id(name))
            steps.append(KeyStep(id, name, kind))
        return ModelSteps(found.key, tuple(steps))

    def step_ids(self, steps: Steps) -> dict[str, str]:
        """The id among a task's `steps` of each name that the model's file has."""
        if self.is_discovered:
            return {step.name: step.id for step in self.found_steps.steps}
        if not self.modified:  # It comes from elsewhere, and may be younger than any renaming.
            return {name: steps.meant_by(name).id for name in self._step_names()}
        return {name: self.facts.steps.get(name, steps.label(name)) for name in self._step_names()}

    def _step_names(self) -> Mapping[str, Naming]:
        with suppress(ModelError, OSError):
            return _step_names(self.path, self.path.stat().st_mtime_ns) if self.path else {}
        return {}

    def lacks(self, videos: Sequence[Video]) -> bool:
        """Whether it is embeddings from elsewhere, and has none for one of these videos."""
        if self.path is None or self.header.get("method") != "embeddings":
            return False
        return not {video.name for video in videos} <= set(self.header["array_names"])

    def load(self) -> "Method[Any]":
        from supfl_core.methods.registry import load_method, make_method

        return self.adapt(load_method(self.path)) if self.path else make_method(self.id)


# Every run of every page lists the models anew, and reading a header checks the whole file.
@lru_cache(maxsize=256)
def _header(path: Path, modified: int) -> Mapping[str, Any]:
    from supfl_core.methods.model_file import read_model

    document, arrays = read_model(path)
    return document | {"array_names": list(arrays)}


@lru_cache(maxsize=64)
def _step_names(path: Path, modified: int) -> Mapping[str, Naming]:
    from supfl_core.methods.registry import load_method

    method = load_method(path)
    return {name: naming(method, name) for name in method.step_names}


def naming(method: "Method[Any]", name: str) -> Naming:
    """What one of a method's `step_names` is worth."""
    if name in getattr(method, "proposed", ()):
        return "proposed"
    labels = (label for label in getattr(method, "labels", ()) if label.name == name)
    return "numbered" if any(label.naming == "numbered" for label in labels) else "named"


UNTRAINED = [
    ModelEntry(name, f"{name} (no training)") for name in ("chapters", "ufl", "even", "uniform")
]


def models_in(folder: Path) -> list[ModelEntry]:
    """The newest first."""
    files = folder.glob("[!.]*.supfl")
    models = [ModelEntry(path.name, path.stem, path, path.stat().st_mtime_ns) for path in files]
    return sorted(models, key=lambda model: model.modified, reverse=True)


def bundled_model(task: Task) -> ModelEntry:
    """What a task gets before anyone trains: the demo's own model, and elsewhere `chapters`."""
    return ModelEntry("demo", "Demo model", DEMO_MODEL) if is_demo(task) else UNTRAINED[0]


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


def free_path(folder: Path, name: str) -> Path:
    stem = safe_name(name)
    paths = (folder / (f"{stem}-{n}.supfl" if n > 1 else f"{stem}.supfl") for n in count(1))
    return next(path for path in paths if not path.exists())


def move_model(path: Path, new: Path | None) -> None:
    """Rename a saved model, or with None, delete it. It keeps its date, and so its place."""
    try:
        if new is None:
            path.unlink(missing_ok=True)
            facts_path(path).unlink(missing_ok=True)
            return
        if new.exists() and not new.samefile(path):
            raise InputError(f"Another model is called {new.stem!r}. Choose a different name.")
        path.rename(new)
        with suppress(FileNotFoundError):
            facts_path(path).replace(facts_path(new))
    except OSError as error:
        raise StorageError(f"Could not change {path}: {error.strerror}.") from error


def facts_path(model: Path) -> Path:
    return model.with_suffix(".json")


def read_facts(model: Path) -> ModelFacts:
    return read_stored(facts_path(model), _FACTS_KIND, _FACTS_VERSION, ModelFacts) or ModelFacts()


def write_facts(model: Path, facts: ModelFacts) -> None:
    write_document(facts_path(model), _FACTS_KIND, _FACTS_VERSION, asdict(facts))


def is_demo(task: Task) -> bool:
    return task.path is not None and task.path.resolve() == DEMO_FOLDER

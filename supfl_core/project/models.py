"""A model that a task can use, and its file. `Project` lists them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from supfl_core.base.errors import ModelError
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.video import Video
from supfl_core.datasets import read_embeddings
from supfl_core.datasets.arrays import BINARY_SUFFIXES
from supfl_core.marking.overlay import ModelFacts, facts_of
from supfl_core.system.bundled import DEMO_FOLDER, DEMO_MODEL
from supfl_core.system.escaping import numbered_names, safe_name
from supfl_core.task import Task

if TYPE_CHECKING:
    from supfl_core.methods.protocol import Method


@dataclass(frozen=True)
class ModelEntry:
    """A model file, or with no `path`, the untrained method named `id`. Listing loads nothing.

    Attributes:
        modified: When it was saved in the project, and 0 for any other model.
    """

    id: str
    title: str
    path: Path | None = None
    modified: int = 0

    @property
    def header(self) -> Mapping[str, Any]:
        """What the file says of itself. Empty if it cannot be read, which `read` reports."""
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
    def numbers_steps(self) -> bool:
        """Whether it learned steps from marks that had no names."""
        labels = self.header.get("values", {}).get("labels", ())
        return any(isinstance(x, dict) and x.get("naming") == "numbered" for x in labels)

    @property
    def facts(self) -> ModelFacts:
        return facts_of(self.path) if self.path and self.modified else ModelFacts()

    def lacks(self, videos: Sequence[Video]) -> bool:
        """Whether it is embeddings from elsewhere, and has none for one of these videos."""
        if self.header.get("method") != "embeddings":
            return False
        return not {video.name for video in videos} <= set(self.header["array_names"])

    def read(self) -> "Method[Any]":
        """The method, before `Project.load` gives its steps their names."""
        from supfl_core.methods.registry import load_method, make_method, read_method

        if self.path is None:
            return make_method(self.id)
        return read_method(self.path) if self.modified else load_method(self.path)


# Every run of every page lists the models anew, and reading a header checks the whole file.
@lru_cache(maxsize=256)
def _header(path: Path, modified: int) -> Mapping[str, Any]:
    from supfl_core.methods.model_file import read_model

    document, arrays = read_model(path)
    return document | {"array_names": list(arrays)}


UNTRAINED = [
    ModelEntry(name, f"{name} (no training)") for name in ("chapters", "ufl", "even", "uniform")
]


def models_in(folder: Path) -> list[ModelEntry]:
    """The newest first."""
    files = folder.glob("[!.]*.supfl")
    models = [ModelEntry(path.name, path.stem, path, path.stat().st_mtime_ns) for path in files]
    return sorted(models, key=lambda model: model.modified, reverse=True)


def free_path(folder: Path, name: str) -> Path:
    paths = (folder / f"{stem}.supfl" for stem in numbered_names(safe_name(name)))
    return next(path for path in paths if not path.exists())


def bundled_model(task: Task) -> ModelEntry:
    """What a task gets before anyone trains: the demo's own model, and elsewhere `chapters`."""
    return ModelEntry("demo", "Demo model", DEMO_MODEL) if is_demo(task) else UNTRAINED[0]


def is_demo(task: Task) -> bool:
    return task.path is not None and task.path.resolve() == DEMO_FOLDER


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

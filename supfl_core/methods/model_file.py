"""The model file: safetensors for the arrays, JSON metadata for the rest, and no pickle."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from supfl_core.base.errors import FormatError, ModelError, SupFLError
from supfl_core.base.progress import Epoch
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.storage import dump_document, fingerprint, parse_document, write_atomically
from supfl_core.methods.embeddings import Embeddings
from supfl_core.methods.protocol import Method, State
from supfl_core.methods.registry import method_class

VERSION = 1


def save_method(method: Method[Any], path: Path) -> Path:
    if method.learns and method.n_features is None:
        raise ModelError(f"Method {method.name} is not trained yet, so there is nothing to save.")
    state = method.state()
    arrays = {name: np.array(array, order="C") for name, array in state.arrays.items()}
    content = {
        "method": method.name,
        "seed": method.seed,
        "settings": asdict(method.settings),
        "spec": asdict(method.spec) if method.spec else None,
        "n_features": method.n_features,
        "k": method.k,
        "lam": method.lam,
        "trained_on": method.trained_on,
        "history": [asdict(epoch) for epoch in method.history],
        "values": dict(state.values),
    }
    document = dump_document("model", VERSION, content)
    metadata = {"supfl": document, "checksum": _checksum(document, arrays)}
    return write_atomically(path, save(arrays, metadata))


def load_method(path: str | Path) -> Method[Any]:
    """Read a model file that `Method.save` wrote."""
    path = Path(path).expanduser()
    document, arrays = _read(path)
    try:
        name = document["method"]
        cls = Embeddings if name == Embeddings.name else method_class(name)
        settings = {key: _tupled(value) for key, value in document["settings"].items()}
        method = cls(document["seed"], **settings)
        method.spec = FeatureSpec(**document["spec"]) if document["spec"] else None
        method.n_features = document["n_features"]
        method.k, method.lam = document["k"], document["lam"]
        method.trained_on = tuple(document["trained_on"])
        method.history = [Epoch(**epoch) for epoch in document["history"]]
        method.restore(State(arrays, document["values"]))
    except (SupFLError, LookupError, TypeError, ValueError, AttributeError, RuntimeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ModelError(f"{path} holds no usable model: {cause}. Train it again.") from error
    return method


def load_embeddings(source: str | Path | Mapping[str, ArrayLike]) -> Method[Any]:
    """Use embeddings that were computed elsewhere in place of a model.

    `source` maps video names to arrays, or is an .npz or .h5 file that does, or a folder with an
    array file per video. An array has a row per segment or per frame.
    """
    from supfl_core.datasets import read_embeddings

    return Embeddings.of(source if isinstance(source, Mapping) else read_embeddings(source))


def read_spec(path: Path) -> FeatureSpec | None:
    """How a model's features were made, without loading its method."""
    spec = _read(path)[0].get("spec")
    return FeatureSpec(**spec) if spec else None


def _read(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The checked metadata and arrays of a model file."""
    if not path.is_file():
        raise ModelError(f"There is no model file at {path}.")
    try:
        with safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
            if "supfl" not in metadata:
                raise ModelError(f"{path} holds arrays, but is not a SupFL model.")
            document = parse_document(metadata["supfl"], "model", VERSION, path)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except FormatError as error:
        raise ModelError(str(error)) from error
    except (SafetensorError, OSError, TypeError) as error:
        raise ModelError(f"{path} is damaged or is not a SupFL model ({error}).") from error
    if metadata.get("checksum") != _checksum(metadata["supfl"], arrays):
        raise ModelError(f"{path} is damaged: its content does not match its checksum.")
    return document, arrays


def _checksum(document: str, arrays: dict[str, Any]) -> str:
    named = [part for name in sorted(arrays) for part in (name.encode(), arrays[name])]
    return fingerprint(document.encode(), *named)


def _tupled(value: Any) -> Any:
    return tuple(_tupled(item) for item in value) if isinstance(value, list) else value

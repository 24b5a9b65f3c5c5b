"""The model file: safetensors for the arrays, JSON metadata for the rest, and no pickle."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from supfl_core.base.content import fingerprint
from supfl_core.base.errors import FormatError, ModelError
from supfl_core.methods.migrations import VERSION, migrate
from supfl_core.system.outputs import record_output
from supfl_core.system.storage import dump_document, parse_document, write_atomically


def write_model(path: Path, content: dict[str, Any], learned: Mapping[str, ArrayLike]) -> Path:
    """Write what `Method.save` gathered, with a checksum."""
    arrays = {name: np.array(array, order="C") for name, array in learned.items()}
    document = dump_document("model", VERSION, content)
    metadata = {"supfl": document, "checksum": _checksum(document, arrays)}
    return record_output(write_atomically(path, save(arrays, metadata)))


def read_model(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The checked metadata and arrays of a model file, in the latest version of the format."""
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
    try:
        migrate(document, arrays)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise ModelError(f"{path} holds no usable model: it lacks {error}.") from error
    return document, arrays


def _checksum(document: str, arrays: dict[str, Any]) -> str:
    named = [part for name in sorted(arrays) for part in (name.encode(), arrays[name])]
    return fingerprint(document.encode(), *named)

"""Files from torch.save, with a tensor or a dictionary of tensors. No code in them is run."""

import pickle
import warnings
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from supfl_core.base.errors import FormatError
from supfl_core.base.limits import MAX_ANNOTATION_BYTES, check_bytes
from supfl_core.datasets.arrays.stored import StoredArray, damaged, reporting_damage
from supfl_core.datasets.parsing.zips import check_honest_sizes, open_zip


def is_from_torch(head: bytes) -> bool:
    """Whether a file starts as a zip whose first entry is PyTorch's index."""
    return head.startswith(b"PK") and b"/data.pkl" in head


def list_tensors(path: Path) -> list[StoredArray]:
    """The file is mapped into memory, so its values are not read."""
    with open_zip(path) as archive:
        check_honest_sizes(archive, path)
        for entry in archive.infolist():
            if entry.filename.endswith(".pkl"):
                what, remedy = f"The index of {path}", "Save one tensor of (frames, dimensions)."
                check_bytes(entry.file_size, MAX_ANNOTATION_BYTES, what, remedy)
            if entry.compress_size != entry.file_size:
                raise damaged(path, "it was compressed, which PyTorch never does")
    return [
        StoredArray(path, key, tuple(tensor.shape), tensor.element_size(), _read)
        for key, tensor in _tensors(path).items()
    ]


def _tensors(path: Path) -> dict[str, Any]:
    import torch

    with reporting_damage(path), warnings.catch_warnings(action="ignore"):
        try:
            content = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
        except pickle.UnpicklingError as error:
            raise FormatError(
                f"{path} holds more than tensors. Pickled objects are never loaded, since they can "
                "run code; save the features with torch.save(torch.as_tensor(features), path)."
            ) from error
    members = content.items() if isinstance(content, dict) else [("", content)]
    return {
        str(key): value
        for key, value in members
        if isinstance(value, torch.Tensor) and not value.is_complex()
    }


def _read(path: Path, key: str) -> NDArray[Any]:
    with reporting_damage(path):
        tensor = _tensors(path)[key].detach()
        # NumPy lacks some of the short types, such as bfloat16.
        values: NDArray[Any] = (tensor.float() if tensor.element_size() < 4 else tensor).numpy()
        return values.copy()

"""The labels in Lea et al.'s TCN files, which lie beside the features as the array `Y`."""

from collections.abc import Mapping, Sequence

import numpy as np

from supfl_core.base.errors import FormatError
from supfl_core.base.limits import MAX_ANNOTATION_BYTES, check_bytes
from supfl_core.datasets.arrays.stored import StoredArray
from supfl_core.datasets.formats.frame_labels import from_labels
from supfl_core.datasets.formats.source import Annotation

_SALADS_SENSORS = 30
_SALADS_FPS = 3.0  # The published files keep every tenth frame of 30 a second.


def read_tcn_labels(arrays: Sequence[StoredArray], names: Mapping[str, str]) -> Annotation:
    """0 is background. Other ids are named by mapping.txt, or else keep their number."""
    by_key = {array.key: array for array in arrays}
    stored = by_key["Y"]
    what = f"The labels in {stored.path}"
    check_bytes(stored.nbytes, MAX_ANNOTATION_BYTES, what, "Store one number per frame.")
    ids = stored.read().astype(np.float64)
    if ids.size != max(ids.shape, default=0) or not (np.isfinite(ids) & (ids == ids.round())).all():
        raise FormatError(f"{what} must be one whole number per frame, in the array 'Y'.")
    labels = (f"{number:.0f}" if number else "" for number in ids.ravel().tolist())
    salads = "S" in by_key and by_key["S"].shape == (_SALADS_SENSORS, ids.size)
    return from_labels(labels, names, stored.path, _SALADS_FPS if salads else None)

"""What turns pictures into numbers. A new backbone is one file and one line in `BACKBONES`."""

import threading
from functools import lru_cache

from supfl_core.base.errors import InputError
from supfl_core.video.backbones.c3d import C3d
from supfl_core.video.backbones.dinov2 import Dinov2
from supfl_core.video.backbones.protocol import Backbone
from supfl_core.video.backbones.quick import Quick

BACKBONES: dict[str, type[Backbone]] = {"dinov2": Dinov2, "quick": Quick, "c3d": C3d}
DEFAULT_BACKBONE = "dinov2"

_LOADING = threading.Lock()  # Loading a model through transformers is not thread-safe.


def backbone_class(name: str) -> type[Backbone]:
    if not isinstance(name, str) or name not in BACKBONES:
        raise InputError(f"There is no backbone {name!r}. Choose from {', '.join(BACKBONES)}.")
    return BACKBONES[name]


def load_backbone(kind: type[Backbone], weights: str | None = None, *contents: str) -> Backbone:
    """A backbone that is ready to use, and kept for the next video.

    `contents` are hashes of its files, so that changed weights are read again.
    """
    with _LOADING:
        return _load(kind, weights, contents)


@lru_cache(maxsize=2)
def _load(kind: type[Backbone], weights: str | None, contents: tuple[str, ...]) -> Backbone:
    return kind(weights)

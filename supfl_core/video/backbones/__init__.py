"""What turns pictures into numbers. A new backbone is one file and one line in `BACKBONES`.

A backbone's name is a key of `BACKBONES`, "owner/model" on the model hub, or a folder's full path.
"""

import re
import threading
from functools import lru_cache
from os.path import expanduser, isdir
from pathlib import Path

from supfl_core.base.errors import InputError
from supfl_core.base.segments import FeatureSpec
from supfl_core.system.cache import Cache
from supfl_core.video.backbones import hub
from supfl_core.video.backbones.c3d import C3d
from supfl_core.video.backbones.dinov2 import Dinov2, Dinov2Int8
from supfl_core.video.backbones.pretrained import Pretrained
from supfl_core.video.backbones.protocol import Backbone
from supfl_core.video.backbones.quick import Quick

BACKBONES: dict[str, type[Backbone]] = {"dinov2": Dinov2, "quick": Quick, "c3d": C3d}
DEFAULT_BACKBONE = "dinov2"

_ON_THE_HUB = re.compile(r"(?!.*(--|\.\.|\.git$))\w([\w.-]*\w)?/\w([\w.-]{,94}\w)?", re.ASCII)
_LOADING = threading.Lock()  # Loading a model through transformers is not thread-safe.


def full_name(name: str, start: Path = Path()) -> str:
    """`name`, or the full path if it names a folder. A relative path begins at `start`."""
    folder = start / expanduser(name)  # noqa: PTH111 (Path's own raises at an unknown user)
    is_folder = name and name not in BACKBONES and isdir(folder)  # noqa: PTH112 (never raises)
    return str(folder.resolve()) if is_folder else name


def is_folder(name: str | None) -> bool:
    return Path(name or "").is_absolute()


def backbone_class(name: str, precision: str = "float32") -> type[Backbone]:
    if precision == "int8":
        if name != "dinov2":
            raise InputError(f"Only dinov2 runs in int8, not {name}. Leave `precision` out.")
        return Dinov2Int8
    if isinstance(name, str) and name in BACKBONES:
        return BACKBONES[name]
    if isinstance(name, str) and (is_folder(name) or _ON_THE_HUB.fullmatch(name)):
        return Pretrained
    raise InputError(
        f"There is no backbone {name!r}. Choose from {', '.join(BACKBONES)}, or name a folder, or "
        "a model on the hub such as microsoft/resnet-50."
    )


def class_for(spec: FeatureSpec) -> type[Backbone]:
    return backbone_class(spec.backbone or DEFAULT_BACKBONE, spec.precision)


def describes_segments(spec: FeatureSpec) -> bool:
    """Whether the backbone has to run again for other segments."""
    return backbone_class(spec.backbone or DEFAULT_BACKBONE).describes_segments


def hub_revision(spec: FeatureSpec) -> str | None:
    """The commit on the hub that the backbone is taken from. None if it is not from there."""
    name, _ = _source(spec)
    return name and (spec.revision or hub.revision(name))


def fetched_weights(spec: FeatureSpec) -> str | None:
    """What the backbone is loaded from. One from the hub is downloaded unless it is cached."""
    (name, own), revision = _source(spec), hub_revision(spec)
    return str(hub.folder(name, revision, class_for(spec).files)) if name and revision else own


def weight_keys(spec: FeatureSpec, cache: Cache) -> list[str]:
    """What the weights are known by: their revision on the hub, or the content of their files."""
    if revision := hub_revision(spec):
        return [revision]
    return [cache.key_of(file) for file in class_for(spec).weight_files(_source(spec)[1])]


def load_backbone(spec: FeatureSpec, cache: Cache) -> Backbone:
    """A backbone that is ready to use, and kept for the next video unless its weights change."""
    weights, keys = fetched_weights(spec), weight_keys(spec, cache)
    with _LOADING:
        return _load(class_for(spec), weights, *keys)


@lru_cache(maxsize=2)
def _load(kind: type[Backbone], weights: str | None, *keys: str) -> Backbone:
    return kind(weights)


def _source(spec: FeatureSpec) -> tuple[str | None, str | None]:
    """The weights' name on the hub, and the user's own file or folder. At most one is given."""
    name = spec.backbone or DEFAULT_BACKBONE
    if backbone_class(name) is not Pretrained:
        return hub.DINOV2 if name == "dinov2" and not spec.weights else None, spec.weights
    if spec.weights:
        raise InputError(f"The backbone {name} has its own weights. Leave `weights` out.")
    return (None, name) if is_folder(name) else (name, None)

"""What turns pictures into numbers. A new backbone is one file and one line in `BACKBONES`.

A backbone's name is a key of `BACKBONES`, "owner/model" on the model hub, or a folder's full path.
"""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from os.path import expanduser, isdir
from pathlib import Path

from supfl_core.base.errors import InputError, NetworkError
from supfl_core.base.segments import FeatureSpec
from supfl_core.system.cache import Cache
from supfl_core.video.backbones.c3d import C3d
from supfl_core.video.backbones.dinov2 import DINOV2, DINOV2_REVISION, Dinov2, Dinov2Int8
from supfl_core.video.backbones.pretrained import Pretrained
from supfl_core.video.backbones.protocol import CONFIG, WEIGHTS, Backbone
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
    return name and (spec.revision or _revision(name))


def fetched_weights(spec: FeatureSpec) -> str | None:
    """What the backbone is loaded from. One from the hub is downloaded unless it is cached."""
    (name, own), revision = _source(spec), hub_revision(spec)
    return str(_downloaded(name, revision, class_for(spec).files)) if name and revision else own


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
        return DINOV2 if name == "dinov2" and not spec.weights else None, spec.weights
    if spec.weights:
        raise InputError(f"The backbone {name} has its own weights. Leave `weights` out.")
    return (None, name) if is_folder(name) else (name, None)


# The hub. The network is asked only for what is not cached.


def _revision(name: str) -> str:
    """The commit that the model's main branch had when it was last downloaded, or else its newest.

    The default backbone starts at a known one, so that a task opens offline.
    """
    import huggingface_hub as hub

    if not isinstance(file := hub.try_to_load_from_cache(name, CONFIG), str):
        if name == DINOV2:
            return DINOV2_REVISION
        with _asking(name, None, WEIGHTS):
            file = hub.hf_hub_download(name, CONFIG)
    return Path(file).parent.name


def _downloaded(name: str, revision: str, files: Sequence[str]) -> Path:
    """The folder in the hub's cache that holds these files of the model."""
    import huggingface_hub as hub

    for file in files:
        path = hub.try_to_load_from_cache(name, file, revision=revision)
        if not isinstance(path, str):
            with _asking(name, revision, file):
                path = hub.hf_hub_download(name, file, revision=revision)
    return Path(str(path)).parent


@contextmanager
def _asking(name: str, revision: str | None, file: str) -> Iterator[None]:
    """Check that the hub has `file`, and explain any failure of that or of the download."""
    import huggingface_hub as hub
    from huggingface_hub import errors

    try:
        # With no network this fails at once, where a download would retry for half a minute.
        hub.get_hf_file_metadata(hub.hf_hub_url(name, file, revision=revision))
        yield
    except errors.RepositoryNotFoundError as error:
        raise InputError(
            f"There is no folder {name}, and no such model on the hub that is open to you. Check "
            "the name, or sign in with `hf auth login`."
        ) from error
    except Exception as error:  # The hub's client lets its HTTP library's own errors through.
        if isinstance(error, errors.HfHubHTTPError) and error.response.status_code == 404:
            raise InputError(
                f"{name} on the model hub has no {file}. A backbone must be an image model for "
                f"the transformers library, with its weights in one {WEIGHTS}."
            ) from error
        raise NetworkError(
            f"Could not download {name} from the model hub. Check the name and the network, or "
            "give a folder that holds the model, or choose the `quick` backbone, which needs no "
            "download."
        ) from error

"""Models on the hub, each at one revision. The network is asked only for what is not cached."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from supfl_core.base.errors import InputError, NetworkError

CONFIG, WEIGHTS = "config.json", "model.safetensors"
DINOV2, DINOV2_REVISION = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"


def revision(name: str) -> str:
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


def folder(name: str, revision: str, files: Sequence[str]) -> Path:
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

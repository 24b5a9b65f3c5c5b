"""DINOv2-small (Oquab et al., 2023): the class token of each sampled picture."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError, ModelError, NetworkError
from supfl_core.video.backbones.hardware import fastest_setting
from supfl_core.video.backbones.protocol import Backbone

HUB_NAME = "facebook/dinov2-small"
_FILES = ("config.json", "model.safetensors")
_PATCH = 14
_PATCHES = 108  # 168 × 126 at 4:3, under half the work of the usual 224 × 224, and with no crop.
_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32) * 255


class Dinov2(Backbone):
    title = "DINOv2-small: knows objects and poses; an 88 MB download on first use"
    batch_size = 8

    def __init__(self, weights: str | None = None) -> None:
        self.device, self.dtype = fastest_setting()
        folder = self.weight_files(weights)[0].parent if weights else _hub_folder()
        self.network = _read_network(folder).to(self.device, self.dtype).eval()

    @classmethod
    def weight_files(cls, weights: str | None) -> list[Path]:
        files = [Path(weights) / name for name in _FILES] if weights else []
        if not all(file.is_file() for file in files):
            raise InputError(
                f"The weights of DINOv2 are a folder with {' and '.join(_FILES)}, as published at "
                f"{HUB_NAME}, and {weights} is not one."
            )
        return files

    def picture_size(self, width: int, height: int) -> tuple[int, int]:
        rows = min(max(round(math.sqrt(_PATCHES * height / width)), 1), _PATCHES)
        return _PATCH * round(_PATCHES / rows), _PATCH * rows

    def describe(self, clips: NDArray[np.uint8]) -> Floats:
        import torch

        pixels = torch.from_numpy((clips[:, 0] - _MEAN) / _DEVIATION).permute(0, 3, 1, 2)
        with torch.inference_mode():
            tokens = self.network(pixel_values=pixels.to(self.device, self.dtype)).pooler_output
        # A copy, because the class tokens are a view that would keep every patch's token alive.
        return np.array(tokens.float().cpu().numpy())


def _hub_folder() -> Path:
    """The model's folder in the hub's cache. The network is asked only for what is not there."""
    import huggingface_hub as hub

    cached = [hub.try_to_load_from_cache(HUB_NAME, name) for name in _FILES]
    if all(isinstance(file, str) for file in cached):
        return Path(str(cached[0])).parent
    try:
        # With no network this fails at once, where a download would retry for half a minute.
        hub.get_hf_file_metadata(hub.hf_hub_url(HUB_NAME, _FILES[0]))
        files = [hub.hf_hub_download(HUB_NAME, name) for name in _FILES]
    except Exception as error:  # The hub's client lets its HTTP library's own errors through.
        raise NetworkError(
            f"Could not download {HUB_NAME} from the model hub. Check the network, or give a "
            "folder with the model as `weights`, or choose the `quick` backbone, which needs no "
            "download."
        ) from error
    return Path(files[0]).parent


def _read_network(folder: Path) -> Any:
    from safetensors import SafetensorError
    from transformers import Dinov2Model
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        network, loading = Dinov2Model.from_pretrained(
            folder, local_files_only=True, use_safetensors=True, output_loading_info=True
        )
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise ModelError(f"The DINOv2 model in {folder} is damaged. Download it again.") from error
    if loading["missing_keys"]:
        raise ModelError(f"{folder} holds another model than DINOv2. Use {HUB_NAME}.")
    return network

"""DINOv2-small (Oquab et al., 2023): the class token of each sampled picture."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError, ModelError
from supfl_core.video.backbones import hub
from supfl_core.video.backbones.hardware import fastest_setting
from supfl_core.video.backbones.protocol import Backbone

HUB_NAME = "facebook/dinov2-small"
USUAL_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FILES = (hub.CONFIG, hub.WEIGHTS)
PATCH = 14
_PATCHES = 108  # 168 × 126 at 4:3, under half the work of the usual 224 × 224, and with no crop.
_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32) * 255


class Dinov2(Backbone):
    title = "DINOv2-small: knows objects and poses; an 88 MB download on first use"
    batch_size = 8

    def __init__(self, weights: str | None = None) -> None:
        self.device, self.dtype = fastest_setting()
        self.network = _read_network(self.folder(weights)).to(self.device, self.dtype).eval()

    @classmethod
    def folder(cls, weights: str | None) -> Path:
        files = cls.weight_files(weights)
        return files[0].parent if files else hub.hub_folder(HUB_NAME, revision(), FILES)

    @classmethod
    def weight_files(cls, weights: str | None) -> list[Path]:
        files = [Path(weights) / name for name in FILES] if weights else []
        if not all(file.is_file() for file in files):
            raise InputError(
                f"The weights of DINOv2 are a folder with {' and '.join(FILES)}, as published at "
                f"{HUB_NAME}, and {weights} is not one."
            )
        return files

    def picture_size(self, width: int, height: int) -> tuple[int, int]:
        rows = min(max(round(math.sqrt(_PATCHES * height / width)), 1), _PATCHES)
        return PATCH * round(_PATCHES / rows), PATCH * rows

    def describe(self, clips: NDArray[np.uint8]) -> Floats:
        import torch

        pixels = torch.from_numpy(standardized(clips)).permute(0, 3, 1, 2)
        with torch.inference_mode():
            tokens = self.network(pixel_values=pixels.to(self.device, self.dtype)).pooler_output
        # A copy, because the class tokens are a view that would keep every patch's token alive.
        return np.array(tokens.float().cpu().numpy())


def standardized(clips: NDArray[np.uint8]) -> Floats:
    """(batch, height, width, 3) the pictures on the scale that the network was trained on."""
    return (clips[:, 0] - _MEAN) / _DEVIATION


def revision() -> str:
    """The revision in the hub's cache, or else the usual one, so that a task opens offline."""
    return hub.cached_revision(HUB_NAME) or USUAL_REVISION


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

"""Any image model of the transformers library, with its own preprocessing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import ModelError
from supfl_core.video.backbones.protocol import CONFIG, WEIGHTS, Backbone, fastest_setting

_SHORT_SIDE = 720  # Larger pictures only slow down the model's own resizing.
_NO_CODE = {"local_files_only": True, "trust_remote_code": False}


class Pretrained(Backbone):
    """Describes a picture by the model's pooled output, its class token, or its tokens' mean."""

    batch_size = 8
    files = (CONFIG, "preprocessor_config.json", WEIGHTS)

    def __init__(self, weights: str | None = None) -> None:
        from transformers import AutoImageProcessor, AutoModel

        self.folder = folder = self.weight_files(weights)[0].parent
        self.device, self.dtype = fastest_setting()
        with _explained(folder):
            self.processor = AutoImageProcessor.from_pretrained(folder, backend="pil", **_NO_CODE)
            # Left open, the attention could be a kernel that config.json names on the hub.
            network, loading = AutoModel.from_pretrained(
                folder,
                use_safetensors=True,
                attn_implementation="eager",
                output_loading_info=True,
                **_NO_CODE,
            )
        # A classifier such as ViT is saved without its pooling layer, which would then be random.
        unpooled = {key for key in loading["missing_keys"] if key.startswith("pooler.")}
        if missing := set(loading["missing_keys"]) - unpooled:
            raise ModelError(f"{folder / WEIGHTS} does not fit {CONFIG}: it lacks {min(missing)}.")
        if hasattr(network.config, "mask_ratio"):
            network.config.mask_ratio = 0.0  # A masked autoencoder would hide patches at random.
        self.by_class_token = bool(unpooled)
        self.network = network.to(self.device, self.dtype).eval()

    @classmethod
    def picture_size(cls, width: int, height: int) -> tuple[int, int]:
        scale = min(_SHORT_SIDE / min(width, height), 1)
        return round(width * scale), round(height * scale)

    def describe(self, clips: NDArray[np.uint8]) -> Floats:
        import torch

        # A model of pictures and text, such as CLIP, has a method for pictures alone.
        run = getattr(self.network, "get_image_features", self.network)
        with _explained(self.folder), torch.inference_mode():
            inputs = self.processor(
                list(clips[:, 0]), input_data_format="channels_last", return_tensors="pt"
            )
            rows = self._rows(run(**inputs.to(device=self.device, dtype=self.dtype)))
        return np.array(rows.float().cpu().numpy())

    def _rows(self, output: Any) -> Any:
        if self.by_class_token:
            return output.last_hidden_state[:, 0]
        if (pooled := getattr(output, "pooler_output", None)) is not None:
            return pooled.flatten(1)
        hidden = output.last_hidden_state  # (batch, tokens, d), or (batch, d, height, width).
        return hidden.mean(1 if hidden.ndim == 3 else (2, 3))


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    """Turn a model's failure into a message, and keep the library's reports off the terminal."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    try:
        yield
    except Exception as error:  # Each of hundreds of architectures fails in its own way.
        cause = str(error).strip().split("\n")[0].split(". ")[0].rstrip(".")
        raise ModelError(
            f"The model in {folder} cannot describe pictures: {cause}. A backbone must be an "
            "image model that transformers runs without torchvision, timm or code of its own."
        ) from error
    finally:
        logging.set_verbosity(verbosity)

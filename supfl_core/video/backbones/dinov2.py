"""DINOv2-small (Oquab et al., 2023): the class token of each sampled picture."""

import json
import math
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError, ModelError
from supfl_core.video.backbones import hub
from supfl_core.video.backbones.protocol import Backbone, fastest_setting, usable_cores

HUB_NAME = "facebook/dinov2-small"
USUAL_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FILES = (hub.CONFIG, hub.WEIGHTS)
_PATCH = 14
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

    @classmethod
    def picture_size(cls, width: int, height: int) -> tuple[int, int]:
        rows = min(max(round(math.sqrt(_PATCHES * height / width)), 1), _PATCHES)
        return _PATCH * round(_PATCHES / rows), _PATCH * rows

    def describe(self, clips: NDArray[np.uint8]) -> Floats:
        import torch

        pixels = torch.from_numpy(_standardized(clips)).permute(0, 3, 1, 2)
        with torch.inference_mode():
            tokens = self.network(pixel_values=pixels.to(self.device, self.dtype)).pooler_output
        # A copy, because the class tokens are a view that would keep every patch's token alive.
        return np.array(tokens.float().cpu().numpy())


def _standardized(clips: NDArray[np.uint8]) -> Floats:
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


class Dinov2Int8(Dinov2):
    """DINOv2 on ONNX Runtime in 8-bit integers, which is the quick way on a processor.

    A run takes one picture on one thread. Rounding adapts to all the numbers in a run, so in a
    batch a picture's row would depend on its neighbours. It would also follow the last digits of
    the first product, and those depend on the number of threads that BLAS uses.
    """

    batch_size = 16

    def __init__(self, weights: str | None = None) -> None:
        from safetensors import SafetensorError
        from safetensors.numpy import load_file
        from threadpoolctl import ThreadpoolController

        from supfl_core.video.backbones.dinov2_graph import Graph

        folder, self._blas = self.folder(weights), ThreadpoolController().select(user_api="blas")
        try:
            config = json.loads((folder / hub.CONFIG).read_bytes())
            tensors = {k: v.astype(np.float32) for k, v in load_file(folder / hub.WEIGHTS).items()}
            self._session = _session(Graph(tensors, config).serialized())
            kernel = tensors["embeddings.patch_embeddings.projection.weight"]
            self._kernel = kernel.transpose(2, 3, 1, 0).reshape(-1, len(kernel))
            self._bias = tensors["embeddings.patch_embeddings.projection.bias"]
            self._places = tensors["embeddings.position_embeddings"][0]
            self._class_token = tensors["embeddings.cls_token"][0] + self._places[0]
        except (OSError, ValueError, TypeError, SafetensorError) as error:
            message = f"The DINOv2 model in {folder} is damaged. Download it again."
            raise ModelError(message) from error
        except KeyError as error:
            message = f"{folder} holds a model that does not run in int8. Use {HUB_NAME}."
            raise ModelError(message) from error

    def describe(self, clips: NDArray[np.uint8]) -> Floats:
        rows, columns = (side // _PATCH for side in clips.shape[2:4])
        offsets = self._bias + self._places_in(rows, columns)

        def describe(pixels: Floats) -> Floats:
            patches = pixels.reshape(rows, _PATCH, columns, _PATCH, 3).swapaxes(1, 2)
            tokens = patches.reshape(rows * columns, -1) @ self._kernel + offsets
            tokens = np.vstack([self._class_token, tokens])[None]
            return np.asarray(self._session.run(None, {"tokens": tokens})[0][0, 0])

        with self._blas.limit(limits=1), ThreadPoolExecutor(usable_cores()) as threads:
            return np.array(list(threads.map(describe, _standardized(clips))))

    def _places_in(self, rows: int, columns: int) -> Floats:
        """The position embeddings, which were learned on a square, on this grid of patches."""
        import cv2

        side = math.isqrt(len(self._places) - 1)
        planes = self._places[1:].T.reshape(-1, side, side)
        resized = [
            cv2.resize(one, (columns, rows), interpolation=cv2.INTER_CUBIC) for one in planes
        ]
        return np.reshape(resized, (len(planes), -1)).T


def _session(graph: bytes) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It is read on import.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

"""DINOv2-small (Oquab et al., 2023): the class token of each sampled picture."""

import json
import math
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import ModelError
from supfl_core.video.backbones import hub
from supfl_core.video.backbones.protocol import Backbone, fastest_setting, usable_cores

_PATCH = 14
_PATCHES = 108  # 168 × 126 at 4:3, under half the work of the usual 224 × 224, and with no crop.
_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32) * 255


class Dinov2(Backbone):
    batch_size = 8
    files = (hub.CONFIG, hub.WEIGHTS)

    def __init__(self, weights: str | None = None) -> None:
        from transformers import Dinov2Model
        from transformers.utils import logging

        logging.disable_progress_bar()
        with _reading(folder := self.weight_files(weights)[0].parent):
            network, loading = Dinov2Model.from_pretrained(
                folder, local_files_only=True, use_safetensors=True, output_loading_info=True
            )
            if missing := loading["missing_keys"]:
                raise KeyError(missing)
        self.device, self.dtype = fastest_setting()
        self.network = network.to(self.device, self.dtype).eval()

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


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    from safetensors import SafetensorError

    try:
        yield
    except (OSError, ValueError, TypeError, RuntimeError, SafetensorError) as error:
        raise ModelError(f"The DINOv2 model in {folder} is damaged. Download it again.") from error
    except KeyError as error:
        raise ModelError(f"{folder} holds another model than {hub.DINOV2}. Use that.") from error


class Dinov2Int8(Dinov2):
    """DINOv2 on ONNX Runtime in 8-bit integers, which is the quick way on a processor.

    A run takes one picture on one thread. Rounding adapts to all the numbers in a run, so in a
    batch a picture's row would depend on its neighbours. It would also follow the last digits of
    the first product, and those depend on the number of threads that BLAS uses.
    """

    batch_size = 16

    def __init__(self, weights: str | None = None) -> None:
        from safetensors.numpy import load_file
        from threadpoolctl import ThreadpoolController

        from supfl_core.video.backbones.dinov2_graph import Graph

        self._blas = ThreadpoolController().select(user_api="blas")
        with _reading(folder := self.weight_files(weights)[0].parent):
            config = json.loads((folder / hub.CONFIG).read_bytes())
            tensors = {k: v.astype(np.float32) for k, v in load_file(folder / hub.WEIGHTS).items()}
            self._session = _session(Graph(tensors, config).serialized())
            kernel = tensors["embeddings.patch_embeddings.projection.weight"]
            self._kernel = kernel.transpose(2, 3, 1, 0).reshape(-1, len(kernel))
            self._bias = tensors["embeddings.patch_embeddings.projection.bias"]
            self._places = tensors["embeddings.position_embeddings"][0]
            self._class_token = tensors["embeddings.cls_token"][0] + self._places[0]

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

"""DINOv2 on ONNX Runtime in 8-bit integers, which is the quick way on a processor."""

import json
import math
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import ModelError
from supfl_core.video.backbones import hub
from supfl_core.video.backbones.dinov2 import HUB_NAME, PATCH, Dinov2, standardized
from supfl_core.video.backbones.hardware import usable_cores


class Dinov2Int8(Dinov2):
    """A run takes one picture on one thread. Rounding adapts to all the numbers in a run, so in a
    batch a picture's row would depend on its neighbours."""

    batch_size = 16

    def __init__(self, weights: str | None = None) -> None:
        from safetensors import SafetensorError
        from safetensors.numpy import load_file

        from supfl_core.video.backbones.dinov2_graph import Graph

        folder = self.folder(weights)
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
        rows, columns = (side // PATCH for side in clips.shape[2:4])
        offsets = self._bias + self._places_in(rows, columns)

        def describe(pixels: Floats) -> Floats:
            patches = pixels.reshape(rows, PATCH, columns, PATCH, 3).swapaxes(1, 2)
            tokens = patches.reshape(rows * columns, -1) @ self._kernel + offsets
            tokens = np.vstack([self._class_token, tokens])[None]
            return np.asarray(self._session.run(None, {"tokens": tokens})[0][0, 0])

        with ThreadPoolExecutor(usable_cores()) as threads:
            return np.array(list(threads.map(describe, standardized(clips))))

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

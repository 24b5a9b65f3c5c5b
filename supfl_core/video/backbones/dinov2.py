"""DINOv2-small (Oquab et al., 2023): the class token of each sampled picture."""

import json
import math
import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import ModelError
from supfl_core.video.backbones.protocol import (
    CONFIG,
    WEIGHTS,
    Backbone,
    fastest_setting,
    usable_cores,
)

DINOV2, DINOV2_REVISION = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
_PATCH = 14
_PATCHES = 108  # 168 × 126 at 4:3, under half the work of the usual 224 × 224, and with no crop.
_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32) * 255

# Weights use 7 of their 8 bits. Processors without VNNI add two products in 16 bits, which larger
# weights would overflow.
_LARGEST_WEIGHT = 63
_RUNTIME = "com.microsoft"  # The operators that only ONNX Runtime has.


class Dinov2(Backbone):
    batch_size = 8
    files = (CONFIG, WEIGHTS)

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
        raise ModelError(f"{folder} holds another model than {DINOV2}. Use that.") from error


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

        self._blas = ThreadpoolController().select(user_api="blas")
        with _reading(folder := self.weight_files(weights)[0].parent):
            config = json.loads((folder / CONFIG).read_bytes())
            tensors = {k: v.astype(np.float32) for k, v in load_file(folder / WEIGHTS).items()}
            self._session = _Graph(tensors, config).session()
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


class _Graph:
    """The layers for ONNX Runtime, from one picture's tokens to its class token.

    The large matrix products run in 8-bit integers. The graph is written out from `tensors` and
    `config` as the model hub publishes them, so neither PyTorch nor an exporter has to be loaded.
    """

    def __init__(self, tensors: Mapping[str, Floats], config: Mapping[str, Any]) -> None:
        self._tensors, self._config = tensors, config
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def session(self) -> Any:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It is read on import.
        import onnxruntime
        from onnx import TensorProto, helper

        tokens, layers = "tokens", self._config["num_hidden_layers"]
        for number in range(layers):
            tokens = self._layer(tokens, f"encoder.layer.{number}", last=number == layers - 1)
        ends = [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, None, None])
            for name in ("tokens", self._norm(tokens, "layernorm"))
        ]
        graph = helper.make_graph(self._nodes, "dinov2", ends[:1], ends[1:], self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=9)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        providers = ["CPUExecutionProvider"]
        return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=providers)

    def _layer(self, tokens: str, name: str, last: bool) -> str:
        """Attention, then a perceptron. The last layer updates the class token alone."""
        keys = queries = self._norm(tokens, f"{name}.norm1")
        if last:
            first = self._constant(np.array([0]))
            tokens, queries = (self._node("Gather", x, first, axis=1) for x in (tokens, queries))
        attention = f"{name}.attention.attention"
        attended = self._node(
            "MultiHeadAttention",
            self._linear(queries, f"{attention}.query"),
            self._linear(keys, f"{attention}.key"),
            self._linear(keys, f"{attention}.value"),
            domain=_RUNTIME,
            num_heads=self._config["num_attention_heads"],
        )
        change = self._linear(attended, f"{name}.attention.output.dense", f"{name}.layer_scale1")
        tokens = self._node("Add", tokens, change)
        hidden = self._linear(self._norm(tokens, f"{name}.norm2"), f"{name}.mlp.fc1")
        hidden = self._node("Gelu", hidden, domain=_RUNTIME)
        change = self._linear(hidden, f"{name}.mlp.fc2", f"{name}.layer_scale2")
        return self._node("Add", tokens, change)

    def _linear(self, rows: str, name: str, layer_scale: str | None = None) -> str:
        """Each output's weights are rounded on a scale of their own, and `rows` as they come."""
        weight, bias = self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]
        gain = self._tensors[f"{layer_scale}.lambda1"] if layer_scale else np.float32(1)
        scale = np.abs(weight).max(axis=1).clip(min=1e-12) / _LARGEST_WEIGHT
        rounded = np.rint(weight.T / scale).astype(np.int8)
        inputs = [self._constant(rounded), self._constant(scale * gain), ""]
        bias_name = self._constant(bias * gain)
        return self._node("DynamicQuantizeMatMul", rows, *inputs, bias_name, domain=_RUNTIME)

    def _norm(self, rows: str, name: str) -> str:
        affine = (self._constant(self._tensors[f"{name}.{part}"]) for part in ("weight", "bias"))
        epsilon = self._config["layer_norm_eps"]
        return self._node("LayerNormalization", rows, *affine, epsilon=epsilon)

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        from onnx import helper

        output = f"output {len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def _constant(self, values: NDArray[Any]) -> str:
        from onnx import numpy_helper

        name = f"constant {len(self._constants)}"
        self._constants.append(numpy_helper.from_array(values, name))
        return name

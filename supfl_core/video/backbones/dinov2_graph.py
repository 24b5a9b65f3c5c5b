"""DINOv2's layers as an ONNX graph, whose large matrix products run in 8-bit integers.

The graph is written out from the published weights, so that neither PyTorch nor an exporter has
to be loaded. It takes the tokens of one picture, and gives its class token.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from supfl_core.base.arrays import Floats

# Weights use 7 of their 8 bits. Processors without VNNI add two products in 16 bits, which larger
# weights would overflow.
_LARGEST_WEIGHT = 63
_RUNTIME = "com.microsoft"  # The operators that only ONNX Runtime has.


class Graph:
    """`tensors` and `config` are as the model hub publishes them."""

    def __init__(self, tensors: Mapping[str, Floats], config: Mapping[str, Any]) -> None:
        self._tensors, self._config = tensors, config
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def serialized(self) -> bytes:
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
        return bytes(model.SerializeToString())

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
        output = f"output {len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def _constant(self, values: NDArray[Any]) -> str:
        name = f"constant {len(self._constants)}"
        self._constants.append(numpy_helper.from_array(values, name))
        return name

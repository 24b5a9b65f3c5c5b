"""A small residual network of dilated convolutions, which reads a video as a whole."""

from collections.abc import Callable, Mapping, Sequence
from typing import Generic, NamedTuple

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.learning.pointwise import Array

CHANNELS = 48
DILATIONS = (1, 2, 4, 8, 16)
EMBEDDING_SIZE = 16
CHANGE_WINDOWS = (1, 3, 8)
OWN_MEAN = 0.5  # Share of a video's mean that is taken out: light and scenery, but also content.
_LAYERS = ("input", "output", *(f"layer{i}" for i in range(len(DILATIONS))))
WEIGHT_NAMES = (*_LAYERS, *(f"{layer}_bias" for layer in _LAYERS))


class Heads(NamedTuple, Generic[Array]):
    """The network's outputs for n segments. All but the embedding are logits."""

    embedding: Array
    middle: Array
    """(n,) that the segment lies near the middle of a step."""
    boundary: Array
    """(n,) that a step starts or ends just before it."""
    steps: Array
    """(n, steps + 1) which step it shows; the last column is idle time."""


def network_inputs(points: Floats, context: bool, one_run: bool = True) -> Floats:
    """Projected features (n, d); with `context`, then each segment's place and local change.

    The place is 0 throughout unless the video is one whole run of the procedure.
    """
    n, size = points.shape
    inputs = points * size**0.5
    if not context:
        return inputs
    inputs = inputs - OWN_MEAN * inputs.mean(axis=0)
    index = np.arange(n)
    nearness = 2 * np.exp(-index / 4)
    columns = [3 * one_run * ((index + 0.5) / n - 0.5), nearness, nearness[::-1]]
    for window in CHANGE_WINDOWS:
        before, after = sides(inputs, window)
        change = np.linalg.norm(after - before, axis=1)
        columns.append(2 * (change / (change.mean() + 1e-6) - 1))
    return np.column_stack([inputs, *columns]).astype(np.float32)


def sides(points: Floats, reach: int) -> tuple[Floats, Floats]:
    """(n, d) the means of the `reach` rows before each row, and of as many from that row on."""
    n, sums = len(points), np.pad(points.cumsum(axis=0), ((1, 0), (0, 0)))
    cut = np.arange(n).clip(min=min(1, n - 1))
    first, last = (cut - reach).clip(min=0), (cut + reach).clip(max=n)
    before = (sums[cut] - sums[first]) / np.maximum(cut - first, 1, dtype=np.float32)[:, None]
    return before, (sums[last] - sums[cut]) / (last - cut).astype(np.float32)[:, None]


def initial_weights(n_inputs: int, n_steps: int, rng: np.random.Generator) -> dict[str, Floats]:
    outputs = EMBEDDING_SIZE + 2 + n_steps + 1
    layers = {"input": (n_inputs, CHANNELS, 0.7), "output": (CHANNELS, outputs, 0.3)}
    layers |= {f"layer{i}": (3 * CHANNELS, CHANNELS, 0.5) for i in range(len(DILATIONS))}
    weights = {}
    for name, (rows, columns, gain) in layers.items():
        weights[name] = rng.normal(0, gain * rows**-0.5, (rows, columns)).astype(np.float32)
        weights[f"{name}_bias"] = np.zeros(columns, np.float32)
    # Middles and boundaries are rare, so their logits start near their base rates.
    weights["output_bias"][EMBEDDING_SIZE : EMBEDDING_SIZE + 2] = -1, -2.5
    return weights


def forward(
    weights: Mapping[str, Array],
    inputs: Array,
    lengths: Sequence[int],
    context: bool,
    take: Callable[[Array, Ints], Array] = lambda rows, index: rows[index],
    dropout: Callable[[Array], Array] = lambda values: values,
) -> Heads[Array]:
    """Read videos of these `lengths`, laid end to end in `inputs`. None sees into another."""
    ends = np.cumsum(lengths)
    first, last = np.repeat(ends - lengths, lengths), np.repeat(ends - 1, lengths)
    index = np.arange(len(inputs))
    hidden = inputs @ weights["input"] + weights["input_bias"]
    for i, dilation in enumerate(DILATIONS):
        reach = dilation if context else 0
        taps = np.column_stack(
            [np.maximum(index - reach, first), index, np.minimum(index + reach, last)]
        )
        window = take(hidden, taps.ravel()).reshape(len(inputs), -1)
        update = window @ weights[f"layer{i}"] + weights[f"layer{i}_bias"]
        hidden = hidden + dropout(update.clip(min=0))
    outputs = hidden @ weights["output"] + weights["output_bias"]
    size = EMBEDDING_SIZE
    return Heads(outputs[:, :size], outputs[:, size], outputs[:, size + 1], outputs[:, size + 2 :])

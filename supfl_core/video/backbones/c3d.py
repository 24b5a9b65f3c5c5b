"""The paper's features: layer fc6 of C3D (Tran et al., 2015), on 16 pictures of each segment."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import InputError, ModelError
from supfl_core.video.backbones.protocol import Backbone, fastest_setting

if TYPE_CHECKING:
    import torch

_CLIP = 16
_SIZE, _CROP = (171, 128), 112
_MEAN_BGR = np.array([90.0, 98.0, 102.0], np.float32)  # Of Sports-1M, to the nearest level.

# Each block's convolutions, then the size and the padding of its pooling.
_BLOCKS = (
    (("conv1",), (1, 2, 2), 0),
    (("conv2",), 2, 0),
    (("conv3a", "conv3b"), 2, 0),
    (("conv4a", "conv4b"), 2, 0),
    (("conv5a", "conv5b"), 2, (0, 1, 1)),
)
_CONVOLUTIONS = tuple(name for names, _, _ in _BLOCKS for name in names)
_LAYERS = (*_CONVOLUTIONS, "fc6")
# What other ports call these layers: mmaction2, and the weights that jfzhang95's port loads.
_OTHER_NAMES = (
    (*(f"{name}.conv" for name in ("conv1a", "conv2a", *_CONVOLUTIONS[2:])), "fc6"),
    (*(f"features.{place}" for place in (0, 3, 6, 8, 11, 13, 16, 18)), "classifier.0"),
)
_CELLS = 16  # The last pooling leaves 1 × 4 × 4 of each channel.


class C3d(Backbone):
    batch_size = 1
    describes_segments = True
    native_fps = 15.0
    shortest_stride = 8

    def __init__(self, weights: str | None = None) -> None:
        self.device, self.dtype = fastest_setting()
        self.layers = {
            name: (weight.to(self.device, self.dtype), bias.to(self.device, self.dtype))
            for name, (weight, bias) in _read_layers(*self.weight_files(weights)).items()
        }

    @classmethod
    def weight_files(cls, weights: str | None) -> list[Path]:
        if not weights or not Path(weights).is_file():
            found = f"There is no file {weights}" if weights else "None was given"
            raise InputError(
                f"The c3d backbone needs `weights`, a file with the Sports-1M state dict. {found}."
            )
        return [Path(weights)]

    @classmethod
    def clips(cls, n_samples: int, windows: Ints) -> Ints:
        """Sixteen samples spread evenly over each segment: all of them, at the paper's length."""
        first, last = windows[:, :1], windows[:, 1:]
        return first + np.arange(_CLIP) * (last - first) // _CLIP

    @classmethod
    def picture_size(cls, width: int, height: int) -> tuple[int, int]:
        return _SIZE

    def describe(self, clips: NDArray[np.uint8]) -> Floats:
        import torch
        from torch.nn import functional

        left, top = ((side - _CROP) // 2 for side in _SIZE)
        pixels = clips[:, :, top : top + _CROP, left : left + _CROP, ::-1] - _MEAN_BGR
        with torch.inference_mode():
            x = torch.from_numpy(pixels).permute(0, 4, 1, 2, 3).to(self.device, self.dtype)
            for names, pooling, padding in _BLOCKS:
                for name in names:
                    x = functional.conv3d(x, *self.layers[name], padding=1).relu_()
                x = functional.max_pool3d(x, pooling, padding=padding)
            fc6 = functional.linear(x.flatten(1), *self.layers["fc6"]).relu_()
        return np.array(fc6.float().cpu().numpy())


def _read_layers(path: Path) -> dict[str, tuple["torch.Tensor", "torch.Tensor"]]:
    """The weight and bias of each layer up to fc6, checked to fit together."""
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            state = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # An unpickler raises nearly anything at a damaged file.
        raise ModelError(
            f"{path.name} is damaged, or holds more than tensors. It must be a plain state dict: "
            "files that would run code are not loaded."
        ) from error
    state = state.get("state_dict", state) if isinstance(state, dict) else None
    tensors = {
        str(name).removeprefix("module.").removeprefix("backbone."): value
        for name, value in (state.items() if isinstance(state, dict) else ())
        if isinstance(value, torch.Tensor)
    }
    keys = next((names for names in _OTHER_NAMES if f"{names[0]}.weight" in tensors), _LAYERS)
    layers, channels = {}, 3
    for name, key in zip(_LAYERS, keys, strict=True):
        weight, bias = tensors.get(f"{key}.weight"), tensors.get(f"{key}.bias")
        inputs = (channels * _CELLS,) if name == "fc6" else (channels, 3, 3, 3)
        if weight is None or bias is None or weight.shape != (*bias.shape, *inputs):
            raise ModelError(
                f"{path.name} is not a C3D state dict: layer {key} is missing or has another "
                f"shape. It needs {', '.join(keys)}."
            )
        layers[name], channels = (weight, bias), len(bias)
    return layers

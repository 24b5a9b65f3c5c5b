"""What every backbone offers, and where a pretrained network runs fastest."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import InputError
from supfl_core.system.gpu import has_usable_gpu

if TYPE_CHECKING:
    import torch

CONFIG, WEIGHTS = "config.json", "model.safetensors"  # As the model hub names them.


class Backbone(ABC):
    """Describes clips, each a few sampled pictures, by a row of numbers.

    By default a clip is one picture, and a segment is the mean of its pictures' rows. The class
    methods need no weights, so cached features are found without loading a network.
    """

    batch_size: ClassVar[int]
    describes_segments: ClassVar[bool] = False
    """Whether a row is a whole segment, and so depends on the segments' length and stride."""
    native_fps: ClassVar[float | None] = None
    shortest_stride: ClassVar[int] = 1
    files: ClassVar[tuple[str, ...]] = ()
    """What the folder of its weights holds, if they come as a folder."""

    def __init__(self, weights: str | None = None) -> None:  # noqa: B027
        """Load the network, if there is one."""

    @classmethod
    def weight_files(cls, weights: str | None) -> list[Path]:
        """The user's files that the numbers depend on. Raises an InputError if any is missing."""
        files = [Path(weights or "") / name for name in cls.files]
        if missing := [file.name for file in files if not file.is_file()]:
            raise InputError(
                f"This backbone's folder holds {', '.join(cls.files)}, as they are published on "
                f"the model hub or written by `save_pretrained`. {weights} has no {missing[0]}."
            )
        return files

    @classmethod
    def clips(cls, n_samples: int, windows: Ints) -> Ints:
        """(rows, pictures per clip): the samples behind each row, ascending along both axes."""
        return np.arange(n_samples)[:, None]

    @classmethod
    @abstractmethod
    def picture_size(cls, width: int, height: int) -> tuple[int, int]:
        """The (width, height) at which to decode a video of this size."""

    @abstractmethod
    def describe(self, clips: NDArray[np.uint8]) -> Floats:
        """(batch, pictures per clip, height, width, 3) RGB to (batch, d) float32."""


def usable_cores() -> int:
    """Those of this process, or as many as OMP_NUM_THREADS says, which is 1 in a worker."""
    from joblib import cpu_count

    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(int(asked), 1) if asked.isdigit() else int(cpu_count())


def fastest_setting() -> tuple["torch.device", "torch.dtype"]:
    """A GPU when there is one, and bfloat16 only on a processor with AMX.

    Other processors emulate bfloat16, many times slower. On a GPU the network outruns decoding
    already, so nothing would be gained for the precision lost.
    """
    import torch

    if has_usable_gpu():
        return torch.device("cuda"), torch.float32
    if torch.backends.mps.is_available():
        return torch.device("mps"), torch.float32
    # `_init_amx` also asks the operating system, which may withhold what the processor has.
    has_amx = getattr(torch.cpu, "_is_amx_tile_supported", bool)() and torch.cpu._init_amx()
    return torch.device("cpu"), torch.bfloat16 if has_amx else torch.float32

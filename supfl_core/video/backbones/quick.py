"""A descriptor of colour, layout and motion that needs no weights and costs less than decoding."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import InputError
from supfl_core.video.backbones.protocol import Backbone

_SIZE = (64, 48)
_GRID = (8, 6)
_COLOUR_BINS = [12, 3, 2]  # Hue, saturation, brightness.
_EDGE_GRID = (4, 3)


class Quick(Backbone):
    """288 numbers: 72 of colour, 144 + 24 of layout, 48 of motion since the sample before."""

    batch_size = 32

    @classmethod
    def weight_files(cls, weights: str | None) -> list[Path]:
        if weights:
            raise InputError("The quick backbone has no weights. Leave `weights` out.")
        return []

    @classmethod
    def clips(cls, n_samples: int, windows: Ints) -> Ints:
        samples = np.arange(n_samples)
        return np.column_stack([np.maximum(samples - 1, 0), samples])

    @classmethod
    def picture_size(cls, width: int, height: int) -> tuple[int, int]:
        return _SIZE

    def describe(self, clips: NDArray[np.uint8]) -> Floats:
        return np.array([_describe(before, picture) for before, picture in clips], np.float32)


def _describe(before: NDArray[np.uint8], picture: NDArray[np.uint8]) -> Floats:
    """Square roots keep a small object, or a small movement, from vanishing beside large ones."""
    import cv2

    def cells(image: NDArray[np.generic], grid: tuple[int, int]) -> Floats:
        return np.ravel(cv2.resize(image, grid, interpolation=cv2.INTER_AREA)) / 255

    hsv = cv2.cvtColor(picture, cv2.COLOR_RGB2HSV)
    counts = cv2.calcHist([hsv], [0, 1, 2], None, _COLOUR_BINS, [0, 180, 0, 256, 0, 256])
    colour = np.sqrt(counts.ravel() / counts.sum())

    layout = cells(cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb).astype(np.float32), _GRID)
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    slopes = [cv2.Sobel(grey, cv2.CV_32F, dx, 1 - dx, scale=0.25) for dx in (0, 1)]
    edges = np.sqrt(cells(np.abs(cv2.merge(slopes)), _EDGE_GRID))

    change = cv2.absdiff(picture, before).astype(np.float32)
    motion = np.sqrt(cells(change, _GRID).reshape(-1, 3).mean(axis=1))
    # Colour jumps when a large surface crosses into another bin, and motion is noisy.
    return np.concatenate([colour / 3, layout, edges, motion / 2])

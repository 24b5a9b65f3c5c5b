"""An array of points in the explorer: a video whose segments are its rows, in no order of time."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.annotations import steps_from_labels
from supfl_core.base.arrays import as_features
from supfl_core.base.errors import InputError
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.video import FeatureSource, Video

_PICTURE_HEIGHT = 90


def video_of(points: ArrayLike, labels: Iterable[object] | None) -> Video:
    """Row i is segment i, and lasts from second i to the next."""
    table = as_features(points, "The points")
    steps = None
    if labels is not None:
        listed = list(labels)
        if len(listed) != len(table):
            raise InputError(f"There are {len(table)} points and {len(listed)} labels.")
        steps = steps_from_labels(listed, 1, background=())
    times = np.arange(len(table))[:, None] + np.array([0.0, 1.0])
    spec = FeatureSpec(fps=1, segment_frames=1, stride_frames=1)
    return Video("points", times, FeatureSource(table), spec, steps)


def picture_of(pictures: Sequence[Any], n: int) -> Callable[[int], bytes]:
    """What gives the JPEG of each of n rows."""
    if len(pictures) != n:
        raise InputError(f"There are {n} points and {len(pictures)} pictures.")
    _jpeg(pictures[0])
    return lambda row: _jpeg(pictures[row])


def _jpeg(picture: ArrayLike) -> bytes:
    """A grey, RGB or RGBA picture, made small. Unless its values are bytes, they are stretched."""
    import cv2

    pixels = np.asarray(picture)
    channels = pixels.shape[2:] in ((), (1,), (3,), (4,))
    if pixels.ndim < 2 or not channels or not pixels.size or pixels.dtype.kind not in "biuf":
        raise InputError(
            "A picture is an array of numbers, (height, width) or (height, width, 3), "
            f"not one of {pixels.dtype} with the shape {pixels.shape}."
        )
    pixels = np.atleast_3d(pixels)[..., :3]
    if pixels.dtype != np.uint8:
        values = np.nan_to_num(pixels.astype(np.float32))
        pixels = (255 * (values - values.min()) / (np.ptp(values) or 1)).astype(np.uint8)
    height, width = pixels.shape[:2]
    size = max(round(width * _PICTURE_HEIGHT / height), 1), _PICTURE_HEIGHT
    way = cv2.INTER_AREA if height > _PICTURE_HEIGHT else cv2.INTER_NEAREST
    small = cv2.resize(np.ascontiguousarray(pixels[..., ::-1]), size, interpolation=way)
    return bytes(cv2.imencode(".jpg", small)[1])

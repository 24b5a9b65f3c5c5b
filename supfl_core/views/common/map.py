"""A recording's segments in the plane, for `map.js` to draw."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.video import Video
from supfl_core.marking.colours import of_names

_ROOM = 0.07  # Around the points, for rings and labels.


def places(points: Floats) -> dict[str, Any]:
    """(n, 2) points, stretched to fill the unit square of a drawing, in which y points down."""
    shares = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-30)
    x, y = (_ROOM + (1 - 2 * _ROOM) * shares.astype(np.float64)).T
    return {"x": x.round(4).tolist(), "y": (1 - y).round(4).tolist()}


def segment_facts(video: Video, steps: Sequence[str]) -> dict[str, Any]:
    """Where each segment lies in time, and the name and colour of its true step if it has one."""
    labels = None if video.labels is None else video.labels.tolist()
    colours = labels and of_names(labels, steps)
    return {"edges": video.edges, "centres": video.centres, "labels": labels, "colours": colours}

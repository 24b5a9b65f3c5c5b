"""Where a person's time is best spent: which video to mark next."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from supfl_core.base.video import Video, as_videos
from supfl_core.methods.protocol import Method, capabilities
from supfl_core.selection import distances
from supfl_core.selection.search import spread

SKETCH_SEGMENTS = 24
MAX_TARGETS = 2000


def next_to_mark(
    method: Method[Any], unmarked: Sequence[Video], marked: Sequence[Video]
) -> list[str]:
    """Order unmarked videos by how much each adds to the marked ones.

    This is facility location again, with videos as facilities: each next one most lowers the
    distance from the unmarked videos' segments to the nearest segment of a marked video.

    Args:
        method: The method whose embedding says how alike segments are.
        unmarked: The videos to choose from.
        marked: The videos that have marks already. May be empty.

    Returns:
        The names of all the unmarked videos, the one to mark next first.

    Raises:
        InputError: If these are not videos.
    """
    unmarked, marked = as_videos(unmarked, "unmarked"), as_videos(marked, "marked")
    capabilities(method)  # Refuses what is no method.
    if not unmarked:
        return []
    sketches = [spread(method.appearance(video), SKETCH_SEGMENTS) for video in (*unmarked, *marked)]
    targets = spread(np.concatenate(sketches[: len(unmarked)]), MAX_TARGETS)
    costs = np.array([distances(sketch, to=targets).min(axis=0) for sketch in sketches])
    nearest = costs[len(unmarked) :].min(axis=0, initial=costs.max())
    waiting, order = list(range(len(unmarked))), []
    while waiting:
        best = waiting.pop(int(np.minimum(costs[waiting], nearest).sum(axis=1).argmin()))
        nearest = np.minimum(nearest, costs[best])
        order.append(unmarked[best].name)
    return order

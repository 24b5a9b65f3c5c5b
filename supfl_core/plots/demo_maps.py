"""The UMAP maps of the demo, which ship with SupFL so that a newcomer sees them at once.

Embeddings differ in their last digits between machines, so a hash would not find a map. Each is
kept with a sketch of its embedding, which has only to be close.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.system.bundled import DEMO_MAPS

_TOLERANCE = 1e-3  # As a share of the sketch's range.


def demo_map(embedding: Floats) -> Floats | None:
    """The (n, 2) map that ships for this (n, e) embedding, if there is one."""
    sketch = _sketch(embedding)
    for stored in _stored():
        points, known = stored[:, :2], stored[:, 2:]
        if len(known) == len(sketch) and np.abs(known - sketch).max() < _TOLERANCE * np.ptp(known):
            return points.copy()
    return None


def write_demo_maps(maps: Iterable[tuple[Floats, Floats]]) -> None:
    """Replace the maps that ship. Each pair is an embedding and its map."""
    np.savez(DEMO_MAPS, *(np.hstack([points, _sketch(rows)]) for rows, points in maps))
    _stored.cache_clear()


def _sketch(embedding: Floats) -> Floats:
    """(n, 2) each row's position along two fixed directions, relative to the first row's."""
    directions = np.cos(np.outer(np.arange(embedding.shape[1]) ** 2, [1, 2])).astype(np.float32)
    positions = embedding @ directions
    return np.asarray(positions - positions[0], dtype=np.float32)


@cache
def _stored() -> list[Floats]:
    with np.load(DEMO_MAPS) as archive:
        return list(archive.values())

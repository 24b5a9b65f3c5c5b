"""Colour codes: small integers, so that a redraw sends one array: 0 is grey, 1 up the palette."""

from collections.abc import Sequence

import numpy as np

from supfl_core.base.arrays import Ints
from supfl_core.base.colours import COLOURS as COLOURS
from supfl_core.base.colours import of_chapters as of_chapters
from supfl_core.base.colours import of_names as of_names
from supfl_core.base.colours import of_picks as of_picks
from supfl_core.base.colours import step_names as step_names
from supfl_core.base.video import Video

LOWEST, HIGHEST = -0.5, len(COLOURS) - 0.5
SCALE = [[(i + end) / len(COLOURS), colour] for i, colour in enumerate(COLOURS) for end in (0, 1)]
MARKER_SCALE = {"colorscale": SCALE, "cmin": LOWEST, "cmax": HIGHEST}


def _ink_on(colour: str) -> str:
    red, green, blue = ((channel / 255) ** 2.2 for channel in bytes.fromhex(colour[1:]))
    return "#111111" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.19 else "#FFFFFF"


INKS = tuple(map(_ink_on, COLOURS))
"""For each code, the text colour with the better contrast on it."""


def of_clusters(video: Video, assignment: Ints, steps: Sequence[str]) -> Ints:
    """(n,) the code of each segment's representative."""
    picks, cluster = np.unique(assignment, return_inverse=True)
    return np.asarray(of_picks(video, picks, steps)[cluster])

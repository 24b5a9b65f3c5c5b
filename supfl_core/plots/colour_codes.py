"""Colour codes: small integers, so that a redraw sends one array: 0 is grey, 1 up the palette."""

from collections.abc import Iterable, Sequence

import numpy as np

from supfl_core.base.arrays import Ints
from supfl_core.base.summary import Chapter
from supfl_core.base.video import Video
from supfl_core.plots.style import NEUTRAL, PALETTE

COLOURS = (NEUTRAL, *PALETTE)
LOWEST, HIGHEST = -0.5, len(COLOURS) - 0.5
SCALE = [[(i + end) / len(COLOURS), colour] for i, colour in enumerate(COLOURS) for end in (0, 1)]
MARKER_SCALE = {"colorscale": SCALE, "cmin": LOWEST, "cmax": HIGHEST}


def _ink_on(colour: str) -> str:
    red, green, blue = ((channel / 255) ** 2.2 for channel in bytes.fromhex(colour[1:]))
    return "#111111" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.19 else "#FFFFFF"


INKS = tuple(map(_ink_on, COLOURS))
"""For each code, the text colour with the better contrast on it."""


def step_names(video: Video, steps: Sequence[str] | None) -> Sequence[str]:
    """The task's steps if given, which keeps colours the same across videos; else this video's."""
    if steps is not None:
        return steps
    names = [step.name for step in video.steps or ()] + [mark.name for mark in video.marks]
    return [name for name in dict.fromkeys(names) if name]


def of_names(names: Iterable[str], steps: Sequence[str]) -> Ints:
    """The code of each name, which matches `step_colours`; grey for one that is no step."""
    known = {name: 1 + i % len(PALETTE) for i, name in enumerate(steps)}
    return np.array([known.get(name, 0) for name in names], dtype=np.uint8)


def of_picks(video: Video, picks: Ints, steps: Sequence[str]) -> Ints:
    """Colour picks by the true step they lie in, or with no true steps, by their order."""
    if video.labels is not None:
        return of_names(video.labels[picks].tolist(), steps)
    return (1 + np.arange(len(picks)) % len(PALETTE)).astype(np.uint8)


def of_chapters(video: Video, chapters: Sequence[Chapter], steps: Sequence[str]) -> Ints:
    """Colour chapters by name if they bear steps' names, so that a wrong one shows, or by pick."""
    named = of_names([chapter.name for chapter in chapters], steps)
    if named.any():
        return named
    return of_picks(video, np.array([chapter.representative for chapter in chapters]), steps)


def of_clusters(video: Video, assignment: Ints, steps: Sequence[str]) -> Ints:
    """(n,) the code of each segment's representative."""
    picks, cluster = np.unique(assignment, return_inverse=True)
    return np.asarray(of_picks(video, picks, steps)[cluster])

"""The colours of steps, the same in figures and in exports."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from supfl_core.base.arrays import Ints
from supfl_core.base.summary import Chapter, FoundStep
from supfl_core.base.video import Video

# Okabe and Ito's and Paul Tol's colours for colour-blind readers, less the greys and the darkest.
# Past about ten no palette can be told apart, so steps are always named as well.
PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#DDCC77", "#8E6FD8",
    "#44AA99", "#AA4499", "#999933", "#EE8866", "#77AADD", "#A8325E", "#BBCC33", "#FFAABB",
    "#2F8F46", "#99DDFF", "#B5773A", "#5B5BD6",
)  # fmt: skip
NEUTRAL = "#A3A9B3"
"""Background segments, and anything else that should recede."""
COLOURS = (NEUTRAL, *PALETTE)
"""A colour's code is its index here."""


class PlacedName(str):
    """A step's name that knows its place, because an earlier step is gone and has left a gap.

    So any list of a task's steps gives each the number and the colour that it always had.
    """

    place: int


def with_places(places: Mapping[str, int]) -> tuple[str, ...]:
    """The names, such that `step_places` gives these places back."""
    names = []
    for i, (name, place) in enumerate(places.items()):
        if place != i:
            name = PlacedName(name)
            name.place = place
        names.append(name)
    return tuple(names)


def step_places(steps: Iterable[str]) -> dict[str, int]:
    """Each step's number, from 0. One that has no place of its own follows the step before it."""
    places, last = {}, -1
    for name in dict.fromkeys(steps):
        places[name] = last = name.place if isinstance(name, PlacedName) else last + 1
    return places


def step_colours(steps: Iterable[str]) -> dict[str, str]:
    """Give each step a colour. The 20 colours repeat after that many steps.

    Args:
        steps: The names. Pass `task.steps`, so that a step has one colour everywhere.

    Returns:
        A colour such as "#0072B2" for each name.
    """
    return {name: PALETTE[i % len(PALETTE)] for name, i in step_places(steps).items()}


def step_names(video: Video, steps: Sequence[str] | None) -> Sequence[str]:
    """The task's steps if given, which keeps colours the same across videos; else this video's."""
    if steps is not None:
        return steps
    names = [step.name for step in video.steps or ()] + [mark.name for mark in video.marks]
    return [name for name in dict.fromkeys(names) if name]


def of_names(names: Iterable[str], steps: Sequence[str]) -> Ints:
    """The code of each name, which matches `step_colours`; grey for one that is no step."""
    known = {name: 1 + i % len(PALETTE) for name, i in step_places(steps).items()}
    return np.array([known.get(name, 0) for name in names], dtype=np.uint8)


def of_picks(video: Video, picks: Ints, steps: Sequence[str]) -> Ints:
    """Colour picks by the true step they lie in, or with no true steps, by their order."""
    if video.labels is not None:
        return of_names(video.labels[picks].tolist(), steps)
    return (1 + np.arange(len(picks)) % len(PALETTE)).astype(np.uint8)


def of_chapters(
    video: Video, chapters: Sequence[Chapter | FoundStep], steps: Sequence[str]
) -> Ints:
    """Colour chapters by name if they bear steps' names, so that a wrong one shows, or by pick."""
    named = of_names([chapter.name for chapter in chapters], steps)
    if named.any():
        return named
    return of_picks(video, np.array([chapter.representative for chapter in chapters], int), steps)

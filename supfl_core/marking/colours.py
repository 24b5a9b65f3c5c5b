"""The colours of steps, the same in figures and in exports."""

from collections.abc import Iterable, Mapping, Sequence

from supfl_core.base.annotations import Step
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


def of_names(names: Iterable[str], steps: Sequence[str]) -> list[str]:
    """The colour of each name, which is grey for one that is no step."""
    colours = step_colours(steps)
    return [colours.get(name, NEUTRAL) for name in names]


def true_steps(video: Video, steps: Sequence[str]) -> list[tuple[Step, str]]:
    """Each of the video's true steps, with its colour."""
    own = video.steps or ()
    return list(zip(own, of_names((step.name for step in own), steps), strict=True))


def of_picks(video: Video, picks: Iterable[int], steps: Sequence[str]) -> list[str]:
    """Colour picks by the true step they lie in, or with no true steps, by their order."""
    if (labels := video.labels) is not None:
        return of_names((labels[pick] for pick in picks), steps)
    return [PALETTE[i % len(PALETTE)] for i, _ in enumerate(picks)]


def of_chapters(
    video: Video, chapters: Sequence[Chapter | FoundStep], steps: Sequence[str]
) -> list[str]:
    """Colour chapters by name if they bear steps' names, so that a wrong one shows, or by pick."""
    if any(chapter.name in steps for chapter in chapters):
        return of_names((chapter.name for chapter in chapters), steps)
    return of_picks(video, (chapter.representative for chapter in chapters), steps)


def ink_on(colour: str) -> str:
    """The text colour with the better contrast on a colour such as "#0072B2"."""
    red, green, blue = ((channel / 255) ** 2.2 for channel in bytes.fromhex(colour[1:]))
    return "#111111" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.19 else "#FFFFFF"

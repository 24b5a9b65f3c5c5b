"""The colours of steps, the same in figures and in exports."""

from collections.abc import Iterable

# Okabe and Ito's and Paul Tol's colours for colour-blind readers, less the greys and the darkest.
# Past about ten no palette can be told apart, so steps are always named as well.
PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#DDCC77", "#8E6FD8",
    "#44AA99", "#AA4499", "#999933", "#EE8866", "#77AADD", "#A8325E", "#BBCC33", "#FFAABB",
    "#2F8F46", "#99DDFF", "#B5773A", "#5B5BD6",
)  # fmt: skip


def step_colours(steps: Iterable[str]) -> dict[str, str]:
    """Give each step a colour. The 20 colours repeat after that many steps.

    Args:
        steps: The names. Pass `task.steps`, so that a step has one colour everywhere.

    Returns:
        A colour such as "#0072B2" for each name.
    """
    return {name: PALETTE[i % len(PALETTE)] for i, name in enumerate(dict.fromkeys(steps))}

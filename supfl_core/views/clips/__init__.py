"""Stretches of videos side by side, which play together."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from supfl_core.views.view import View


@dataclass(frozen=True)
class Clip:
    """One stretch of a video.

    Attributes:
        title: Shown below it.
        source: What the host turns into an address. None while there is nothing to play.
        start: In seconds.
        end: In seconds.
        poster: The address of a picture to show until it plays, or "".
    """

    title: str
    source: str | None
    start: float
    end: float
    poster: str = ""


def clips(shown: Sequence[Clip], autoplay: bool = False) -> View:
    """Show clips that start together. Each stops at its own end.

    Args:
        shown: The clips.
        autoplay: Start as soon as they are shown.

    Returns:
        The view.
    """
    return View("clips", {"clips": [asdict(clip) for clip in shown], "autoplay": autoplay})

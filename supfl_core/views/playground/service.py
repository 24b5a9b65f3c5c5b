"""The playground's side in Python: the user's arrangement, and the checks of it."""

from typing import Any

from supfl_core.base.errors import InputError
from supfl_core.teaching.plane import HEIGHT, MAX_LAM, NAMES, WIDTH, Arrangement
from supfl_core.teaching.tour import Scene
from supfl_core.theory import recovery_range
from supfl_core.views.playground import wording
from supfl_core.views.view import Service, View

Point = dict[str, Any]
"""A point as the browser has it: `name`, `x`, `y`, and whether it is a `star`."""


class PlaygroundService(Service):
    """One `scene` of the tour, as a user has edited it."""

    def __init__(self, scene: Scene) -> None:
        super().__init__()
        self.scene = scene
        self.state = scene.arrangement, list(NAMES[: len(scene.arrangement.points)])
        """The arrangement and its points' names, in one value because two threads share it."""

    def view(self) -> View:
        """The view, with the points where the user left them."""
        now = _for_browser(*self.state)
        data = {
            "service": self.id,
            "limits": {"width": WIDTH, "height": HEIGHT, "lam": MAX_LAM, "names": NAMES},
            "start": _for_browser(self.scene.arrangement, list(NAMES)),
            "arrangement": now,
            "focus": self.scene.focus,
            "aboutConditions": self.scene.about_conditions,
            "verdict": wording.verdict(*self.state),
            "recovery": self.on_recovery(**now),
        }
        return View("playground", data, (self,))

    def on_check(self, points: list[Point], lam: float) -> dict[str, Any]:
        """Keep this arrangement, and say which conditions hold and what ADMM picks."""
        state = _from_browser(points, lam)
        verdict = wording.verdict(*state)
        self.state = state
        return verdict

    def on_recovery(self, points: list[Point], lam: float) -> dict[str, Any]:
        """The range of λ in which ADMM picks the stars."""
        arrangement, _ = _from_browser(points, lam)
        return wording.band(recovery_range(arrangement.D, arrangement.representatives))


def _for_browser(arrangement: Arrangement, names: list[str]) -> dict[str, Any]:
    points = [
        {"name": names[i], "x": x, "y": y, "star": i in arrangement.representatives}
        for i, (x, y) in enumerate(arrangement.points)
    ]
    return {"points": points, "lam": arrangement.lam}


def _from_browser(points: list[Point], lam: float) -> tuple[Arrangement, list[str]]:
    try:
        names = [point["name"] for point in points]
        places = tuple((float(point["x"]), float(point["y"])) for point in points)
        stars = tuple(i for i, point in enumerate(points) if point["star"])
        named_once = len(set(names) & set(NAMES)) == len(names)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError("Each point needs a name, x, y and star. Reload the page.") from error
    if not named_once:
        raise InputError(f"The playground holds up to {len(NAMES)} points, named A to Z.")
    return Arrangement(places, stars, lam), names

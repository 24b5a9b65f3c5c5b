"""The Theorem 1 playground: points that are dragged in the browser and judged by the library."""

from pathlib import Path
from typing import Any

from supfl_core.base.errors import InputError
from supfl_core.teaching.plane import HEIGHT, MAX_LAM, NAMES, WIDTH, Arrangement
from supfl_core.teaching.tour import Scene
from supfl_core.theory import recovery_range
from supfl_ui.playground import wording
from supfl_ui.server.components import component
from supfl_ui.server.routes import Service

Point = dict[str, Any]
"""A point as the browser has it: `name`, `x`, `y`, and whether it is a `star`."""


class Playground(Service):
    """One scene, as a visitor has edited it. Keep it in the session for as long as it is shown."""

    def __init__(self, scene: Scene) -> None:
        super().__init__()
        self.scene = scene
        self.state = scene.arrangement, list(NAMES[: len(scene.arrangement.points)])
        """The arrangement and its points' names, in one value because two threads share it."""

    def draw(self) -> None:
        now = _for_browser(*self.state)
        data = {
            "service": self.url,
            "limits": {"width": WIDTH, "height": HEIGHT, "lam": MAX_LAM, "names": NAMES},
            "start": _for_browser(self.scene.arrangement, list(NAMES)),
            "arrangement": now,
            "focus": self.scene.focus,
            "aboutConditions": self.scene.about_conditions,
            "verdict": wording.verdict(*self.state),
            "recovery": self.on_recovery(**now),
        }
        component("playground", Path(__file__).parent)(key="playground", data=data)

    def on_check(self, points: list[Point], lam: float) -> dict[str, Any]:
        state = _from_browser(points, lam)
        verdict = wording.verdict(*state)
        self.state = state
        return verdict

    def on_recovery(self, points: list[Point], lam: float) -> dict[str, Any]:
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

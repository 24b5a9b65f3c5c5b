"""The playground of Theorem 1 in a notebook."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import traitlets
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Floats, as_features
from supfl_core.base.errors import InputError
from supfl_core.selection import distances, select, suggest_k
from supfl_core.selection.checks import as_number
from supfl_core.teaching.plane import HEIGHT, MAX_LAM, NAMES, TOUR, WIDTH, Arrangement, Scene
from supfl_core.theory import check_conditions
from supfl_core.views import View
from supfl_core.views.notebook import stills
from supfl_core.views.notebook.widget import Choice, ViewWidget
from supfl_core.views.playground import PlaygroundService

_PLANE = np.array([WIDTH, HEIGHT])


def playground(
    points: ArrayLike | str = "holds",
    representatives: Iterable[int] | None = None,
    lam: float | None = None,
) -> Playground:
    """Show the playground of Theorem 1 in a notebook: drag points, and see the conditions break.

    Args:
        points: (n, 2) up to 23 points of your own, or the name of a scene in `TOUR`. The plane is
            16 by 9, so your points may be drawn to a scale, which the widget then states. In
            Python, all stays in your units.
        representatives: The rows of the points to star. By default those that `select` picks.
        lam: λ. By default the middle of the range in which conditions 2 and 3 hold, or if there
            is none, a λ that gives as many picks as there are stars.

    Returns:
        The widget. It shows when it is a cell's last value.

    Raises:
        InputError: There is no such scene, the points are not (n, 2) or are too many, or a
            representative or λ is out of range.

    Examples:
        >>> import supfl_core as sf
        >>> view = sf.playground([[0, 0], [1, 0], [2, 0], [20, 0], [21, 0], [22, 0]], [1, 4])
        >>> view.conditions.holds
        True
        >>> view.lam = 1
        >>> view.conditions.intra
        False
    """
    if isinstance(points, str):
        if points not in TOUR:
            raise InputError(f"There is no scene {points!r}. The scenes are {', '.join(TOUR)}.")
        scene, start = TOUR[points], TOUR[points].arrangement
        stars = start.representatives if representatives is None else representatives
        arrangement = _arranged(np.array(start.points), stars, start.lam if lam is None else lam)
        return Playground(replace(scene, arrangement=arrangement), np.zeros(2), np.ones(2))
    as_features(points, "The points")
    own = np.asarray(points, dtype=np.float64)
    if own.shape[1:] != (2,) or not 2 <= len(own) <= len(NAMES):
        raise InputError(
            f"The playground takes 2 to {len(NAMES)} points in the plane, as (n, 2), and got "
            f"{own.shape}. check_conditions takes any number, in any dimension."
        )
    start = _arranged(own, representatives, lam)
    scale = _scale(own, start.lam)
    stretch = np.array([scale, -scale])  # On screen, y points down.
    shift = _PLANE / 2 - stretch * (own.min(axis=0) + own.max(axis=0)) / 2
    drawn = _arranged(own * stretch + shift, start.representatives, start.lam * scale)
    return Playground(Scene("", "", "", drawn), shift, stretch)


class Playground(ViewWidget):
    """The widget that `playground` returns. Its traits follow each edit, and can be observed.

    Args:
        scene: What it starts with, in the units of the plane on screen.
        shift: (2,) where the user's origin lies in that plane.
        stretch: (2,) the length there of the user's unit, along each axis.

    Attributes:
        lam: λ. It can be set too.
        points: The (x, y) of each point, as a tuple of tuples.
        representatives: The indices of the starred points.
        conditions: The `Conditions` of Theorem 1 for these.
    """

    lam = Choice()
    points = traitlets.Any(read_only=True)
    representatives = traitlets.Any(read_only=True)
    conditions = traitlets.Any(read_only=True)
    _service: PlaygroundService

    def __init__(self, scene: Scene, shift: Floats, stretch: Floats) -> None:
        self._shift, self._stretch, self._scale = shift, stretch, float(stretch[0])
        self._service = PlaygroundService(scene)
        self._drawn: Arrangement | None = None
        super().__init__()

    def _choose(self, name: str, value: Any) -> None:
        lam = as_number(value, "lam") * self._scale
        if lam > MAX_LAM:
            raise InputError(f"The λ axis ends at {MAX_LAM / self._scale:g}, below {value}.")
        self._service.arrangement = replace(self._service.arrangement, lam=lam)

    def _view(self) -> View:
        view = self._service.view()
        note = f"Distances and λ are shown at {self._scale:g} times their size in Python."
        return replace(view, data=view.data | {"note": "" if self._scale == 1 else note})

    def _state(self) -> dict[str, Any]:
        if (drawn := self._service.arrangement) is self._drawn:
            return {}
        self._drawn = drawn
        points, lam = (drawn.points - self._shift) / self._stretch, drawn.lam / self._scale
        return {
            "lam": lam,
            "points": tuple(map(tuple, points.tolist())),
            "representatives": drawn.representatives,
            "conditions": check_conditions(drawn.D / self._scale, drawn.representatives, lam),
        }

    def _still(self) -> str:
        drawn = self._service.arrangement
        failing = [name for name, share in self.conditions.violated.items() if share]
        verdict = f"failing: {', '.join(failing)}" if failing else "all three conditions hold"
        margins = [cluster.margin for cluster in drawn.conditions.clusters]
        title = f"Theorem 1 at λ = {self.lam:.3g}, {verdict}"
        return stills.of_points(title, np.array(drawn.points), self.conditions.assignment, margins)

    def __repr__(self) -> str:
        return f"<Playground of {len(self.points)} points, λ={self.lam:.3g}>"


def _arranged(points: Floats, stars: Iterable[int] | None, lam: float | None) -> Arrangement:
    """Check the stars and λ, and choose those that are not given."""
    D = distances(points)
    picks = select(D, k=suggest_k(D)).representatives if stars is None else list(stars)
    conditions = check_conditions(D, picks, 1.0 if lam is None else lam)
    if lam is None:
        low, high = conditions.lam_window or (0, np.inf)
        lam = (low + high) / 2 if high < np.inf else max(select(D, k=len(picks)).lam, low)
    chosen = tuple(int(cluster.representative) for cluster in conditions.clusters)
    return Arrangement(tuple(map(tuple, points.tolist())), chosen, float(lam))


def _scale(points: Floats, lam: float) -> float:
    """A round factor that fits the points into the plane and λ onto its axis, and 1 if it may."""
    fill = max(float((np.ptp(points, axis=0) / (_PLANE - 2)).max()), lam / MAX_LAM)
    if 0.4 <= fill <= 1 or fill == 0:
        return 1.0
    power = 10.0 ** int(np.floor(np.log10(1 / fill)))
    return next((step * power for step in (5, 2) if step * power * fill <= 1), power)

"""The Theorem 1 playground: points are dragged in the browser, and checked and described here."""

import math
import re
from itertools import cycle
from typing import Any

from supfl_core.base.errors import InputError
from supfl_core.base.text import rounded_inwards
from supfl_core.plots.theory import CLUSTER_COLOURS
from supfl_core.teaching.plane import HEIGHT, MAX_LAM, NAMES, WIDTH, Arrangement, Scene
from supfl_core.theory import CONDITIONS, Condition, Witness, recovery_range
from supfl_core.views import Service, View

_NUMBER = r"[0-9]+(?:\.[0-9]+)?(?:e-[0-9]+)?"

DEMANDS: dict[Condition, str] = {
    "medoid": "Each star is the best centre of its cluster.",
    "inter": "No point's budget reaches another cluster.",
    "intra": "Each cluster fits inside its margin.",
}
_NOTHING_TO_CHECK: dict[Condition, str] = {
    "medoid": "Every point is a star, so none has a rival.",
    "inter": "There is only one cluster.",
    "intra": "Every point is alone in its cluster.",
}


class PlaygroundService(Service):
    """One `scene` of the tour, as a user has edited it.

    The browser tells an arrangement as text that also serves in a link: λ and the points, with *
    for a star, as in "12_A*4.2x4.6_B3x4".

    Attributes:
        arrangement: As the user left it.
        link: Its text, or None if nothing was changed.
    """

    def __init__(self, scene: Scene) -> None:
        super().__init__()
        self.scene, self.arrangement = scene, scene.arrangement
        self.link: str | None = None

    def view(self) -> View:
        """The view, with the points where the user left them."""
        now = self.arrangement
        data = {
            "service": self.id,
            "limits": {"width": WIDTH, "height": HEIGHT, "lam": MAX_LAM, "names": NAMES},
            "start": _for_browser(self.scene.arrangement),
            "arrangement": _for_browser(now),
            "focus": self.scene.focus,
            "aboutConditions": self.scene.about_conditions,
            "replies": {"check": verdict(now) | {"link": self.link}, "recovery": _recovery(now)},
        }
        return View("playground", data, (self,))

    def on_check(self, drawn: str) -> dict[str, Any]:
        """Keep this arrangement, and say which conditions hold and what ADMM picks."""
        arrangement = self._read(drawn)
        found = verdict(arrangement)
        changed = _for_browser(arrangement) != _for_browser(self.scene.arrangement)
        self.arrangement, self.link = arrangement, drawn if changed else None
        return found | {"link": self.link}

    def on_recovery(self, drawn: str) -> dict[str, Any]:
        """The range of λ in which ADMM picks the stars."""
        return _recovery(self._read(drawn))

    def _read(self, drawn: str) -> Arrangement:
        lam, *texts = drawn.split("_")
        found = [re.fullmatch(rf"([{NAMES}])(\*?)({_NUMBER})x({_NUMBER})", text) for text in texts]
        points = {m[1]: (float(m[3]), float(m[4])) for m in found if m}
        inside = all(x <= WIDTH and y <= HEIGHT for x, y in points.values())
        on_axis = re.fullmatch(_NUMBER, lam) and float(lam) <= max(
            MAX_LAM, self.scene.arrangement.lam
        )
        if len(points) < len(texts) or not (inside and on_axis):
            raise InputError("Its points or its λ are damaged.")
        stars = tuple(i for i, text in enumerate(texts) if "*" in text)
        return Arrangement(tuple(points.values()), stars, float(lam), "".join(points))


def _for_browser(arrangement: Arrangement) -> dict[str, Any]:
    points = [
        {"name": arrangement.names[i], "x": x, "y": y, "star": i in arrangement.representatives}
        for i, (x, y) in enumerate(arrangement.points)
    ]
    return {"points": points, "lam": arrangement.lam}


def _recovery(arrangement: Arrangement) -> dict[str, Any]:
    return band(recovery_range(arrangement.D, arrangement.representatives))


def verdict(arrangement: Arrangement) -> dict[str, Any]:
    conditions, names = arrangement.conditions, arrangement.names
    clusters = [
        {"star": names[i], "members": _members(arrangement, i), "colour": colour}
        for i, colour in zip(sorted(arrangement.representatives), cycle(CLUSTER_COLOURS))
    ]
    return {
        "clusters": clusters,
        "conditions": [_card(name, arrangement) for name in CONDITIONS],
        "window": band(conditions.lam_window),
        "outcome": _outcome(arrangement),
    }


def _members(arrangement: Arrangement, star: int) -> list[str]:
    owners = arrangement.conditions.assignment
    return [arrangement.names[j] for j, owner in enumerate(owners) if owner == star]


def band(ends: tuple[float, float] | None) -> dict[str, Any]:
    """A range of λ. JSON has no infinity, so an open end is None."""
    if ends is None:
        return {"ends": None, "text": "at no λ"}
    low, high = ends
    first, last = rounded_inwards(low, high, 1)
    if math.isinf(high):
        return {"ends": [low, None], "text": f"from {first} up"}
    return {"ends": [low, high], "text": f"{first} to {last}"}


def _card(name: Condition, arrangement: Arrangement) -> dict[str, Any]:
    conditions, names = arrangement.conditions, arrangement.names
    holds, witness = getattr(conditions, name), conditions.witnesses.get(name)
    card = {
        "name": name,
        "title": f"{list(CONDITIONS).index(name) + 1}. {CONDITIONS[name]}",
        "demand": DEMANDS[name],
        "holds": holds,
    }
    if witness is None:
        return card | {"terms": [], "finding": _NOTHING_TO_CHECK[name], "involved": []}
    star, rival = names[witness.representative], names[witness.rival]
    point = star if witness.point is None else names[witness.point]
    tied = (witness.representative, witness.rival) in conditions.ties
    own, margin, other = _numbers(witness, name, exact=holds)
    if name == "medoid":
        sign = "=" if tied else "≤" if holds else ">"
        terms = [(own, f"spokes from {star}"), (sign, ""), (other, f"spokes from {rival}")]
        broken = f"{rival} would be a better centre than {star}."
    elif name == "inter":
        budget = [(own, f"{point} to {star}"), ("+", ""), (margin, "margin")]
        terms = [*budget, ("<" if holds else "≥", ""), (other, f"{point} to {rival}")]
        broken = f"{rival} is an outsider, yet within {point}'s budget."
    else:
        spoke = [] if point == star else [("+", ""), (own, f"{point} to {star}")]
        limit = [(margin, "margin"), *spoke]
        terms = [(other, f"{point} to {rival}"), ("≤" if holds else ">", ""), *limit]
        broken = f"{rival} lies outside the margin of {star}."
    held = f"{rival} ties with {star}." if tied and name == "medoid" else "The closest call."
    others = _members(arrangement, witness.representative) if name == "medoid" else [point]
    involved = list(dict.fromkeys([rival, *others]))
    return card | {"terms": terms, "finding": held if holds else broken, "involved": involved}


def _numbers(witness: Witness, name: Condition, exact: bool) -> list[str]:
    """The three terms, with more decimals where two would hide which side is the greater."""
    terms = witness.own, witness.margin * (name != "medoid"), witness.other
    difference = abs(terms[0] + terms[1] - terms[2])
    decimals = 2 if difference > 0.015 or (exact and difference < 1e-5) else 4
    return [f"{term:.{decimals}f}" for term in terms]


def _outcome(arrangement: Arrangement) -> dict[str, Any]:
    conditions, recovery, names = arrangement.conditions, arrangement.recovery, arrangement.names
    found = recovery.selection
    picks = [names[i] for i in found.representatives]
    listed = " and ".join(filter(None, [", ".join(picks[:-1]), picks[-1]]))
    costs = [
        _cost_row("Yours", len(recovery.representatives), recovery.cost, found.lam),
        _cost_row("Rounded" if recovery.fractional else "ADMM's", found.k, found.cost, found.lam),
    ]
    kind = "guaranteed" if conditions.holds else "unpromised" if recovery.recovered else "missed"
    if recovery.fractional:
        title = "ADMM's answer is fractional"
        text = f"Rounding it to {listed} leaves a gap of {found.cost - found.relaxed_cost:.2f}."
        costs.append(["Fractional", "", "", f"{found.relaxed_cost:.2f}"])
    elif not recovery.recovered:
        title = f"ADMM picks {listed if found.k < 6 else f'{found.k} stars'} instead"
        text = "They cost less than yours." if found.k > 1 else "It costs less than your choice."
    elif conditions.ties or not recovery.same:
        title = "Your stars tie for the best choice"
        text = f"Another choice costs the same. ADMM returned {listed}."
    elif conditions.holds:
        title, text = "ADMM picks your stars", "As Theorem 1 guarantees."
    else:
        title, text = "ADMM picks your stars anyway", "The theorem did not promise it."
    rings = {names[i]: share for i, share in enumerate(arrangement.openness) if share > 0.02}
    return {"kind": kind, "title": title, "text": text, "rings": rings, "costs": costs}


def _cost_row(whose: str, stars: int, cost: float, lam: float) -> list[str]:
    return [whose, f"{stars} × {lam:g}", f"+ {abs(cost - stars * lam):.2f}", f"= {cost:.2f}"]

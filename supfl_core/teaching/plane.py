"""Points in the plane, where margins can be drawn to scale, and a tour of Theorem 1 on them.

A scene of the tour holds only points, λ and words: the rest is computed.
"""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.selection import admm_iterates, distances
from supfl_core.theory import Conditions, Recovery, check_conditions, check_recovery

WIDTH, HEIGHT, MAX_LAM = 16, 9, 40
"""The extent of the playground's plane and of its λ axis."""
NAMES = "ABCDEFHJKLMNPQRSTUVWXYZ"
"""Points are called by letter, in order. G names a cluster, and I and O look like digits."""

Points = Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Arrangement:
    """Points (x, y), the indices of the wanted representatives, λ, and a letter each."""

    points: tuple[tuple[float, float], ...]
    representatives: tuple[int, ...]
    lam: float
    names: str = NAMES

    @cached_property
    def D(self) -> Floats:
        return distances(np.array(self.points))

    @cached_property
    def conditions(self) -> Conditions:
        return check_conditions(self.D, self.representatives, self.lam)

    @cached_property
    def recovery(self) -> Recovery:
        return check_recovery(self.D, self.representatives, self.lam)

    @cached_property
    def openness(self) -> Floats:
        """(n,) how much of a representative ADMM makes each point: the largest z of its row."""
        if self.recovery.fractional:
            *_, last = admm_iterates(self.D, self.lam, tolerance=1e-3, max_iterations=200)
            return np.asarray(last.Z.max(axis=1))
        return np.isin(range(len(self.points)), self.recovery.selection.representatives) * 1.0


@dataclass(frozen=True)
class Scene:
    """`text` says what to see, in Markdown, and `task` what to try.

    `focus` names a point whose budget is drawn. With `about_conditions` off, the pairs that break
    them are drawn only on request.
    """

    title: str
    text: str
    task: str
    arrangement: Arrangement
    focus: str | None = None
    about_conditions: bool = True


def _arranged(*clusters: Points, lam: float) -> Arrangement:
    """The first point of each cluster is its representative."""
    firsts = accumulate((len(cluster) for cluster in clusters[:-1]), initial=0)
    return Arrangement(tuple(p for cluster in clusters for p in cluster), tuple(firsts), lam)


def _shifted(points: Points, dx: float, dy: float = 0) -> Points:
    return [(round(x + dx, 3), round(y + dy, 3)) for x, y in points]


def _ring(x: float, y: float, radius: float, corners: int) -> Points:
    spokes = [cmath.rect(radius, math.tau * (i / corners - 0.25)) for i in range(corners)]
    return _shifted([(spoke.real, spoke.imag) for spoke in spokes], x, y)


_LEFT = [(4.2, 4.6), (3.0, 4.0), (5.3, 3.8), (5.2, 5.5), (3.3, 5.6), (4.1, 3.2)]
_RIGHT = [(11.8, 4.4), (10.5, 4.9), (11.6, 3.1), (13.1, 4.0), (12.4, 5.7)]
_TIGHT_LEFT = [(0, 0), (-0.8, -0.4), (0.7, -0.55), (0.65, 0.6), (-0.6, 0.65), (-0.05, -0.9)]
_TIGHT_RIGHT = [(0, 0), (-0.85, 0.35), (-0.15, -0.85), (0.85, -0.25), (0.4, 0.85)]
_APART = _arranged(_LEFT, _RIGHT, lam=12)

TOUR = {
    "holds": Scene(
        "All three hold",
        "Think of the points as moments of a video, and of the stars as the **representatives** "
        "that should summarize it. A summary costs **λ** for each star, plus the **spoke** from "
        "each point to its nearest star, and a solver called ADMM finds the cheapest. **Theorem "
        "1** says that if three conditions hold, as they do here, it finds your stars.",
        "Drag B to the left until a condition breaks.",
        _APART,
    ),
    "margin": Scene(
        "Why λ/|G|",
        "A star costs λ, and the |G| points of its cluster split the bill: each pays **λ/|G|, the "
        "margin**. Add its own spoke and you have D's **budget**, the dashed circle. "
        "Conditions 2 and 3 ask that every budget reach its whole cluster and no one else: then "
        "no rival star can offer a better deal.",
        "Hover over other points to see their budgets, then move λ.",
        _APART,
        focus="D",
    ),
    "medoid": Scene(
        "1 fails",
        "A cluster's **medoid** is the member whose spokes to the others are shortest in total. "
        "Here that is A, but the star is on B, so the **medoid condition** fails and ADMM picks A "
        "instead. No λ can mend that.",
        "Click A, and move the star there.",
        replace(_arranged(_shifted(_TIGHT_LEFT, 4.6, 4.8), _RIGHT, lam=13), representatives=(1, 6)),
    ),
    "inter": Scene(
        "2 fails",
        "The clusters are so close that a point's budget reaches into the other one, so the "
        "**inter-cluster condition** fails. A second star no longer saves the λ that it costs, "
        "and ADMM makes do with one.",
        "Lower λ until the margins are narrow enough.",
        _arranged(_shifted(_TIGHT_LEFT, 6, 4.6), _shifted(_TIGHT_RIGHT, 10, 4.4), lam=18),
    ),
    "intra": Scene(
        "3 fails",
        "C has strayed outside its cluster's margin, so the **intra-cluster condition** fails. "
        "Its spoke is even longer than λ, the price of a star, so ADMM gives C a star of its own.",
        "Drag C back inside the margin.",
        _arranged(
            [(8.0, 6.4), (7.0, 6.5), (1.0, 1.6), (9.0, 6.3), (8.1, 7.4), (7.9, 5.4)],
            [(13.3, 3.0), (12.3, 3.4), (13.3, 2.0), (14.2, 3.5)],
            lam=8,
        ),
    ),
    "small": Scene(
        "A small cluster",
        "The same λ is split nine ways on the left and three ways on the right, so the small "
        "cluster's margin is three times as wide. Only the small cluster breaks condition 2: "
        "three points must save as much as nine, so **a small cluster has to stand farther off**.",
        "Double-click beside L to add points, and watch its margin shrink.",
        _arranged(
            [(6.0, 4.5), *_ring(6.0, 4.5, 0.9, 8)], [(9.8, 4.5), (9.8, 3.7), (9.9, 5.3)], lam=10.5
        ),
    ),
    "sufficient": Scene(
        "Broken, yet recovered",
        "Condition 3 fails, and ADMM picks your stars all the same. The conditions are "
        "**sufficient, not necessary**: the band in which ADMM succeeds is wider than the band "
        "that the theorem vouches for. On real video this is the usual case.",
        "Move λ along the two bands.",
        replace(_APART, lam=5),
    ),
    "fractional": Scene(
        "A fractional answer",
        "To be fast, ADMM solves a relaxed problem in which a point may be part of a star. On "
        "this pentagon a third of a star at every corner (the arcs) costs less than any real "
        "choice, which leaves a **gap**. Corollary 1 rules that out when the conditions hold.",
        "Drag the corners into two tight groups, and the gap closes.",
        Arrangement(tuple(_ring(8, 4.8, 3.0, 5)), (1, 3), lam=7.5),
        about_conditions=False,
    ),
    "tie": Scene(
        "A tie",
        "In a cluster of two, either point serves the other equally well. Condition 1 allows "
        "that, so your stars are a best choice but not the only one, and ADMM may return "
        "H, J, or half of each.",
        "Add a third point beside H, on the side away from J, to break the tie.",
        _arranged(_LEFT, [(11.8, 4.5), (13.0, 4.9)], lam=9),
    ),
}

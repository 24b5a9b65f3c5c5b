"""The lower envelope of the lines cost(k) + λk, one line for each number of picks."""

import math
from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Stretch:
    """The line of `k` picks is the lowest for λ from `low` to `high`."""

    k: int
    low: float
    high: float


def envelope(costs: Mapping[int, float]) -> list[Stretch]:
    """The stretches that cover all λ ≥ 0, by rising k. A line that only ties has none."""
    sizes: list[int] = []
    highs: list[float] = []
    for k in sorted(costs):
        crossing = math.inf
        while sizes:
            crossing = (costs[sizes[-1]] - costs[k]) / (k - sizes[-1])
            if crossing < highs[-1] * (1 - 1e-9):
                break
            del sizes[-1], highs[-1]
        # Savings as small as rounding errors would give stretches that mean nothing.
        if crossing > 1e-12 * costs[k]:
            sizes.append(k)
            highs.append(crossing)
    return [Stretch(*fields) for fields in zip(sizes, [*highs[1:], 0.0], highs, strict=True)]


def finite(stretch: Stretch, scale: float) -> Stretch:
    """`stretch` with an open end cut off at a factor of two. `scale` serves if both are open."""
    high = stretch.high if stretch.high < math.inf else 2 * stretch.low or scale or 1.0
    return Stretch(stretch.k, stretch.low or high / 2, high)


def lam_nearest(costs: Mapping[int, float], k: int, scale: float) -> float:
    """The middle of the stretch for k. If there is none, the near end of the nearest one."""
    stretch = finite(min(envelope(costs), key=lambda other: abs(other.k - k)), scale)
    position = 0.5 if stretch.k == k else 0.1 if stretch.k < k else 0.9
    return float(stretch.low * (stretch.high / stretch.low) ** position)

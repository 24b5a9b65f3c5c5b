"""The six steps, each as a drawing that moves."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from supfl_core.datasets.demo import props, script
from supfl_core.datasets.demo.canvas import Drawing, box, oval, placed


@dataclass(frozen=True)
class Moment:
    """How far a step has come. Drawings have the bowl at their origin."""

    done: float
    """From 0 to 1."""
    beat: float
    """Counts the cook's repeated movements."""
    away: float
    """In pixels: 0 while the step is under way, and off the picture at its two ends."""
    arm: Drawing
    with_berries: bool

    def sway(self, size: float, lag: float = 0) -> float:
        return float(size * np.sin(2 * np.pi * (self.beat - lag)))


def add_flour(now: Moment) -> Drawing:
    bag = [*props.flour_bag(), *placed(now.arm, -84, 38, 20)]
    falls = (now.beat + np.arange(9) / 9) % 1
    dust = [
        oval(-44 + 44 * fall, -12 + 12 * fall + 9 * np.sin(7 * i), 3 + 5 * fall, props.WHITE)
        for i, fall in enumerate(falls)
    ]
    shaken = placed(bag, -44 - now.away + now.sway(4), -12, 14 + now.sway(3, 0.2))
    return [*(dust if now.away < 8 else []), *shaken]


def crack_eggs(now: Moment) -> Drawing:
    """The hand carries two eggs, one after the other, from the box to the bowl."""
    taken, trip = divmod(min(now.done, 0.999) * 2, 1)
    reach = min(1.0, 1.5 * np.sin(np.pi * trip))
    held = placed(props.egg(), -6, -22) if trip < 0.55 else []
    hand = placed([*held, *now.arm], 120 - 100 * reach + now.away, 34, -22)
    return [*placed(props.egg_box(5 - int(taken)), 142 + now.away, -4, -8), *hand]


def pour_milk(now: Moment) -> Drawing:
    jug = [*props.milk_jug(), *placed(now.arm, 112, 8, -5)]
    stream = [box(-22, 0, 56, 8 + now.sway(1.5), props.WHITE), oval(-48, 0, 11, props.WHITE)]
    pouring = [*(stream if now.away < 8 else []), *jug]
    return placed(pouring, 40 + now.away, -24, -28 + now.sway(2))


def whisk(now: Moment) -> Drawing:
    held = [*props.whisk(), *placed(now.arm, 4, 112, 0)]
    return placed(held, now.sway(15), now.sway(12, 0.25) + now.away, -24 + now.sway(7, 0.1))


def add_berries(now: Moment) -> Drawing:
    handful = [*placed(props.berries(4, 9), 0, -26), *now.arm]
    hand = placed(handful, -62 - now.away + now.sway(36), 26, 24)
    return [*placed(props.punnet(), -136 - now.away, -8, 7), *hand]


def fry(now: Moment) -> Drawing:
    pan = props.pan(min(1.0, 0.4 + 3 * now.done), now.done, now.with_berries)
    held = [*pan, *placed(now.arm, 128, 6, -55)]
    return placed(held, 22 + now.away + now.sway(3), 0, 20 + now.sway(1.5, 0.3))


ACTIONS: dict[str, Callable[[Moment], Drawing]] = {
    script.FLOUR: add_flour,
    script.EGGS: crack_eggs,
    script.MILK: pour_milk,
    script.WHISK: whisk,
    script.BERRIES: add_berries,
    script.FRY: fry,
}

"""One picture of a demo video: the six steps, each as a drawing that moves, on their table."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.datasets.demo import canvas, props
from supfl_core.datasets.demo.canvas import HEIGHT, WIDTH, Drawing, box, mixed, oval, paint, placed
from supfl_core.datasets.demo.script import BERRIES, EGGS, FLOUR, FRY, MILK, WHISK, Script
from supfl_core.video.decode import Picture

_ENTRANCE = 0.3  # Seconds that a thing takes to come into the picture, or to leave it.
_OFF_STAGE = 330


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
    FLOUR: add_flour,
    EGGS: crack_eggs,
    MILK: pour_milk,
    WHISK: whisk,
    BERRIES: add_berries,
    FRY: fry,
}


def draw(script: Script, time: float) -> Picture:
    done: dict[str, float] = defaultdict(float)
    for step in script.steps:
        done[step.name] = float(np.clip((time - step.start) / (step.end - step.start), 0, 1))

    picture = _table(script.table).copy()
    paint(picture, [*_clutter(script, time), *_bowl(script, time, done)], above=4)
    for step in script.steps:
        if (absence := _absence(time, step.start, step.end)) < 1:
            beat = (time - step.start) * 1.3 * script.pace
            arm = props.arm(script.skin, script.sleeve)
            now = Moment(done[step.name], beat, _OFF_STAGE * absence, arm, done[BERRIES] > 0)
            paint(picture, placed(ACTIONS[step.name](now), *script.bowl), above=9)
    return canvas.finished(picture, _light(script, time))


def _ease(share: float) -> float:
    share = min(max(share, 0.0), 1.0)
    return share * share * (3 - 2 * share)


def _absence(time: float, start: float, end: float) -> float:
    """0 well inside the stretch, 1 well outside, and a half at its two ends."""
    return 1 - _ease(min(time - start, end - time) / (2 * _ENTRANCE) + 0.5)


@lru_cache(maxsize=1)
def _table(colour: str) -> Picture:
    picture = canvas.blank()
    seam = mixed(colour, "#6b4a2b", 0.3)
    paint(picture, [box(WIDTH / 2, HEIGHT / 2, WIDTH + 4, HEIGHT + 4, seam, 0)])
    for row, shade in enumerate((0.0, 0.07, 0.02, 0.09, 0.04)):
        plank = box(WIDTH / 2, 54 * row + 27, WIDTH + 4, 51.5, mixed(colour, seam, 2 * shade), 0)
        paint(picture, [plank])
    return picture


def _clutter(script: Script, time: float) -> Drawing:
    drawing = []
    for thing in script.clutter:
        x, y = thing.place
        away = 130 * np.sign(x - WIDTH / 2) * _absence(time, thing.start, thing.end)
        drawing += placed(props.CLUTTER[thing.kind](thing.colour), x + away, y, thing.degrees)
    return drawing


def _bowl(script: Script, time: float, done: dict[str, float]) -> Drawing:
    """The bowl with all that has gone into it. It makes way for the pan."""
    blended = _ease(1.4 * done[WHISK])
    loose = []
    if done[MILK]:
        loose.append(oval(0, 0, 52 * done[MILK] ** 0.4, "#eef3f6"))
    if done[FLOUR]:
        heap = [oval(x, y, 15, props.WHITE) for x, y in props.scatter(9, 23)]
        loose += placed([oval(2, 3, 33, "#dcdcd2"), *heap], 0, 0, 0, done[FLOUR] ** 0.5)
    for cracked, (x, y) in ((0.28, (14, -12)), (0.78, (-12, 12))):
        if done[EGGS] > cracked:
            loose += [oval(x, y, 17, "#f8efcf"), oval(x, y, 10, props.YOLK)]
    batter = [oval(0, 0, 53, mixed("#eef3f6", props.CREAM, blended))] if blended else []
    inside = [*batter, *(placed(loose, 0, 0, 500 * blended, 1 - blended) if blended < 1 else [])]
    inside += props.berries(14, 42)[: 2 * round(14 * done[BERRIES])]

    frying = next(step for step in script.steps if step.name == FRY)
    aside = 150 * (1 - _absence(time, frying.start, np.inf))
    return placed([*props.bowl(), *inside], script.bowl[0] - aside, script.bowl[1])


def _light(script: Script, time: float) -> Floats:
    gains = np.ones(3)
    for moment, coming in script.lights:
        gains += _ease((time - moment) / 0.8) * (coming - gains)
    return gains

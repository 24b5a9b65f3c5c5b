"""One picture of a demo video."""

from collections import defaultdict
from functools import lru_cache

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.datasets.demo import canvas, props
from supfl_core.datasets.demo.actions import ACTIONS, Moment
from supfl_core.datasets.demo.canvas import HEIGHT, WIDTH, Drawing, box, mixed, oval, paint, placed
from supfl_core.datasets.demo.script import BERRIES, EGGS, FLOUR, FRY, MILK, WHISK, Script
from supfl_core.video.decode import Picture

_ENTRANCE = 0.3  # Seconds that a thing takes to come into the picture, or to leave it.
_OFF_STAGE = 330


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

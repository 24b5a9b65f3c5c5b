"""What happens in one demo video, and when. Everything random is drawn here."""

from dataclasses import dataclass

import numpy as np

from supfl_core.base.annotations import Step

FLOUR, EGGS, MILK = "Add flour", "Crack eggs", "Pour milk"
WHISK, BERRIES, FRY = "Whisk", "Add berries", "Fry"
_USUAL_SECONDS = {FLOUR: 2.4, EGGS: 3.6, MILK: 2.2, WHISK: 6.4, BERRIES: 2.2, FRY: 5.2}

_TABLES = ("#dcb98c", "#e3c9a3", "#d3aa7c", "#dfc4a6")
_SKINS = ("#f2c3a0", "#c98e62", "#8d5a3b", "#e5ad84")
_FABRICS = ("#54708c", "#8c5a70", "#5d8570", "#c9a04a", "#70688f", "#c2705c")
# Gains of red, green and blue: daylight, a warm lamp, a cloud, dusk.
_LIGHTS = ((1.05, 1.05, 1.05), (1.06, 0.95, 0.78), (0.87, 0.92, 1.04), (0.90, 0.79, 0.81))
_CORNERS = ((52, 36), (428, 34), (48, 236), (434, 238))


@dataclass(frozen=True)
class Clutter:
    """Something that has no part in the recipe, and lies in a corner from `start` to `end`."""

    kind: int
    colour: str
    place: tuple[int, int]
    degrees: float
    start: float
    end: float


@dataclass(frozen=True)
class Script:
    """`lights` lists the moments at which the light changes, with the gains from then on."""

    steps: tuple[Step, ...]
    duration: float
    lights: tuple[tuple[float, tuple[float, ...]], ...]
    clutter: tuple[Clutter, ...]
    table: str
    skin: str
    sleeve: str
    bowl: tuple[float, float]
    pace: float


def write_script(number: int, seed: int) -> Script:
    """Every fourth video swaps two steps, and every sixth leaves the berries out."""
    rng = np.random.default_rng([seed, number])
    names = list(_USUAL_SECONDS)
    if number % 4 == 3:
        names[1], names[2] = names[2], names[1]
    if number % 6 == 5:
        names.remove(BERRIES)

    steps, time = [], rng.uniform(0.3, 0.8)
    for name in names:
        end = time + _USUAL_SECONDS[name] * rng.uniform(0.7, 1.35)
        steps.append(Step(name, round(time, 2), round(end, 2)))
        time = end + (rng.uniform(0.5, 1.0) if rng.random() < 0.15 else 0)
    duration = float(np.ceil(end + 0.3))

    return Script(
        steps=tuple(steps),
        duration=duration,
        lights=_lights(rng, duration),
        clutter=_clutter(rng, duration),
        table=str(rng.choice(_TABLES)),
        skin=str(rng.choice(_SKINS)),
        sleeve=str(rng.choice(_FABRICS)),
        bowl=(240 + rng.uniform(-8, 8), 132 + rng.uniform(-5, 5)),
        pace=rng.uniform(0.85, 1.15),
    )


def _lights(
    rng: np.random.Generator, duration: float
) -> tuple[tuple[float, tuple[float, ...]], ...]:
    changes, time, light = [], -1.0, 0
    while time < duration:
        changes.append((time, _LIGHTS[light]))
        time += rng.uniform(1.5, 3.5)
        light = (light + int(rng.integers(1, len(_LIGHTS)))) % len(_LIGHTS)
    return tuple(changes)


def _clutter(rng: np.random.Generator, duration: float) -> tuple[Clutter, ...]:
    things = []
    for kind, place in zip(rng.permutation(5).tolist(), _CORNERS, strict=False):
        moment = rng.uniform(0.15, 0.85) * duration
        stays = ((-1.0, duration + 1), (moment, duration + 1), (-1.0, moment))[rng.integers(3)]
        things.append(Clutter(kind, str(rng.choice(_FABRICS)), place, rng.uniform(-25, 25), *stays))
    return tuple(things)

"""The synthetic task that ships with SupFL: a dozen drawn videos of making pancakes.

A `Script` says what happens in a video, and holds all that is random. `draw` makes a picture of it
from flat shapes with soft shadows. Things are seen from above, and whatever pours has its mouth at
the origin.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

import numpy as np

from supfl_core.base.annotations import Step
from supfl_core.base.arrays import Floats
from supfl_core.base.progress import Progress
from supfl_core.base.segments import FeatureSpec
from supfl_core.system.storage import atomic_path, write_atomically
from supfl_core.system.workspace import Workspace
from supfl_core.video.decode import Picture
from supfl_core.video.encode import PictureTrack, writing_mp4
from supfl_core.video.features import Extraction

FLOUR, EGGS, MILK = "Add flour", "Crack eggs", "Pour milk"
WHISK, BERRIES, FRY = "Whisk", "Add berries", "Fry"
_USUAL_SECONDS = {FLOUR: 2.4, EGGS: 3.6, MILK: 2.2, WHISK: 6.4, BERRIES: 2.2, FRY: 5.2}

_TABLES = ("#dcb98c", "#e3c9a3", "#d3aa7c", "#dfc4a6")
_SKINS = ("#f2c3a0", "#c98e62", "#8d5a3b", "#e5ad84")
_FABRICS = ("#54708c", "#8c5a70", "#5d8570", "#c9a04a", "#70688f", "#c2705c")
# Gains of red, green and blue: daylight, a warm lamp, a cloud, dusk.
_LIGHTS = ((1.05, 1.05, 1.05), (1.06, 0.95, 0.78), (0.87, 0.92, 1.04), (0.90, 0.79, 0.81))
_CORNERS = ((52, 36), (428, 34), (48, 236), (434, 238))

WIDTH, HEIGHT = 480, 270
_FINE = 2  # OpenCV's own smoothing leaves curves lumpy, so we draw large and scale down.
_COARSE = 1 / 3  # Shadows are blurred anyway.
_SUBPIXEL_BITS = 4

_CORNER_ANGLES = np.pi / 2 * np.add.outer(np.arange(4), np.linspace(0, 1, 7)).ravel()
_CORNER_ARCS = np.column_stack([np.cos(_CORNER_ANGLES), np.sin(_CORNER_ANGLES)])
_CORNER_SIDES = np.repeat([(1, 1), (-1, 1), (-1, -1), (1, -1)], 7, axis=0)

WHITE, CREAM, STEEL, YOLK, BERRY = "#fdfcf8", "#f6e3a8", "#8d99a6", "#ffb414", "#46379b"

_ENTRANCE = 0.3  # Seconds that a thing takes to come into the picture, or to leave it.
_OFF_STAGE = 330

SPEC = FeatureSpec(fps=4, segment_frames=2, stride_frames=1, backbone="quick")
CREDIT = (
    "Synthetic: these videos of making pancakes were drawn by a program, which also wrote their "
    "steps. They show how SupFL works, and are no evidence of how well."
)
_FPS = 20
# One thread, because x264's output depends on their number.
_H264 = {"crf": "29", "preset": "medium", "tune": "animation", "g": "80", "threads": "1"}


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


@dataclass(frozen=True)
class Shape:
    outline: Floats
    """(points, 2), in pixels."""
    colour: str
    """As "#rrggbb"."""


Drawing: TypeAlias = list[Shape]


def oval(x: float, y: float, radius: float, colour: str, squash: float = 1.0) -> Shape:
    angles = np.linspace(0, 2 * np.pi, 12 + int(radius), endpoint=False)
    ring = np.column_stack([np.cos(angles), squash * np.sin(angles)])
    return Shape((x, y) + radius * ring, colour)


def box(x: float, y: float, width: float, height: float, colour: str, corner: float = 4) -> Shape:
    """A rounded rectangle, centred on (x, y)."""
    corner = min(corner, width / 2, height / 2)
    centres = _CORNER_SIDES * (width / 2 - corner, height / 2 - corner)
    return Shape((x, y) + centres + corner * _CORNER_ARCS, colour)


def polygon(colour: str, *points: tuple[float, float]) -> Shape:
    return Shape(np.array(points, dtype=float), colour)


def placed(
    drawing: Iterable[Shape], x: float, y: float, degrees: float = 0, scale: float = 1
) -> Drawing:
    """Scale, turn clockwise about the origin, and move the origin to (x, y)."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = scale * np.array([[cos, sin], [-sin, cos]])
    return [Shape(shape.outline @ turn + (x, y), shape.colour) for shape in drawing]


def rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))


def mixed(first: str, second: str, share: float) -> str:
    blend = np.add(np.multiply(rgb(first), 1 - share), np.multiply(rgb(second), share))
    return "#" + bytes(blend.round().astype(np.uint8)).hex()


def blank(scale: float = _FINE) -> Picture:
    return np.full((round(HEIGHT * scale), round(WIDTH * scale), 3), 255, np.uint8)


def finished(picture: Picture, light: Floats) -> Picture:
    """Bring a painted `blank` to the video's size, under a light with these gains of RGB."""
    import cv2

    small = cv2.resize(picture, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.transform(small, np.diag(light)))


def paint(picture: Picture, drawing: Drawing, above: float = 0) -> None:
    """Draw on a `blank` in place. What is `above` the table, in pixels, casts a shadow."""
    import cv2

    def fill(image: Picture, outline: Floats, colour: tuple[int, ...]) -> None:
        points = np.round(outline * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.fillPoly(image, [points], colour, cv2.LINE_8, _SUBPIXEL_BITS)

    if above and drawing:
        light = blank(_COARSE)
        for shape in drawing:
            fill(light, (shape.outline + np.array([0.6, 1]) * above) * _COARSE, (200,) * 3)
        light = cv2.resize(cv2.GaussianBlur(light, (0, 0), 0.6 + above / 8), picture.shape[1::-1])
        cv2.multiply(picture, light, picture, 1 / 255)
    for shape in drawing:
        fill(picture, shape.outline * _FINE, rgb(shape.colour))


def scatter(count: int, radius: float) -> list[tuple[float, float]]:
    """Points spread over a disc as a sunflower's seeds are, from the middle outwards."""
    numbers = np.arange(count) + 0.5
    spots = radius * np.sqrt(numbers / count) * np.exp(2.39996j * numbers)
    return [(spot.real, spot.imag) for spot in spots]


def arm(skin: str, sleeve: str) -> Drawing:
    """A hand at the origin, on an arm that comes from below."""
    fingers = [box(x, -10 + abs(x) / 3, 8, 26, skin) for x in (-12, -4, 4, 12)]
    thumb = placed([box(0, 0, 9, 24, skin)], -19, 8, -35)
    cuff = box(0, 44, 36, 12, mixed(sleeve, WHITE, 0.35))
    wrist = box(0, 30, 25, 40, skin)
    return [wrist, *fingers, *thumb, oval(0, 7, 18, skin), box(0, 195, 40, 300, sleeve, 8), cuff]


def bowl() -> Drawing:
    return [oval(0, 0, 66, "#2a8f8f"), oval(0, 0, 60, "#a9dad5"), oval(2, 3, 47, "#c3e6e1")]


def flour_bag() -> Drawing:
    ear = [
        grain
        for x in (-72, -62, -52)
        for side in (-1, 1)
        for grain in placed([oval(0, 0, 7, "#dba12c", 0.45)], x, 5 * side, 40 * side)
    ]
    label = [oval(-60, 0, 26, WHITE), box(-66, 0, 32, 2, "#dba12c"), *ear]
    mouth = polygon("#e9dcc3", (-20, -38), (0, -30), (4, 0), (0, 30), (-20, 38))
    fold = box(-106, 0, 10, 78, "#a72b27")
    return [mouth, box(-62, 0, 94, 78, "#d6403a", 6), fold, *label, oval(-3, 0, 6, WHITE, 4)]


def egg_box(eggs: int) -> Drawing:
    cups = [(x, y) for x in (-36, 0, 36) for y in (-18, 18)]
    hollows = [oval(x, y, 15, "#3f8f3f") for x, y in cups]
    left = [shape for x, y in cups[:eggs] for shape in placed(egg(), x, y, 70, 0.85)]
    return [box(0, 0, 118, 80, "#62b654", 10), *hollows, *left]


def egg() -> Drawing:
    return [oval(0, 0, 17, "#f3d2ae", 0.8), oval(-4, -4, 6, "#fceedc", 0.7)]


def milk_jug() -> Drawing:
    spout = polygon("#2f6fd6", (0, 0), (34, -30), (34, 30))
    lip = polygon(WHITE, (7, 0), (36, -14), (36, 14))
    handle = box(104, 0, 40, 17, "#2459b0", 8)
    return [handle, spout, oval(56, 0, 44, "#2f6fd6"), oval(52, 0, 32, "#b9d3fa"), lip,
            oval(47, 0, 26, WHITE)]  # fmt: skip


def whisk() -> Drawing:
    """Its wires are at the origin, and its handle points down."""
    wires = []
    for width in (23, 15, 6):
        outer, inner = (oval(0, 0, 36 - cut, STEEL, (width - cut) / (36 - cut)) for cut in (0, 2))
        loop = [*outer.outline, outer.outline[0], inner.outline[0], *inner.outline[::-1]]
        wires.append(polygon("#5d6976", *loop))
    handle = [box(0, 42, 9, 20, STEEL), box(0, 88, 18, 82, "#f4731c", 9)]
    return [*placed(wires, 0, 0, 90), *handle]


def berries(count: int, radius: float, size: float = 5.5) -> Drawing:
    return [
        shape
        for x, y in scatter(count, radius)
        for shape in (oval(x, y, size, BERRY), oval(x - 1.5, y - 1.5, size / 3.5, "#9187d8"))
    ]


def punnet() -> Drawing:
    return [box(0, 0, 96, 88, "#b45bb8", 14), box(0, 0, 84, 76, "#7c3a8d", 10), *berries(24, 33, 7)]


def pan(spread: float, browned: float, with_berries: bool) -> Drawing:
    handle = [box(112, 0, 100, 20, "#33363d", 10), oval(150, 0, 4, STEEL)]
    body = [oval(0, 0, 76, "#33363d"), oval(0, 0, 68, "#1f2126")]
    cake = [
        oval(0, 0, 48, mixed(CREAM, "#e8b558", browned)),
        oval(0, 0, 42, mixed(CREAM, "#cf8631", browned)),
        *(berries(8, 33, 4.5) if with_berries else []),
    ]
    return [*handle, *body, *placed(cake, 0, 0, 0, spread)]


def mug(colour: str) -> Drawing:
    return [box(27, 0, 22, 10, colour), oval(0, 0, 23, colour), oval(0, 0, 18, "#5b3a26")]


def towel(colour: str) -> Drawing:
    stripe = mixed(colour, WHITE, 0.7)
    return [box(0, 0, 120, 76, colour), *(box(x, 0, 6, 76, stripe, 0) for x in (-46, -34, 34, 46))]


def book(colour: str) -> Drawing:
    lines = [box(x, y, 34, 2, "#b9b4aa", 0) for x in (-25, 25) for y in range(-22, 26, 9)]
    pages = [box(x, 0, 48, 66, WHITE, 2) for x in (-25, 25)]
    return [box(0, 0, 108, 74, colour), *pages, *lines]


def plant(colour: str) -> Drawing:
    leaves = [
        leaf
        for i in range(9)
        for leaf in placed([oval(22, 0, 19, ("#3f8f4f", "#5aab5f")[i % 2], 0.42)], 0, 0, 80 * i)
    ]
    return [oval(0, 0, 26, colour), oval(0, 0, 21, "#4a3426"), *leaves]


def fruit_plate(colour: str) -> Drawing:
    fruit = [oval(x, y, 14, "#f39a2b") for x, y in ((-13, -8), (14, -6), (0, 15))]
    return [oval(0, 0, 42, colour), oval(0, 0, 36, WHITE), *fruit]


CLUTTER = (mug, towel, book, plant, fruit_plate)


@dataclass(frozen=True)
class Action:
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


def add_flour(now: Action) -> Drawing:
    bag = [*flour_bag(), *placed(now.arm, -84, 38, 20)]
    falls = (now.beat + np.arange(9) / 9) % 1
    dust = [
        oval(-44 + 44 * fall, -12 + 12 * fall + 9 * np.sin(7 * i), 3 + 5 * fall, WHITE)
        for i, fall in enumerate(falls)
    ]
    shaken = placed(bag, -44 - now.away + now.sway(4), -12, 14 + now.sway(3, 0.2))
    return [*(dust if now.away < 8 else []), *shaken]


def crack_eggs(now: Action) -> Drawing:
    """The hand carries two eggs, one after the other, from the box to the bowl."""
    taken, trip = divmod(min(now.done, 0.999) * 2, 1)
    reach = min(1.0, 1.5 * np.sin(np.pi * trip))
    held = placed(egg(), -6, -22) if trip < 0.55 else []
    hand = placed([*held, *now.arm], 120 - 100 * reach + now.away, 34, -22)
    return [*placed(egg_box(5 - int(taken)), 142 + now.away, -4, -8), *hand]


def pour_milk(now: Action) -> Drawing:
    jug = [*milk_jug(), *placed(now.arm, 112, 8, -5)]
    stream = [box(-22, 0, 56, 8 + now.sway(1.5), WHITE), oval(-48, 0, 11, WHITE)]
    pouring = [*(stream if now.away < 8 else []), *jug]
    return placed(pouring, 40 + now.away, -24, -28 + now.sway(2))


def beat_batter(now: Action) -> Drawing:
    held = [*whisk(), *placed(now.arm, 4, 112, 0)]
    return placed(held, now.sway(15), now.sway(12, 0.25) + now.away, -24 + now.sway(7, 0.1))


def add_berries(now: Action) -> Drawing:
    handful = [*placed(berries(4, 9), 0, -26), *now.arm]
    hand = placed(handful, -62 - now.away + now.sway(36), 26, 24)
    return [*placed(punnet(), -136 - now.away, -8, 7), *hand]


def fry(now: Action) -> Drawing:
    frying = pan(min(1.0, 0.4 + 3 * now.done), now.done, now.with_berries)
    held = [*frying, *placed(now.arm, 128, 6, -55)]
    return placed(held, 22 + now.away + now.sway(3), 0, 20 + now.sway(1.5, 0.3))


DRAWINGS: dict[str, Callable[[Action], Drawing]] = {
    FLOUR: add_flour,
    EGGS: crack_eggs,
    MILK: pour_milk,
    WHISK: beat_batter,
    BERRIES: add_berries,
    FRY: fry,
}


def draw(script: Script, time: float) -> Picture:
    done: dict[str, float] = defaultdict(float)
    for step in script.steps:
        done[step.name] = float(np.clip((time - step.start) / (step.end - step.start), 0, 1))

    picture = _table(script.table).copy()
    paint(picture, [*_clutter_at(script, time), *_bowl(script, time, done)], above=4)
    for step in script.steps:
        if (absence := _absence(time, step.start, step.end)) < 1:
            beat = (time - step.start) * 1.3 * script.pace
            cook = arm(script.skin, script.sleeve)
            now = Action(done[step.name], beat, _OFF_STAGE * absence, cook, done[BERRIES] > 0)
            paint(picture, placed(DRAWINGS[step.name](now), *script.bowl), above=9)
    return finished(picture, _light(script, time))


def _ease(share: float) -> float:
    share = min(max(share, 0.0), 1.0)
    return share * share * (3 - 2 * share)


def _absence(time: float, start: float, end: float) -> float:
    """0 well inside the stretch, 1 well outside, and a half at its two ends."""
    return 1 - _ease(min(time - start, end - time) / (2 * _ENTRANCE) + 0.5)


@lru_cache(maxsize=1)
def _table(colour: str) -> Picture:
    picture = blank()
    seam = mixed(colour, "#6b4a2b", 0.3)
    paint(picture, [box(WIDTH / 2, HEIGHT / 2, WIDTH + 4, HEIGHT + 4, seam, 0)])
    for row, shade in enumerate((0.0, 0.07, 0.02, 0.09, 0.04)):
        plank = box(WIDTH / 2, 54 * row + 27, WIDTH + 4, 51.5, mixed(colour, seam, 2 * shade), 0)
        paint(picture, [plank])
    return picture


def _clutter_at(script: Script, time: float) -> Drawing:
    drawing = []
    for thing in script.clutter:
        x, y = thing.place
        away = 130 * np.sign(x - WIDTH / 2) * _absence(time, thing.start, thing.end)
        drawing += placed(CLUTTER[thing.kind](thing.colour), x + away, y, thing.degrees)
    return drawing


def _bowl(script: Script, time: float, done: dict[str, float]) -> Drawing:
    """The bowl with all that has gone into it. It makes way for the pan."""
    blended = _ease(1.4 * done[WHISK])
    loose = []
    if done[MILK]:
        loose.append(oval(0, 0, 52 * done[MILK] ** 0.4, "#eef3f6"))
    if done[FLOUR]:
        heap = [oval(x, y, 15, WHITE) for x, y in scatter(9, 23)]
        loose += placed([oval(2, 3, 33, "#dcdcd2"), *heap], 0, 0, 0, done[FLOUR] ** 0.5)
    for cracked, (x, y) in ((0.28, (14, -12)), (0.78, (-12, 12))):
        if done[EGGS] > cracked:
            loose += [oval(x, y, 17, "#f8efcf"), oval(x, y, 10, YOLK)]
    batter = [oval(0, 0, 53, mixed("#eef3f6", CREAM, blended))] if blended else []
    inside = [*batter, *(placed(loose, 0, 0, 500 * blended, 1 - blended) if blended < 1 else [])]
    inside += berries(14, 42)[: 2 * round(14 * done[BERRIES])]

    frying = next(step for step in script.steps if step.name == FRY)
    aside = 150 * (1 - _absence(time, frying.start, np.inf))
    return placed([*bowl(), *inside], script.bowl[0] - aside, script.bowl[1])


def _light(script: Script, time: float) -> Floats:
    gains = np.ones(3)
    for moment, coming in script.lights:
        gains += _ease((time - moment) / 0.8) * (coming - gains)
    return gains


def build_demo(
    folder: str | Path, seed: int = 0, *, videos: int = 12, progress: Progress | None = None
) -> Path:
    """Draw synthetic videos of making pancakes, and write them as a task folder.

    The folder gets videos/, features/ (the `quick` backbone's, from the decoded pixels), steps.csv
    and task.toml. `load_task("demo")` opens a copy that ships with SupFL.

    Args:
        folder: Where to write. Files of the same names are replaced.
        seed: The same seed gives the same videos.
        videos: How many to draw.
        progress: Called with the videos that are done, their total, and the latest one's name.

    Returns:
        The folder.

    Raises:
        StorageError: The folder cannot be written to.
    """
    folder = Path(folder)
    rows = ["video,start,end,step"]
    for number in range(1, videos + 1):
        name, script = f"pancakes-{number:02d}", write_script(number, seed)
        video = folder / "videos" / f"{name}.mp4"
        _film(script, video)
        with TemporaryDirectory() as scratch:
            frames = Extraction(video, SPEC, Workspace(Path(scratch))).table()
        with atomic_path(folder / "features" / f"{name}.npy") as draft:
            np.save(draft, frames.astype(np.float16))
        rows += [f"{name},{step.start},{step.end},{step.name}" for step in script.steps]
        if progress is not None:
            progress(number, videos, name)
    write_atomically(folder / "steps.csv", "\n".join(rows) + "\n")
    write_atomically(
        folder / "task.toml",
        f"fps = {SPEC.fps:g}\nsegment_frames = {SPEC.segment_frames}\n"
        f'stride_frames = {SPEC.stride_frames}\nbackbone = "{SPEC.backbone}"\n'
        f'credit = "{CREDIT}"\n',
    )
    return folder


def _film(script: Script, path: Path) -> None:
    with writing_mp4(path) as output:
        track = PictureTrack(output, (WIDTH, HEIGHT), _FPS, _H264)
        for time in np.arange(round(script.duration * _FPS)) / _FPS:
            track.show(draw(script, time), until=time + 1 / _FPS)
        track.close()

"""The things on the table, seen from above. Whatever pours has its mouth at the origin."""

import numpy as np

from supfl_core.datasets.demo.canvas import Drawing, box, mixed, oval, placed, polygon

WHITE, CREAM, STEEL, YOLK, BERRY = "#fdfcf8", "#f6e3a8", "#8d99a6", "#ffb414", "#46379b"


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

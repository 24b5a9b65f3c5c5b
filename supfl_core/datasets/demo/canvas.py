"""Flat shapes with soft shadows, drawn with OpenCV."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.video.decode import Picture

WIDTH, HEIGHT = 480, 270
_FINE = 2  # OpenCV's own smoothing leaves curves lumpy, so we draw large and scale down.
_COARSE = 1 / 3  # Shadows are blurred anyway.
_SUBPIXEL_BITS = 4

_CORNER_ANGLES = np.pi / 2 * np.add.outer(np.arange(4), np.linspace(0, 1, 7)).ravel()
_CORNER_ARCS = np.column_stack([np.cos(_CORNER_ANGLES), np.sin(_CORNER_ANGLES)])
_CORNER_SIDES = np.repeat([(1, 1), (-1, 1), (-1, -1), (1, -1)], 7, axis=0)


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

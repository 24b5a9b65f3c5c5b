"""The description of motion, on a textured box that crosses a textured wall at a known speed."""

import av
import cv2
import numpy as np
import pytest

from supfl_core.base.segments import FeatureSpec
from supfl_core.video import motion, segment_features
from supfl_core.video.features import Extraction

SPEC = FeatureSpec(5, 1, 1)
RIGHT, DOWN, LEFT, UP = range(4)


def texture(seed, side=700):
    noise = np.random.default_rng(seed).uniform(0, 255, (side // 8, side // 8))
    return cv2.resize(noise.astype(np.uint8), (side, side), interpolation=cv2.INTER_CUBIC)


def scene(time, camera=(0, 0), wall=0, box=(80, 80)):
    """320 × 240. The box moves 60 pixels a second to the right, through the middle row of cells."""
    world = texture(wall)
    left, top = round(130 + 60 * time), 220 - box[1] // 2
    world[top : top + box[1], left : left + box[0]] = texture(wall + 1)[: box[1], : box[0]]
    x, y = (100 + round(shift) for shift in camera)
    return world[y : y + 240, x : x + 320].copy()


def filmed(path, picture=scene, fps=30, size=(320, 240)):
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", fps, {"preset": "ultrafast", "crf": "12"})
        stream.width, stream.height = size
        for number in range(2 * fps):
            resized = cv2.resize(picture(number / fps), size, interpolation=cv2.INTER_AREA)
            output.mux(stream.encode(av.VideoFrame.from_ndarray(resized, "gray")))
        output.mux(stream.encode())
    return path


def speeds(path):
    """(3, 4) the mean speed in each row of cells and each direction, in pixels of the scene."""
    rows = segment_features(path, SPEC, motion=True).reshape(-1, 3, 4, 4) ** 2
    return rows.mean(axis=(0, 2)) * np.sqrt(320 * 240)


def shaking(time):
    return scene(time, np.random.default_rng(round(time * 30)).uniform(-5, 5, 2))


@pytest.mark.parametrize(
    "filming",
    [
        {},
        {"fps": 5},
        {"fps": 60},
        {"size": (640, 480)},
        {"picture": shaking},
        {"picture": lambda time: scene(time, (40 * time, 0))},
        {"picture": lambda time: scene(time, wall=2 * (time > 0.55))},
    ],
    ids=["plain", "5 fps", "60 fps", "large", "shake", "pan", "cut"],
)
def test_the_boxs_speed_is_found_however_it_is_filmed(tmp_path, filming):
    found = speeds(filmed(tmp_path / "a.mp4", **filming))
    assert found[1, RIGHT] == pytest.approx(60 / 4, rel=0.2)  # It fills a quarter of its row.
    found[1, RIGHT] = 0
    assert found.max() < 2.5


def test_a_cut_is_a_gap(tmp_path):
    path = filmed(tmp_path / "a.mp4", lambda time: scene(time, wall=2 * (time > 0.55)))
    table = Extraction(path, SPEC, motion=True).table()
    assert np.flatnonzero(np.isnan(table[:, 0])).tolist() == [2]


def test_a_thing_that_fills_most_of_the_view_is_not_taken_for_the_camera(tmp_path):
    found = speeds(filmed(tmp_path / "a.mp4", lambda time: scene(time - 2, box=(450, 140))))
    assert found[1, RIGHT] == pytest.approx(60, rel=0.2) and found[:, LEFT].max() < 2.5


@pytest.mark.parametrize("size", [(2, 2), (1200, 16), (16, 1200), (240, 426)])
def test_any_shape_of_picture_gives_48_numbers(tmp_path, size):
    rows = segment_features(filmed(tmp_path / "a.mp4", fps=2, size=size), SPEC, motion=True)
    assert rows.shape == (10, 48) and np.isfinite(rows).all()


def test_the_numbers_do_not_depend_on_the_threads():
    pair, usual = [cv2.resize(shaking(time), (168, 126)) for time in (0, 0.1)], cv2.getNumThreads()
    try:
        one, four = ([cv2.setNumThreads(n), motion.describe(*pair, 0.1)][1] for n in (1, 4))
    finally:
        cv2.setNumThreads(usual)
    assert np.array_equal(one, four)

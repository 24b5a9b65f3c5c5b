"""How things move in a picture: 48 numbers of optical flow, which need no weights.

The picture has 4 × 3 cells, and each gives the mean speed to the right, down, left and up. Speeds
count picture sizes a second, so they do not depend on a file's resolution or frame rate. The
camera's own movement is taken out.
"""

import math

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.arrays import Floats
from supfl_core.video.decode import Picture
from supfl_core.video.files import VideoInfo

_CELLS = (4, 3)
_SIDE = 145  # Pixels, of a square as large as the pictures that are compared: 168 × 126 at 4:3.
_SHORTEST_SIDE = 32  # The flow needs some patches each way.
_USUAL_GAP, _LONGEST_GAP = 0.1, 1 / 6  # Seconds. In more, hands move too far to be followed.
_SPACING = 8  # Pixels between the points that the camera's movement is fitted to.
_NOISE = 3.0  # Grey levels by which a still part of the picture may change.
_LEAST_LIKENESS = 0.6  # The likeness of two pictures of one shot is nearly always above 0.8.


def picture_size(info: VideoInfo) -> tuple[int, int]:
    """The (width, height) at which to decode. It keeps the shape, so that a roll stays a roll."""
    width = np.clip(_SIDE * math.sqrt(info.width / info.height), _SHORTEST_SIDE, 4 * _SIDE)
    return round(width), round(_SIDE**2 / width)


def gap(info: VideoInfo, fps: float) -> float:
    """The seconds between the two pictures of a sample: a whole number of the file's frames.

    Where samples are close, the second is the next sample's first, and need not be decoded apart.
    """
    seconds = 1 / fps if 1 / fps <= _LONGEST_GAP else _USUAL_GAP
    return max(1, round(seconds * info.fps)) / info.fps


def describe(before: Picture, after: Picture, seconds: float) -> Floats:
    """(48,) the motion between two grey pictures. Across a cut it is unknown, and so NaN.

    Square roots keep a small movement from vanishing beside large ones.
    """
    import cv2

    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    finder.setFinestScale(1)
    flow = np.asarray(finder.calc(before, after, None))
    places = np.dstack([*np.indices(before.shape, np.float32)[::-1]])
    if _is_cut(before, _taken_from(after, places + flow)):
        return np.full(4 * math.prod(_CELLS), np.nan, np.float32)
    if (camera := _camera_movement(before, flow)) is not None:
        carried = np.asarray(cv2.transform(places, camera), np.float32)
        flow, after = flow - (carried - places), _taken_from(after, carried)
    # The flow spreads into plain surfaces, where it is a guess. It counts where something changed.
    change = cv2.blur(cv2.absdiff(before, after).astype(np.float32), (5, 5)) ** 2
    speeds = flow * (change / (change + _NOISE**2) / (_SIDE * seconds))[..., None]
    directions = np.maximum(np.dstack([speeds, -speeds]), 0)
    return np.sqrt(cv2.resize(directions, _CELLS, interpolation=cv2.INTER_AREA)).ravel()


def _taken_from(picture: Picture, places: Floats) -> Picture:
    """The picture's values at the (height, width, 2) `places`, as a picture of their own."""
    import cv2

    taken = cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(taken)


def _is_cut(before: Picture, followed: Picture) -> bool:
    """Whether a picture's detail differs from the next one's, even with the flow undone."""
    import cv2

    a, b = (cv2.Laplacian(cv2.pyrDown(one), cv2.CV_32F) for one in (before, followed))
    return bool((a * b).sum() < _LEAST_LIKENESS * ((a * a).sum() + (b * b).sum()) / 2)


def _camera_movement(before: Picture, flow: Floats) -> NDArray[np.float64] | None:
    """(2, 3) the shift, roll and zoom of the whole picture, or None if the camera stands still.

    It stands still if the calmest quarter of the picture is about as calm without the fit as with
    it. So an arm that fills most of the view is not taken for the camera.
    """
    import cv2

    height, width = before.shape
    corners = cv2.cornerMinEigenVal(before, 5)
    coarse = (width // _SPACING, height // _SPACING)
    detail = cv2.resize(corners, coarse, interpolation=cv2.INTER_AREA)
    if not (detail > 0).any():
        return None
    # Plain surfaces and the bars around a picture show no movement, whatever the camera does.
    cells = np.argwhere(detail >= np.median(detail[detail > 0]) / 4)[:, ::-1]
    points = ((cells + 0.5) * (width, height) / coarse).astype(np.float32)
    moves = flow[points[:, 1].astype(int), points[:, 0].astype(int)]
    fit, _ = cv2.estimateAffinePartial2D(points, points + moves, method=cv2.LMEDS)
    if fit is None:
        return None
    left_over = points + moves - (points @ fit[:, :2].T + fit[:, 2])
    with_fit, without = np.quantile(np.linalg.norm([left_over, moves], axis=2), 0.25, axis=1)
    return np.asarray(fit) if with_fit < without / 2 else None

"""The explorer in a notebook, on a video or on an array of points."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import traitlets
from numpy.typing import ArrayLike

from supfl_core.base.annotations import steps_from_labels
from supfl_core.base.arrays import Floats, as_features, as_whole
from supfl_core.base.errors import InputError
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.text import counted
from supfl_core.base.video import FeatureSource, Video
from supfl_core.marking.colours import step_names
from supfl_core.methods.protocol import Method
from supfl_core.methods.registry import make_method
from supfl_core.plots.maps import project
from supfl_core.project.explore import Choices, Exploration, Lead, Space
from supfl_core.system.workspace import Workspace
from supfl_core.views import View
from supfl_core.views.explorer import ExplorerService
from supfl_core.views.explorer.code import from_variables
from supfl_core.views.notebook import stills
from supfl_core.views.notebook.widget import Choice, ViewWidget

_PICTURE_HEIGHT = 90


def explore(
    video: Video | ArrayLike,
    method: Method[Any] | None = None,
    *,
    k: int | None = None,
    lam: float | None = None,
    segment: int | None = None,
    pinned: Iterable[int] = (),
    forbidden: Iterable[int] = (),
    min_length: float = 0,
    lead: Lead | None = None,
    space: Space = "learned",
    steps: Sequence[str] | None = None,
    labels: Iterable[object] | None = None,
    pictures: Sequence[Any] | None = None,
) -> Explorer:
    """Show the app's explorer in a notebook: λ, the timeline, the map, the margins, the player.

    It shows one answer at a time. With neither `k` nor `lam`, that is ADMM's on the method's
    embedding, at the λ that gives as many picks as the method finds steps.

    Args:
        video: A video, or (n, d) points. Points get no timeline, and a segment is then a row.
        method: A method that is ready to summarize. By default "chapters" for a video and "ufl"
            for points, which need no training.
        k: The number of picks to start with.
        lam: The λ to start with.
        segment: The segment to start at.
        pinned: Segments that must be picks.
        forbidden: Segments that must not be.
        min_length: The least length of a step in seconds, until λ or k is changed. ADMM's
            clusters have no length, so this shows the method's own steps.
        lead: Whose answer to show: "admm", the default, or "intervals" for the method's own steps.
        space: What ADMM works on: "learned" for the embedding, "raw" for the features, or the
            number of an epoch among the `epoch_maps` of one of the paper's methods.
        steps: Names in the order that gives them their colours, such as `task.steps`.
        labels: For points, a label for each row, to colour and to score by.
        pictures: For points, a picture for each row: (height, width) or (height, width, 3).

    Returns:
        The widget. It shows when it is a cell's last value.

    Raises:
        InputError: An argument is out of range, or does not fit the video or the points.
        ModelError: The method is untrained, or was trained on other features.

    Examples:
        >>> import supfl_core as sf
        >>> view = sf.explore([[0], [1], [2], [10], [11], [12]], k=2)
        >>> view.summary.representatives.tolist()
        [1, 4]
        >>> view.lam = 100
        >>> view.k
        1
    """
    given = {"video": video, "method": method, "labels": labels, "pictures": pictures}
    in_time = isinstance(video, Video)
    if in_time and not (labels is None and pictures is None):
        raise InputError("labels and pictures are for an array of points. A video has its own.")
    if k is not None and lam is not None:
        raise InputError("Give k or lam, not both.")
    shown = video if isinstance(video, Video) else _video_of(video, labels)
    picture = None if pictures is None else _picture_of(pictures, shown.n_segments)
    method = make_method("chapters" if in_time else "ufl") if method is None else method
    exploration = Exploration(shown, method, in_time=in_time)
    service = ExplorerService(exploration, step_names(shown, steps), Workspace.default(), picture)
    service.origin = partial(from_variables, given, sys._getframe(1).f_globals)
    constraints: dict[str, Any] = {"pinned": pinned, "forbidden": forbidden}
    service.choose(Choices(lead or "admm", k, lam, min_length, space=space, **constraints))
    view = Explorer(service)
    view.segment = segment
    return view


class Explorer(ViewWidget):
    """The widget that `explore` returns. All its traits can be observed, and most can be set.

    Setting one solves at once and redraws the widget. If it is refused, nothing changes.

    Args:
        service: Holds the video, the method and the choices.

    Attributes:
        lam: λ, or None where no λ gives the picks. Setting None gives the method's own summary.
        k: The number of picks.
        lead: "admm", or "intervals" for the method's own steps. Setting it starts afresh there.
        segment: The segment that the timeline, the map and the paused player are at, or None.
        pinned: The segments that must be picks, as a tuple.
        forbidden: The segments that must not be.
        summary: The `Summary` on screen. It follows the others, and cannot be set.
        video: The video.
        method: The method.
    """

    lam = Choice()
    k = Choice()
    lead = Choice()
    segment = Choice()
    pinned = Choice()
    forbidden = Choice()
    summary = traitlets.Any(read_only=True)

    _service: ExplorerService

    def __init__(self, service: ExplorerService) -> None:
        self._service = service
        self.video, self.method = service.exploration.video, service.exploration.method
        super().__init__(self.video.path)

    def _choose(self, name: str, value: Any) -> None:
        service, choices = self._service, self._service.current().choices
        if name == "segment":
            last = self.video.n_segments - 1
            service.segment = None if value is None else as_whole(value, name, 0, last)
        elif name == "lead":
            service.choose(Choices(value))
        elif name in ("k", "lam"):
            own = value is None and not choices.constrained
            service.choose(
                Choices("intervals") if own else replace(choices.without_goal, **{name: value})
            )
        else:
            service.choose(replace(choices, **{name: value}))

    def _view(self) -> View:
        return self._service.view("kernel" if self.video.path else None, link=None)

    def _state(self) -> dict[str, Any]:
        service, answer = self._service, self._service.current()
        chosen = {name: getattr(answer.choices, name) for name in ("lead", "pinned", "forbidden")}
        shown = {"lam": answer.lam, "k": answer.summary.k, "summary": answer.summary}
        return chosen | shown | {"segment": service.segment}

    def _address(self, parameters: dict[str, Any]) -> None:
        self._service.segment = parameters.get("segment", self._service.segment)

    def _still(self) -> str:
        at = "" if self.lam is None else f", λ = {self.lam:.3g}"
        by = "ADMM" if self.lead == "admm" else self.method.name
        title = f"{self.video.name}: {counted(self.k, 'pick')} by {by}{at}"
        if self._service.exploration.in_time:
            return stills.of_summary(title, self.video, self.summary, self._service.steps)
        return stills.of_points(title, self._plane, self.summary.assignment)

    @cached_property
    def _plane(self) -> Floats:
        points = project(self._service.exploration.embedding("learned"))
        return points * (1, -1)  # In SVG, y points down.

    def __repr__(self) -> str:
        return f"<Explorer of {self.video.name!r}, k={self.k}>"


def _video_of(points: ArrayLike, labels: Iterable[object] | None) -> Video:
    """Row i is segment i, and lasts from second i to the next. Their order means nothing."""
    table = as_features(points, "The points")
    steps = None
    if labels is not None:
        listed = list(labels)
        if len(listed) != len(table):
            raise InputError(f"There are {len(table)} points and {len(listed)} labels.")
        steps = steps_from_labels(listed, 1, background=())
    times = np.arange(len(table))[:, None] + np.array([0.0, 1.0])
    spec = FeatureSpec(fps=1, segment_frames=1, stride_frames=1)
    return Video("points", times, FeatureSource(table), spec, steps)


def _picture_of(pictures: Sequence[Any], n: int) -> Callable[[int], bytes]:
    """What gives the JPEG of each of n rows."""
    if len(pictures) != n:
        raise InputError(f"There are {n} points and {len(pictures)} pictures.")
    _jpeg(pictures[0])
    return lambda row: _jpeg(pictures[row])


def _jpeg(picture: ArrayLike) -> bytes:
    """A grey, RGB or RGBA picture, made small. Unless its values are bytes, they are stretched."""
    import cv2

    pixels = np.asarray(picture)
    channels = pixels.shape[2:] in ((), (1,), (3,), (4,))
    if pixels.ndim < 2 or not channels or not pixels.size or pixels.dtype.kind not in "biuf":
        raise InputError(
            "A picture is an array of numbers, (height, width) or (height, width, 3), "
            f"not one of {pixels.dtype} with the shape {pixels.shape}."
        )
    pixels = np.atleast_3d(pixels)[..., :3]
    if pixels.dtype != np.uint8:
        values = np.nan_to_num(pixels.astype(np.float32))
        pixels = (255 * (values - values.min()) / (np.ptp(values) or 1)).astype(np.uint8)
    height, width = pixels.shape[:2]
    size = max(round(width * _PICTURE_HEIGHT / height), 1), _PICTURE_HEIGHT
    way = cv2.INTER_AREA if height > _PICTURE_HEIGHT else cv2.INTER_NEAREST
    small = cv2.resize(np.ascontiguousarray(pixels[..., ::-1]), size, interpolation=way)
    return bytes(cv2.imencode(".jpg", small)[1])

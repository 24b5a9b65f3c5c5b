"""Features that are read, or extracted, when they are first needed."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.arrays import Floats, Ints, as_features
from supfl_core.base.content import Content, file_key
from supfl_core.base.segments import FeatureSpec, pool
from supfl_core.base.task import Task
from supfl_core.base.video import FeatureSource
from supfl_core.system.workspace import Workspace
from supfl_core.video import frame_count, probe, segment_features

_CHECKED_BYTES = 2**27


class StoredFeatures(FeatureSource):
    """Frame features in the file at `path`, averaged over `windows`.

    `read` gives the array with a row per frame, which has `size` columns and takes `nbytes`.
    """

    def __init__(
        self,
        path: Path,
        read: Callable[[], NDArray[Any]],
        windows: Ints,
        size: int,
        nbytes: int,
        content: Callable[[], Content] | None = None,
    ) -> None:
        super().__init__(partial(_pooled, path, read, windows), content)
        self.size, self.nbytes = size, nbytes


class ExtractedFeatures(FeatureSource):
    """Features from a video file. `windows`, if given, merges runs of segments into one."""

    def __init__(
        self, path: Path, spec: FeatureSpec, workspace: Workspace, windows: Ints | None = None
    ) -> None:
        super().__init__(self._extract, partial(_video_content, path))
        self.path, self.spec, self.workspace, self._windows = path, spec, workspace, windows

    def _extract(self) -> Floats:
        features = segment_features(self.path, self.spec, self.workspace)
        return features if self._windows is None else pool(features, self._windows)

    def in_precision(self, precision: str) -> FeatureSource:
        other = copy(self)
        other.spec, other._features = replace(self.spec, precision=precision), other._extract
        return other


class CameraFeatures(ExtractedFeatures):
    """A camera among other signals: for each of `centres` on its own clock, the nearest segment."""

    def __init__(
        self, path: Path, spec: FeatureSpec, workspace: Workspace, centres: Floats
    ) -> None:
        super().__init__(path, spec, workspace)
        self._centres = centres

    def _extract(self) -> Floats:
        features, spec = super()._extract(), self.spec
        own = spec.windows(frame_count(probe(self.path).duration, spec)).mean(axis=1) / spec.fps
        return features[np.searchsorted((own[:-1] + own[1:]) / 2, self._centres)]


def check_features(task: Task) -> int | None:
    """Read a task's arrays now, so that a fault in them shows before any long work.

    Arrays that together take more than 128 MiB are left unread.

    Args:
        task: As `load_task` gives it.

    Returns:
        The number of features per segment, or None if the features come from video files.

    Raises:
        InputError: An array is damaged, or holds a value that is not finite.
    """
    if task.spec.signals:  # Opening the task has read them.
        used = [task.videos[0].raw_signals[name] for name in task.spec.signals]
        return None if task.spec.backbone else sum(len(signal.channels) for signal in used)
    stored = [video.source for video in task.videos if isinstance(video.source, StoredFeatures)]
    if sum(source.nbytes for source in stored) <= _CHECKED_BYTES:
        for source in stored:
            source.get()
    return stored[0].size if stored else None


def _video_content(path: Path) -> Content:
    return {"video": file_key(path)}


def _pooled(path: Path, read: Callable[[], NDArray[Any]], windows: Ints) -> Floats:
    frames = as_features(read(), f"The features in {path}")
    return pool(np.ascontiguousarray(frames), windows)

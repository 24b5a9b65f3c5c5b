"""Features that are read, or extracted, when they are first needed."""

from functools import partial
from pathlib import Path

import numpy as np

from supfl_core.base.arrays import Floats, Ints, as_features
from supfl_core.base.segments import FeatureSpec, pool
from supfl_core.base.task import Task
from supfl_core.base.video import FeatureSource
from supfl_core.base.workspace import Workspace
from supfl_core.datasets.arrays.stored import StoredArray
from supfl_core.video import segment_features

_CHECKED_BYTES = 2**27


class StoredFeatures(FeatureSource):
    """Frame features in a file, averaged over `windows`."""

    def __init__(self, array: StoredArray, frame_axis: int, windows: Ints) -> None:
        super().__init__(partial(_pooled, array, frame_axis, windows))
        self.nbytes, self.size = array.nbytes, array.table_shape[1 - frame_axis]


class ExtractedFeatures(FeatureSource):
    """Features from a video file. `windows`, if given, merges runs of segments into one."""

    def __init__(
        self, path: Path, spec: FeatureSpec, workspace: Workspace, windows: Ints | None = None
    ) -> None:
        super().__init__(self._extract)
        self.path, self.spec, self.workspace, self._windows = path, spec, workspace, windows

    def _extract(self) -> Floats:
        features = segment_features(self.path, self.spec, self.workspace)
        return features if self._windows is None else pool(features, self._windows)


def check_features(task: Task) -> int | None:
    """Read a task's arrays, if together they are small, so that a fault in them shows now.

    Returns the feature size, or None if the features come from video files.
    """
    stored = [video.source for video in task.videos if isinstance(video.source, StoredFeatures)]
    if sum(source.nbytes for source in stored) <= _CHECKED_BYTES:
        for source in stored:
            source.get()
    return stored[0].size if stored else None


def _pooled(array: StoredArray, frame_axis: int, windows: Ints) -> Floats:
    values = array.read()
    frames = as_features(values.T if frame_axis else values, f"The features in {array.path}")
    return pool(np.ascontiguousarray(frames), windows)

"""Embeddings that were computed elsewhere, used in place of a model."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Floats, as_features
from supfl_core.base.errors import ModelError
from supfl_core.base.notes import listed
from supfl_core.base.segments import pool
from supfl_core.base.video import Video
from supfl_core.methods.facility import FacilityMethod
from supfl_core.methods.model_file import State
from supfl_core.methods.protocol import Method, NoSettings


class Embeddings(FacilityMethod[NoSettings]):
    """Selects by ADMM on one given array per video, with a row per segment or per frame."""

    name = "embeddings"
    _arrays: Mapping[str, Floats] = {}

    def state(self) -> State:
        return State(self._arrays)

    def restore(self, state: State) -> None:
        self._arrays = dict(state.arrays)

    def _embed(self, video: Video) -> Floats:
        if video.name not in self._arrays:
            known = listed(self._arrays)
            raise ModelError(
                f"The embeddings have no array for video {video.name!r}, only for {known}."
            )
        array = self._arrays[video.name]
        n_frames = round(video.duration * video.spec.fps)
        lengths = (video.n_segments, n_frames)
        # Where only the columns differ between videos, they are time, whatever the rows may fit.
        rows, columns = map(set, zip(*(each.shape for each in self._arrays.values()), strict=True))
        by_column = len(array) not in lengths or len(rows) == 1 < len(columns)
        if by_column and array.shape[1] in lengths:
            array = np.ascontiguousarray(array.T)
        if len(array) == video.n_segments:
            return array
        if len(array) == n_frames:
            return pool(array, (video.times * video.spec.fps).round().astype(int))
        raise ModelError(
            f"The embeddings of video {video.name!r} have shape {array.shape}, but it has "
            f"{video.n_segments} segments and {n_frames} frames. Give one row for each."
        )


def load_embeddings(source: str | Path | Mapping[str, ArrayLike]) -> Method[Any]:
    """Use embeddings that were computed elsewhere in place of a model.

    Args:
        source: A mapping from video names to arrays, an .npz or .h5 file that holds one, or a
            folder with an array file per video. An array is (segments, e) or (frames, e), or
            either the other way round.

    Returns:
        A method that selects by ADMM on those arrays.

    Raises:
        InputError: If a file cannot be read, or an array is not a table of finite numbers.

    Examples:
        >>> import supfl_core as sf
        >>> video = sf.Task.from_arrays({"a": [[0], [0], [0]]}, fps=1).videos[0]
        >>> load_embeddings({"a": [[1], [2], [3]]}).summarize(video, k=1).representatives.tolist()
        [1]
    """
    from supfl_core.datasets import read_embeddings

    given = source if isinstance(source, Mapping) else read_embeddings(source)
    arrays = {name: as_features(given[name], f"The embeddings of video {name!r}") for name in given}
    method = Embeddings()
    method.restore(State(arrays))
    return method

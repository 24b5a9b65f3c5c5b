"""A number of chapters for a video about which nothing else is known."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from supfl_core.selection.checks import as_instance, as_number
from supfl_core.selection.intervals import Cuts
from supfl_core.selection.search import spread

# Fitted on the training videos of the real tasks: `python -m benchmarks.selection_count`.
SEGMENTS_SAVED = 3.7
# A longer video is thinned to this many segments, so that hours do not give hundreds of chapters.
_MAX_SAMPLES = 400


def suggest_k(D: ArrayLike, *, segments_saved: float = SEGMENTS_SAVED) -> int:
    """Suggest a number of chapters from the distances alone, whatever their scale.

    Args:
        D: (n, n) finite, non-negative costs between segments in order of time.
        segments_saved: Each chapter must save as much as this many average segments cost when one
            pick represents the whole video. A higher value gives fewer chapters.

    Returns:
        A number from 1 up. It is a rule of thumb, fitted on a few tasks.

    Raises:
        InputError: D is no such matrix, or `segments_saved` no finite number from 0 up.
    """
    matrix = as_instance(D).D
    kept = spread(np.arange(len(matrix)), _MAX_SAMPLES)
    sample = as_instance(matrix[np.ix_(kept, kept)])
    average = sample.D.mean(axis=1, dtype=np.float64).min()
    lam = as_number(segments_saved, "segments_saved") * average
    return len(Cuts(sample.with_lam(lam)).solution().picks)

"""A number of chapters for a video about which nothing else is known."""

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
    """A number of chapters for D (n, n), whatever its scale.

    Each chapter must save as much as `segments_saved` average segments cost when one pick
    represents the whole video.
    """
    matrix = as_instance(D).D
    kept = spread(np.arange(len(matrix)), _MAX_SAMPLES)
    sample = as_instance(matrix[np.ix_(kept, kept)])
    average = sample.D.mean(axis=1, dtype=np.float64).min()
    lam = as_number(segments_saved, "segments_saved") * average
    return len(Cuts(sample.with_lam(lam)).solution().picks)

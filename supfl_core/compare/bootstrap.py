"""How sure a difference between two methods is, given the videos that it was measured on."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri, stdtrit

from supfl_core.base.arrays import Floats

LEVEL = 0.95
FEWEST_VIDEOS = 4
_RESAMPLES = 5_000


def paired_interval(differences: Sequence[Floats]) -> tuple[float, float] | None:
    """A 95% interval for the mean over tasks of the mean difference over videos.

    `differences` has one array per task, of one method's score less the other's on each video.
    Videos are resampled within their task. None where there are too few to resample.

    The plain percentile interval is too narrow for ten videos. So it is widened by as much as
    turns a normal interval into Student's, with Welch's degrees of freedom.
    """
    sizes = np.array([len(values) for values in differences])
    if sizes.min() < 2 or sizes.sum() < FEWEST_VIDEOS:
        return None
    centre = float(np.mean([values.mean() for values in differences]))
    variances = np.array([values.var(ddof=1) for values in differences]) / sizes
    if not variances.any():
        return centre, centre
    rng = np.random.default_rng(0)
    errors = [
        rng.choice(values - values.mean(), (_RESAMPLES, n)).mean(axis=1) * math.sqrt(n / (n - 1))
        for values, n in zip(differences, sizes, strict=True)
    ]
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    tail = (1 - LEVEL) / 2
    low, high = np.quantile(np.mean(errors, axis=0), [tail, 1 - tail])
    widening = stdtrit(freedom, tail) / ndtri(tail)
    return float(centre + widening * low), float(centre + widening * high)

"""The methods that need no training: `even`, `uniform`, `double-greedy`, `ufl` and `chapters`."""

import zlib

import numpy as np

from supfl_core.base.summary import Summary
from supfl_core.base.video import Video
from supfl_core.methods.baselines.common import evenly, usual_k
from supfl_core.methods.facility import FacilityMethod
from supfl_core.methods.protocol import Method, NoSettings
from supfl_core.selection import distances
from supfl_core.selection.checks import as_instance
from supfl_core.selection.search import admissible, double_greedy

_BISECTIONS = 14


class Even(Method[NoSettings]):
    """Picks k evenly spaced segments, each covering the time nearest to it."""

    name = "even"

    def _summarize(self, video: Video, k: int | None, lam: float | None) -> Summary:
        n, k = video.n_segments, k or usual_k(self, video)
        picks = evenly(n, k)
        assignment = picks[np.searchsorted((picks[:-1] + picks[1:]) / 2, np.arange(n))]
        return self.summary_of(video, picks, assignment)


class Uniform(Method[NoSettings]):
    """Draws k segments at random. The draw depends only on the seed and the video's name."""

    name = "uniform"

    def _summarize(self, video: Video, k: int | None, lam: float | None) -> Summary:
        rng = _random_for(video, self.seed)
        picks = rng.choice(video.n_segments, k or usual_k(self, video), replace=False)
        return self.summary_of(video, picks)


class DoubleGreedy(Method[NoSettings]):
    """Eq. (1) on raw features by the double greedy that the paper cites, with λ bisected to k.

    It meets the segments in a shuffled order, which depends on the seed and the video's name.
    """

    name = "double-greedy"

    def _summarize(self, video: Video, k: int | None, lam: float | None) -> Summary:
        order = _random_for(video, self.seed).permutation(video.n_segments)
        instance, k = as_instance(distances(video.features[order])), k or usual_k(self, video)
        most = instance.n * instance.ceiling or 1.0
        low, high, tried = 1e-7 * most, most, []
        for _ in range(_BISECTIONS):
            price = (low * high) ** 0.5
            tried.append(double_greedy(instance.with_lam(price)))
            if len(tried[-1]) == k:
                break
            low, high = (price, high) if len(tried[-1]) > k else (low, price)
        # The count may jump past k. The nearest is then grown or cut greedily, with no swaps.
        nearest = min(tried, key=lambda picks: abs(len(picks) - k))
        return self.summary_of(video, order[admissible(instance.with_k(k), nearest)])


class Ufl(FacilityMethod[NoSettings]):
    """Eq. (1) on raw features, by greedy picks and then local search."""

    name = "ufl"
    solver = "greedy"


class Chapters(FacilityMethod[NoSettings]):
    """Eq. (1) on raw features, with each representative covering one stretch of time."""

    name = "chapters"
    solver = "intervals"


def _random_for(video: Video, seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(video.name.encode())])

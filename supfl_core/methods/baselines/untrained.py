"""The methods that need no training: `even`, `uniform`, `ufl` and `chapters`."""

import zlib

import numpy as np

from supfl_core.base.summary import Summary
from supfl_core.base.video import Video
from supfl_core.methods.baselines.sampling import evenly
from supfl_core.methods.facility import FacilityMethod
from supfl_core.methods.protocol import Method, NoSettings, chapters_of


class Even(Method[NoSettings]):
    """Picks k evenly spaced segments, each covering the time nearest to it."""

    name = "even"

    def _summarize(self, video: Video, k: int | None, lam: float | None) -> Summary:
        n, k = video.n_segments, k or self._usual_k(video)
        picks = evenly(n, k)
        assignment = picks[np.searchsorted((picks[:-1] + picks[1:]) / 2, np.arange(n))]
        return Summary(video.name, self.name, picks, assignment, chapters_of(video, assignment))


class Uniform(Method[NoSettings]):
    """Draws k segments at random. The draw depends only on the seed and the video's name."""

    name = "uniform"

    def _summarize(self, video: Video, k: int | None, lam: float | None) -> Summary:
        rng = np.random.default_rng([self.seed, zlib.crc32(video.name.encode())])
        picks = rng.choice(video.n_segments, k or self._usual_k(video), replace=False)
        return self.summary_of(video, picks)


class Ufl(FacilityMethod[NoSettings]):
    """Eq. (1) on raw features, by greedy picks and then local search."""

    name = "ufl"
    solver = "greedy"


class Chapters(FacilityMethod[NoSettings]):
    """Eq. (1) on raw features, with each representative covering one stretch of time."""

    name = "chapters"
    solver = "intervals"

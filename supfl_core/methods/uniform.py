"""`uniform`: the paper's floor."""

import zlib

import numpy as np

from supfl_core.base.summary import Summary
from supfl_core.base.video import Video
from supfl_core.methods.protocol import Method, NoSettings


class Uniform(Method[NoSettings]):
    """Draws k segments at random. The draw depends only on the seed and the video's name."""

    name = "uniform"

    def _summarize(self, video: Video, k: int | None, lam: float | None) -> Summary:
        rng = np.random.default_rng([self.seed, zlib.crc32(video.name.encode())])
        picks = rng.choice(video.n_segments, k or self._usual_k(video), replace=False)
        return self.summary_of(video, picks)

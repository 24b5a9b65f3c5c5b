"""`even`: the baseline that looks at the clock and not at the video."""

import numpy as np

from supfl_core.base.summary import Summary
from supfl_core.base.video import Video
from supfl_core.learning.baselines.common import evenly
from supfl_core.methods.protocol import Method, NoSettings
from supfl_core.methods.summaries import chapters_of


class Even(Method[NoSettings]):
    """Picks k evenly spaced segments, each covering the time nearest to it."""

    name = "even"

    def _summarize(self, video: Video, k: int | None, lam: float | None) -> Summary:
        n, k = video.n_segments, k or self._usual_k(video)
        picks = evenly(n, k)
        assignment = picks[np.searchsorted((picks[:-1] + picks[1:]) / 2, np.arange(n))]
        return Summary(video.name, self.name, picks, assignment, chapters_of(video, assignment))

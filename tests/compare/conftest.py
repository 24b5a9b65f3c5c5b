from dataclasses import dataclass

import numpy as np
import pytest

from supfl_core.methods.baselines import untrained
from supfl_core.methods.protocol import Method
from supfl_core.methods.registry import METHODS, Entry


@dataclass(frozen=True)
class ProbeSettings:
    squeeze: float = 0.2
    fail: bool = False


@pytest.fixture
def probe(monkeypatch):
    """A learned method, "probe", that records what it is given. It runs in this process only.

    It spreads its picks over the first `squeeze` of a video, so a larger one is better.
    """

    class Probe(Method):
        name = "probe"
        settings_type = ProbeSettings
        learns = True
        tuning = ({"squeeze": 0.2}, {"squeeze": 1.0}, {"squeeze": 0.5})
        fits, summarized = [], []

        def _fit(self, train, validation, on_epoch):
            if self.settings.fail:
                raise ZeroDivisionError("on purpose")
            self.fits.append((self.seed, self.settings, train, validation))

        def _summarize(self, video, k, lam):
            self.summarized.append((video, k))
            span = max(k, int(self.settings.squeeze * video.n_segments))
            picks = (2 * np.arange(k) + 1) * span // (2 * k)
            picks = (picks + 2 * self.seed) % video.n_segments
            nearest = np.abs(np.arange(video.n_segments) - picks[:, None]).argmin(axis=0)
            return self.summary_of(video, picks, picks[nearest])

    monkeypatch.setattr(untrained, "Probe", Probe, raising=False)
    monkeypatch.setitem(METHODS, "probe", Entry("baselines.untrained", "Probe", True, "For tests"))
    return Probe

"""One video's DPP, opened up: its kernel, marginals, samples and two ways to choose."""

from dataclasses import dataclass
from typing import Any

from supfl_core import dpp
from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import InputError
from supfl_core.base.video import Video
from supfl_core.dpp.inference import most_typical
from supfl_core.learning.pointwise import unit_radius
from supfl_core.methods.baselines.common import evenly
from supfl_core.methods.baselines.dpp import DppMethod, expected_size
from supfl_core.methods.protocol import Method

SHOWN_SEGMENTS = 400
SAMPLES = 200


@dataclass(frozen=True, eq=False)
class DppView:
    """`L` (m, m) and `marginals` (m,) are on `segments`: all, or m evenly spaced ones.

    The samples and both choices are segment numbers. `greedy` is greedy MAP for the expected size
    of a sample, and `least_risk` is the sample that agrees best with the others.
    """

    video: Video
    segments: Ints
    L: Floats
    marginals: Floats
    samples: tuple[Ints, ...]
    greedy: Ints
    least_risk: Ints


def view_dpp(video: Video, method: Method[Any] | None = None, seed: int = 0) -> DppView:
    """Look into a trained DPP. Without one, all qualities are 1 and the similarity is Gaussian."""
    if isinstance(method, DppMethod):
        segments, L = method.kernel(video, SHOWN_SEGMENTS)
    elif method is None:
        segments = evenly(video.n_segments, SHOWN_SEGMENTS)
        looks = unit_radius(video.features.astype(float))[segments]
        L = dpp.base_similarities(looks, [2.0], linear=False)[0]
    else:
        raise InputError(f"Method {method.name} has no DPP. Use dpp-mle, dpp-lme or dpplstm.")
    marginals = dpp.marginals(L)
    samples = tuple(segments[items] for items in dpp.sample(L, SAMPLES, seed))
    greedy = segments[dpp.greedy_map(L, expected_size(marginals))]
    return DppView(video, segments, L, marginals, samples, greedy, most_typical(samples))

"""One video's DPP, opened up: its kernel, marginals, samples and two ways to choose."""

from dataclasses import dataclass
from typing import Any

from supfl_core import dpp
from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import InputError
from supfl_core.base.video import Video, as_video
from supfl_core.dpp.inference import most_typical
from supfl_core.learning.pointwise import unit_radius
from supfl_core.methods.baselines.common import evenly
from supfl_core.methods.baselines.dpp import expected_size
from supfl_core.methods.protocol import Method, capabilities

SHOWN_SEGMENTS = 400
SAMPLES = 200


@dataclass(frozen=True, eq=False)
class DppView:
    """One video's DPP. Samples and choices hold segment numbers.

    Attributes:
        video: The video.
        segments: (m,) the segments that the DPP is on: all, or evenly spaced ones.
        L: (m, m) the kernel.
        marginals: (m,) the chance that a sample holds each of `segments`.
        samples: Subsets drawn from the DPP.
        greedy: The choice of greedy MAP, for the expected size of a sample.
        least_risk: The sample that agrees best with the others.
    """

    video: Video
    segments: Ints
    L: Floats
    marginals: Floats
    samples: tuple[Ints, ...]
    greedy: Ints
    least_risk: Ints


def view_dpp(video: Video, method: Method[Any] | None = None, seed: int = 0) -> DppView:
    """Look into the DPP that a method gives a video.

    Args:
        video: The video. A long one is thinned to 400 segments.
        method: A trained `dpp-mle`, `dpp-lme` or `dpplstm`. Without one, all qualities are 1 and
            the similarity is Gaussian.
        seed: Decides the samples.

    Returns:
        The kernel, its marginals, 200 samples and two ways to choose.

    Raises:
        InputError: If the method has no DPP, or `video` is not a `Video`.
    """
    if method is None:
        segments = evenly(as_video(video).n_segments, SHOWN_SEGMENTS)
        points = unit_radius(video.features.astype(float))[segments]
        L = dpp.base_similarities(points, [2.0], linear=False)[0]
    elif kernel := capabilities(method).kernel:
        segments, L = kernel(video, SHOWN_SEGMENTS)
    else:
        raise InputError(f"Method {method.name} has no DPP. Use dpp-mle, dpp-lme or dpplstm.")
    marginals = dpp.marginals(L)
    samples = tuple(segments[items] for items in dpp.sample(L, SAMPLES, seed))
    greedy = segments[dpp.greedy_map(L, expected_size(marginals))]
    return DppView(video, segments, L, marginals, samples, greedy, most_typical(samples))

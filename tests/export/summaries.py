"""A summary to export, with names that try to be more than text."""

import numpy as np

from supfl_core.base.segments import FeatureSpec
from supfl_core.base.summary import FoundStep, Summary
from supfl_core.base.video import FeatureSource, Video
from supfl_core.export import FORMATS, Item

NAMES = (
    '=HYPERLINK("x"), 1 & 2',
    "</h3><script>document.title='x'</script><b>Crème &amp; 茶",
    "a --> b\r\n\r\n00:00:01.000 --> 00:00:02.000\n0:07 \x00forged\u2028",
)
SHOWN = (*NAMES[:2], "a --> b 00:00:01.000 --> 00:00:02.000 0:07 forged")
CUTS = (0.0, 1.25, 6.5, 12.0)
PICKS = (1, 8, 23)
OF_ANY_SUMMARY = [
    key
    for key, kind in FORMATS.items()
    if not (kind.check_folder or kind.needs_step or kind.needs_probabilities)
]


def item(name="clip", path=None, names=NAMES, cuts=CUTS):
    """Twelve seconds in 24 segments and three steps, with no idle time."""
    times = np.column_stack([np.arange(24), np.arange(24) + 1]) / 2
    features = np.arange(48, dtype=np.float32).reshape(24, 2) + len(name)
    video = Video(name, times, FeatureSource(features), FeatureSpec(2, 1, 1), path=path)
    steps = tuple(map(FoundStep, names, cuts, cuts[1:], [None] * 3, PICKS))
    edges = np.append(np.minimum(video.edges[:-1] + cuts[0], cuts[-1]), cuts[-1])
    summary = Summary(name, "ufl", steps, edges, 2.5, clusters=np.repeat(PICKS, [3, 10, 11]))
    return Item(video, summary, features)

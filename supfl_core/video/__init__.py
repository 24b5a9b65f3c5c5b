"""Video files in: what they hold, their features, and copies that a browser can show.

Start with `segment_features`, which turns a file into a row of numbers per segment. `sf.load_task`
does that for you; come here for a single file.

- `files` opens a file safely, `info` describes it (`probe`), and `decode` gives its pictures.
- `features` chooses which pictures to look at (`default_spec`), one of the `backbones` describes
  them, `motion` says how things move in them, and `cache` keeps the results.
- `previews` makes `thumbnails`, and a `playable` copy for browsers.
- `transcode` and `encode` write MP4 files.

Importing this package loads neither PyAV, OpenCV nor PyTorch. Each comes in when it is needed.
"""

from supfl_core.base.signals import Stretch
from supfl_core.video.backbones import BACKBONES
from supfl_core.video.features import (
    default_spec,
    feature_table,
    frame_count,
    is_cached,
    segment_features,
    store_feature_table,
)
from supfl_core.video.files import VIDEO_SUFFIXES
from supfl_core.video.info import VideoInfo, probe
from supfl_core.video.previews import playable, ready_playable, thumbnails

__all__ = [
    "BACKBONES",
    "VIDEO_SUFFIXES",
    "Stretch",
    "VideoInfo",
    "default_spec",
    "feature_table",
    "frame_count",
    "is_cached",
    "playable",
    "probe",
    "ready_playable",
    "segment_features",
    "store_feature_table",
    "thumbnails",
]

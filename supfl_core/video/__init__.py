"""Video files in: what they hold, their features, and copies that a browser can show.

Start with `segment_features`, which turns a file into a row of numbers per segment. `sf.load_task`
does that for you; come here for a single file.

- `files` opens a file safely and describes it (`probe`), and `decode` gives its pictures.
- `features` chooses which pictures to look at (`default_spec`), and caches what one of the
  `backbones` says of their looks and what `motion` says of how things move in them.
- `previews` makes `thumbnails`, and a `playable` copy for browsers. `encode` writes MP4 files.

Importing this package loads neither PyAV, OpenCV nor PyTorch. Each comes in when it is needed.
"""

from supfl_core.base.signals import Stretch
from supfl_core.video.backbones import BACKBONES
from supfl_core.video.features import default_spec, frame_count, segment_features
from supfl_core.video.files import VIDEO_SUFFIXES, VideoInfo, probe
from supfl_core.video.previews import playable, ready_playable, thumbnails

__all__ = [
    "BACKBONES",
    "VIDEO_SUFFIXES",
    "Stretch",
    "VideoInfo",
    "default_spec",
    "frame_count",
    "playable",
    "probe",
    "ready_playable",
    "segment_features",
    "thumbnails",
]

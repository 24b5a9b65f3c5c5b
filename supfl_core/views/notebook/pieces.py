"""A video as pieces of a few seconds, each encoded when the browser asks for it."""

from io import BytesIO
from pathlib import Path
from typing import Any

from supfl_core.base.errors import InputError
from supfl_core.video import probe
from supfl_core.video.transcode import transcode

_SECONDS = 4
_SHORT_SIDE = 480
_FRAGMENTED = {"movflags": "empty_moov+default_base_moof+frag_keyframe"}


def plan(path: Path) -> dict[str, Any]:
    """The video's duration, the number of its equally long pieces, and their media type."""
    info = probe(path)
    codecs = "avc1.640028, mp4a.40.2" if info.audio_codec else "avc1.640028"
    count = max(round(info.duration / _SECONDS), 1)
    return {"duration": info.duration, "count": count, "type": f'video/mp4; codecs="{codecs}"'}


def piece(path: Path, number: int) -> bytes:
    """One piece, as a fragmented MP4 whose clock starts at 0."""
    import av

    whole = plan(path)
    if not 0 <= number < whole["count"]:
        raise InputError(f"{path.name} has changed. Run the cell again.")
    length, file = whole["duration"] / whole["count"], BytesIO()
    with av.open(file, "w", "mp4", _FRAGMENTED) as output:
        span = number * length, (number + 1) * length
        transcode(path, output, [span], short_side=_SHORT_SIDE, quality=26)
    return file.getvalue()

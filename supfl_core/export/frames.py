"""A label per frame, as the evaluation script of MS-TCN reads predictions."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from supfl_core.base.errors import InputError
from supfl_core.export.item import Contents, one_line
from supfl_core.scores.segmentation import frame_steps
from supfl_core.system.storage import write_atomically

HEADING = "### Frame level recognition: ###"


def write_frames(contents: Contents, path: Path) -> None:
    """A heading, then one line of labels. They are those that `score_steps` scores."""
    (item,) = contents.items
    video, steps = item.video, item.summary.steps
    before, between, after = (label or video.background for label in video.idle_labels)
    found = frame_steps(video, steps)
    labels = np.array([*(name for _, name in item.named_steps), between], dtype=object)[found]
    if (busy := np.flatnonzero(found >= 0)).size:
        labels[: busy[0]], labels[busy[-1] + 1 :] = before, after
    # The script splits the line at white space.
    line = " ".join("_".join(label.split()) for label in labels)
    write_atomically(path, f"{HEADING} {item.warning}".rstrip() + f"\n{line}\n")


def frame_file_names(videos: Sequence[str]) -> list[str]:
    """The script looks for a video's name up to its first dot. If those clash, names stay whole."""
    whole = [re.sub(r'[\\/:*?"<>|]|^\.|^$', "_", one_line(name)) for name in videos]
    for names in ([name.partition(".")[0] for name in whole], whole):
        name, count = Counter(map(str.casefold, names)).most_common(1)[0]
        if count == 1:
            return names
    raise InputError(f"Several videos would get the file {name!r}. Export them one at a time.")

"""Annotation formats, told apart by content. A new one is a module here and a line in FORMATS."""

from supfl_core.datasets.formats import (
    audacity,
    breakfast,
    chapter_list,
    crosstask,
    cues,
    egoprocel,
    elan,
    frame_labels,
    headless,
    label_studio,
    procel,
    table,
)
from supfl_core.datasets.formats.source import Format, Source

# The first that recognises a file reads it, so those with the surest signs come first.
FORMATS = (
    procel.FORMAT,
    elan.FORMAT,
    breakfast.XML,
    label_studio.FORMAT,
    cues.FORMAT,
    frame_labels.FORMAT,
    table.FORMAT,
    headless.FORMAT,
    breakfast.LIST,
    audacity.FORMAT,
    crosstask.FORMAT,
    egoprocel.FORMAT,
    chapter_list.FORMAT,
    frame_labels.IN_GROUND_TRUTH,
)


def detect(source: Source) -> Format | None:
    return next((known for known in FORMATS if known.recognises(source)), None)

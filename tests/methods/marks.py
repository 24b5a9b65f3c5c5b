from dataclasses import replace

from supfl_core.base.annotations import Mark


def marks_only(video, named=False):
    """The video with a mark in the middle of each step, and no steps."""
    pairs = zip(video.centres[video.representatives], video.representative_names, strict=True)
    marks = tuple(Mark(float(time), name if named else "") for time, name in pairs)
    return replace(video, steps=None, marks=marks)

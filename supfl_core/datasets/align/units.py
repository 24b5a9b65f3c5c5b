"""Checking a table's unit against the videos' lengths, which its reader does not know."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from supfl_core.base.errors import AmbiguousError
from supfl_core.base.notes import Notes
from supfl_core.datasets.folder.task_file import TaskFile
from supfl_core.datasets.formats.source import Annotation

_ByVideo = Mapping[str, Mapping[Path, list[Annotation]]]
_FAR_PAST_THE_END = 1.5  # A step may run over a little, where a video was cut short.


def settle_units(
    by_video: _ByVideo, durations: Mapping[str, float], settings: TaskFile, notes: Notes
) -> None:
    """Ask for the unit of bare numbers that cannot be seconds, or change them to frames in place.

    They are frames if `label_fps` is set and at that rate they fill most of the videos. Tables
    with the same columns in one folder are judged together: a short one may fit either way.
    """
    alike = defaultdict(list)
    for video, by_file in by_video.items():
        for path, found in by_file.items():
            for i, one in enumerate(found):
                if one.unit_question and video in durations:
                    alike[path.parent, *one.unit_question.keys].append((video, path, i))
    for places in alike.values():
        tables = [(by_video[video][path][i], durations[video]) for video, path, i in places]
        shares = [time / duration for one, duration in tables for time in _times(one)]
        whole = all(time % 1 == 0 for one, _ in tables for time in _times(one))
        if not (whole and _overrun(shares)):
            continue
        rate = settings.label_fps
        if not rate or not 0.5 < max(shares) / rate < 1.02:
            raise next(one.unit_question for one, _ in tables if one.unit_question)
        for video, path, i in places:
            by_video[video][path][i] = replace(by_video[video][path][i], in_frames=True)
            decision = "Whole numbers that fit their video only as frames were read as frames"
            notes.add(f"{decision}, from 0 and {rate:.5g} a second", path.name)


def check_assumed_rate(frames: Annotation, rate: float, duration: float, path: Path) -> None:
    """Ask for the rate of frame numbers that, at the assumed one, lie far past the video's end."""
    if max(_times(frames), default=0) / rate > _FAR_PAST_THE_END * duration:
        raise AmbiguousError(
            f"{path} counts frames, and at {rate:.5g} a second they lie after the end of their "
            "video. Set `label_fps` to the rate at which they were counted.",
            "label_fps",
        )


def _times(annotation: Annotation) -> list[float]:
    ends = [time for step in annotation.steps or () for time in (step.start, step.end)]
    return ends + [mark.time for mark in annotation.marks]


def _overrun(shares: Sequence[float]) -> bool:
    """Whether times, as shares of their video, lie outside it too often to be a slip of typing."""
    outside = sum(share > 1.02 for share in shares)
    return 2 * outside >= len(shares) > 0 and max(shares) > _FAR_PAST_THE_END

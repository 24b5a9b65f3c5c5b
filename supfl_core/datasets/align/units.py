"""Noticing that a table's times are not the seconds that they were taken for."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from supfl_core.base.errors import ColumnsError
from supfl_core.base.options import TIME_UNITS, parse_columns
from supfl_core.datasets.folder.annotation_files import Annotations
from supfl_core.datasets.request import LoadRequest

FAR_PAST_THE_END = 1.5  # A step may run over a little, where a video was cut short.
_TOO_EARLY = 1 / 55  # Minutes that were taken for seconds lie in the first sixtieth.
_LEAST_SHARE = 0.05  # A unit under which the times end before this share is no answer.


def settle_units(
    annotations: Annotations, durations: Mapping[str, float], request: LoadRequest
) -> None:
    """Ask for the unit of times that do not fit their videos, or change them to frames in place.

    They are frames if `label_fps` is set and at that rate they fill most of the videos. Tables
    with the same columns in one folder are judged together: a short one may fit either way.
    """
    by_video, alike = annotations.by_video, defaultdict(list)
    for video, by_file in by_video.items():
        for path, found in by_file.items():
            for i, one in enumerate(found):
                if one.unit_question and video in durations:
                    alike[path.parent, *one.unit_question.keys].append((video, path, i))
    for places in alike.values():
        tables = [(by_video[video][path][i], durations[video]) for video, path, i in places]
        times = {time for one, _ in tables for time in one.times}
        shares = [time / duration for one, duration in tables for time in one.times]
        last, rate = max(shares, default=0), request.settings.label_fps
        whole = not any(time % 1 for time in times)
        # Too often outside to be a slip of typing, or too many at the very start to be chance.
        late = 2 * sum(share > 1.02 for share in shares) >= len(shares) and last > FAR_PAST_THE_END
        early = 0 < last < _TOO_EARLY and (len(times) > (3 if whole else 1) or max(times) < 0.1)
        if late and whole and rate and 0.5 < last / rate < 1.02:
            for video, path, i in places:
                by_video[video][path][i] = replace(by_video[video][path][i], in_frames=True)
                decision = "Whole numbers that fit their video only as frames were read as frames"
                request.notes.add(f"{decision}, from 0 and {rate:.5g} a second", path.name)
        elif late or early:
            asked = [one.unit_question for one, _ in tables if one.unit_question]
            _ask(places[0][1], asked, last, whole)


def _ask(path: Path, asked: Sequence[ColumnsError], last: float, whole: bool) -> None:
    """Offer the units that all the tables' notation allows, and under which their times fit."""
    first, choices = asked[0], {}
    for choice in first.choices:
        unit = parse_columns(choice)["unit"]
        fits = (
            whole and last > 1 if unit == "frames" else _LEAST_SHARE < last * TIME_UNITS[unit] < 1.1
        )
        if fits and all(choice in other.choices for other in asked):
            choices[unit] = choice
    if last < 1:  # The marking may have only begun.
        choices["seconds"] = first.choices[0].rpartition("=")[0] + "=seconds"
    if choices:
        reading = "hours, minutes and seconds" if "mm:ss:00" in choices else "seconds"
        where = "after the end" if last > 1 else "all at the very start"
        raise ColumnsError(
            f"{path}: as {reading}, its times lie {where} of their video, so is their unit "
            f"{' or '.join(choices)}? Set `columns`: in task.toml, that is "
            f'unit = "{next(iter(choices))}" under [columns].',
            list(choices.values()),
            first.keys,
            first.rows,
            first.known,
        )

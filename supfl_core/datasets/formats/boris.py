"""BORIS's tabular and aggregated exports, whose times run on across an observation's media."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from supfl_core.base.annotations import Mark, Step
from supfl_core.datasets.formats.roles import AnnotationTable
from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.formats.table import read_rows
from supfl_core.datasets.parsing.tables import HEAD_ROWS, TableRow

# Each role's titles, those of version 8 first.
_TITLES = {
    "video": ("Source", "Media file path", "Media file"),
    "start": ("Start (s)", "Time"),
    "end": ("Stop (s)",),
    "step": ("Behavior",),
    "status": ("Status", "Behavior type"),
}


def _header(rows: list[TableRow]) -> TableRow | None:
    needed = [_TITLES[role] for role in ("video", "start", "step")] + [("Subject",)]
    return next((r for r in rows[:HEAD_ROWS] if all({*r.cells} & {*one} for one in needed)), None)


def _read(source: Source) -> Iterator[Annotation]:
    for rows in source.sheets.values():
        if header := _header(rows):
            observation = [*header.cells, "Observation id"].index("Observation id")
            below = [row for row in rows if row.number > header.number]
            for name in dict.fromkeys(row[observation] for row in below):
                own = [row for row in below if row[observation] == name]
                yield from _observation(source, header, own)


def _observation(source: Source, header: TableRow, rows: list[TableRow]) -> Iterator[Annotation]:
    table = AnnotationTable(source, header, rows)
    by_title = {column.title: column for column in table.columns}
    for role, titles in _TITLES.items():
        if title := next((title for title in titles if title in by_title), None):
            table.chosen[role] = by_title[title]
    first, media = dict(zip(header.cells, rows[0].cells, strict=False)), table.chosen.pop("video")
    if len({row[media.index] for row in rows}) > 1:
        cause = "its times run on across several media; export it with BORIS 8 or later"
        raise source.error(header.number, cause)
    # BORIS adds the observation's offset to every time.
    written = first.get("Time offset (s)") or "0"
    offset = source.time(rows[0].number, written.lstrip("-")) * (-1 if "-" in written else 1)
    # As in "player #1:a.mp4;b.mp4|player #2:c.mp4", whose durations are "60;40|100".
    players = [re.sub(r"^player #\d+:", "", one) for one in rows[0][media.index].split("|")]
    durations = [*first.get("Media duration (s)", "").split("|"), *[""] * len(players)]
    for found in read_rows(table):
        for videos, lengths in zip((one.split(";") for one in players), durations, strict=False):
            seconds = [source.time(rows[0].number, one) for one in lengths.split(";")[:-1]]
            if len(seconds) != len(videos) - 1:
                raise source.error(rows[0].number, "the media's durations are missing; add them")
            spans = pairwise(accumulate([offset, *seconds, float("inf")]))
            for video, (start, end) in zip(videos, spans, strict=True):
                steps = tuple(
                    Step(step.name, max(step.start - start, 0), min(step.end, end) - start)
                    for step in found.steps or ()
                    if step.start < end and step.end > start
                )
                marks = (Mark(m.time - start, m.name) for m in found.marks if start <= m.time < end)
                video = "" if video == "NA" else video
                yield Annotation(video, steps or None, tuple(marks), found.marks_at)


def _recognises(source: Source) -> bool:
    return not source.settings.columns and bool(_header(source.first_rows))


FORMAT = Format("BORIS", _recognises, _read, names_videos=True)

"""Marks as the `marks.csv` of a task folder."""

import csv
import io

from supfl_core.base.text import spreadsheet_cell
from supfl_core.marking.store import MarkStore


def marks_csv(store: MarkStore) -> str:
    """The marks of the finished videos only, since all that is in a marks.csv is trained on.

    Marks of step starts get a fourth column that says so, lest they be read back as middles.
    """
    at = {"marks": "start"} if store.marks_at() == "start" else {}
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["video", "time", "step", *at])
    for video in store.task.videos:
        sheet = store.sheet(video.name)
        for mark in sheet.marks if sheet.finished else ():
            row = [spreadsheet_cell(video.name), mark.time, spreadsheet_cell(mark.name)]
            writer.writerow([*row, *at.values()])
    return text.getvalue()

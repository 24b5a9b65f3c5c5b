"""Summaries for programs and spreadsheets: JSON, CSV and NumPy."""

import json
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from supfl_core.base.errors import InputError
from supfl_core.base.text import csv_text
from supfl_core.export.item import Contents, Item, one_line
from supfl_core.system.storage import atomic_path, write_atomically

_COLUMNS = ("video", "start", "end", "step", "representative", "representative_time")
_STEP_COLUMNS = ("video", "start", "end", "step", "confidence")


def as_json(items: Iterable[Item]) -> dict[str, Any]:
    """What `supfl summarize --json` prints, as plain lists, numbers and strings.

    Args:
        items: The videos and their summaries.

    Returns:
        A dictionary whose "videos" has an entry per item, with its "name", "method", "lam",
        "segments" (a start and an end each), "representatives", "assignment", "chapters",
        "steps" (each with its "confidence"), "idle" (a start and an end each) and "familiar". An
        unfamiliar video also has a "warning". Times are in seconds, and segments count from 0.
    """
    return {"videos": [_described(item) for item in items]}


def _described(item: Item) -> dict[str, Any]:
    video, summary = item.video, item.summary
    return {
        "name": video.name,
        "method": summary.method,
        "lam": None if summary.lam is None else float(summary.lam),
        "segments": video.times.tolist(),
        "representatives": summary.representatives.tolist(),
        "assignment": summary.assignment.tolist(),
        "chapters": [
            {
                "start": float(chapter.start),
                "end": float(chapter.end),
                "name": chapter.name,
                "representative": int(chapter.representative),
            }
            for chapter in summary.chapters
        ],
        "steps": [
            {
                "name": step.name,
                "start": float(step.start),
                "end": float(step.end),
                "confidence": None if step.confidence is None else float(step.confidence),
            }
            for step in summary.steps
        ],
        "idle": [[float(start), float(end)] for start, end in summary.idle],
        "familiar": bool(summary.familiar),
    } | ({"warning": item.warning} if item.warning else {})


def write_json(contents: Contents, path: Path) -> None:
    about = {"title": contents.title, "credit": contents.credit}
    document = {key: text for key, text in about.items() if text} | as_json(contents.items)
    write_atomically(path, json.dumps(document) + "\n")


def write_csv(contents: Contents, path: Path) -> None:
    """A row per chapter. The first four columns are those of `steps.csv`."""
    rows: list[Iterable[object]] = [_COLUMNS]
    for item in contents.items:
        for chapter, name in item.named_chapters:
            times = (f"{chapter.start:.3f}", f"{chapter.end:.3f}")
            pick = (chapter.representative, f"{item.moment(chapter):.3f}")
            rows.append([one_line(item.video.name), *times, name, *pick])
    _write_rows(rows, path)


def write_steps(contents: Contents, path: Path) -> None:
    """A row per step, and none for idle time. There is a `warning` column if a video needs it."""
    warned = any(item.warning for item in contents.items)
    rows: list[Iterable[object]] = [[*_STEP_COLUMNS, *["warning"] * warned]]
    for item in contents.items:
        for step, name in item.named_steps:
            times = (f"{step.start:.3f}", f"{step.end:.3f}")
            sure = "" if step.confidence is None else f"{step.confidence:.3f}"
            rows.append([one_line(item.video.name), *times, name, sure, *[item.warning] * warned])
    _write_rows(rows, path)


def _write_rows(rows: Iterable[Iterable[object]], path: Path) -> None:
    # Excel reads other letters than ASCII's only after a byte-order mark, which trips some scripts.
    text = csv_text(rows)
    write_atomically(path, text.encode("ascii" if text.isascii() else "utf-8-sig"))


def write_embeddings(contents: Contents, path: Path) -> None:
    """An array per video, under its name. `numpy.savez` could not take a video named "file"."""
    with atomic_path(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for item in contents.items:
            if item.embedding is None:
                raise InputError(
                    f"Video {item.video.name!r} came without its embedding. "
                    "Pass Item(video, summary, method.embed(video))."
                )
            with archive.open(f"{item.video.name}.npy", "w", force_zip64=True) as member:
                np.save(member, item.embedding, allow_pickle=False)
            archive.getinfo(f"{item.video.name}.npy").comment = item.warning.encode()

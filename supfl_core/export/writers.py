"""The writers of JSON, CSV, NumPy arrays, WebVTT, chapter lists, frame labels and videos."""

import csv
import json
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from html import escape
from itertools import chain, pairwise
from math import floor, inf
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np

from supfl_core.base.annotations import Step
from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.text import timestamp
from supfl_core.base.video import Video
from supfl_core.datasets.formats.cues import could_pass_for_speech
from supfl_core.datasets.parsing.cells import parse_time
from supfl_core.export.item import Contents, Item, one_line
from supfl_core.scores.segmentation import frame_grid, frame_steps
from supfl_core.system.escaping import csv_text, from_spreadsheet_cell
from supfl_core.system.storage import atomic_path, write_atomically
from supfl_core.video.encode import Cut, can_remux, remux, transcode, writing_mp4
from supfl_core.video.files import probe

if TYPE_CHECKING:
    import pandas as pd

_Table: TypeAlias = tuple[list[str], list[list[str]]]
_COLUMNS = "video,start,end,step,representative,representative_time,confidence,source"
_YOUTUBE_CHAPTERS, _YOUTUBE_SECONDS = 3, 10
_FRAMES_HEADING = "### Frame level recognition: ###"

_CLIP_SECONDS = 2.0  # Long enough to see what happens.
_REEL_SHORT_SIDE = 1080


def is_there(path: Path) -> bool:
    """Whether an earlier output lies here. An empty file is none."""
    return path.is_file() and path.stat().st_size > 0


def as_json(items: Iterable[Item]) -> dict[str, Any]:
    """What `supfl summarize --json` prints, as plain lists, numbers and strings.

    Args:
        items: The videos and their summaries.

    Returns:
        A dictionary whose "videos" has an entry per item, with its "name", "method", "lam",
        "segments" (a start and an end each), "representatives", "assignment", "chapters",
        "steps" (each with its "confidence" and "source"), "idle" (a start and an end each),
        "familiar" and "finished". The chapters are the steps, stretched to cover the video. An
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
                "source": step.source,
            }
            for step in summary.steps
        ],
        "idle": [[float(start), float(end)] for start, end in summary.idle],
        "familiar": bool(summary.familiar),
        "finished": bool(summary.finished),
    } | ({"warning": item.warning} if item.warning else {})


def write_json(contents: Contents, path: Path) -> None:
    about = {"title": contents.title, "credit": contents.credit}
    earlier = _videos_of_json(path) if contents.adding else []
    videos = earlier + as_json(contents.items)["videos"]
    document = {key: text for key, text in about.items() if text} | {"videos": videos}
    write_atomically(path, json.dumps(document) + "\n")


def videos_in_json(videos: Sequence[Video], path: Path) -> set[str]:
    there = {video["name"] for video in _videos_of_json(path)} if is_there(path) else set()
    return {video.name for video in videos} & there


def _videos_of_json(path: Path) -> list[dict[str, Any]]:
    try:
        return [video for video in json.loads(path.read_bytes())["videos"] if video["name"]]
    except (ValueError, LookupError, TypeError) as error:
        raise FormatError(f"{path} is no export of SupFL's, so nothing can be added.") from error


# Tables and arrays


def write_csv(contents: Contents, path: Path) -> None:
    """A row per step, and none for idle time. There is a `warning` column if a video needs it."""
    header = _COLUMNS.split(",") + ["warning"] * any(item.warning for item in contents.items)
    rows = []
    for item in contents.items:
        for step in item.steps:
            row = [one_line(item.video.name), f"{step.start:.3f}", f"{step.end:.3f}", step.name]
            row += [str(step.representative), f"{item.moment(step):.3f}"]
            row += ["" if step.confidence is None else f"{step.confidence:.3f}", step.source]
            rows.append([*row, item.warning][: len(header)])
    _write_tables(path, [(header, rows)], contents.adding)


def write_probabilities(contents: Contents, path: Path) -> None:
    """A row per frame, with a column for each step and one for idle time."""
    tables = []
    for item in contents.items:
        video, chances = item.video, probabilities_of(item.method)(item.video)
        count, fps = frame_grid(video)
        # Frames share their segment's cells, so that an hour of them takes little memory.
        cells = [[f"{x:.4f}" for x in row] + [item.warning] for row in chances.to_numpy()]
        segments = video.segment_at((np.arange(count) + 0.5) / fps).tolist()
        own = ["video", "frame", "time"]
        names = [f"{x} (step)" if x in (*own, "warning") else x for x in map(one_line, chances)]
        header, name = own + names + ["warning"] * bool(item.warning), one_line(video.name)
        rows = [
            [name, str(frame), f"{frame / fps:.3f}", *cells[segment]][: len(header)]
            for frame, segment in enumerate(segments)
        ]
        tables.append((header, rows))
    _write_tables(path, tables, contents.adding)


def probabilities_of(method: Any) -> Callable[[Video], "pd.DataFrame"]:
    """The method's `probabilities`, or an error that says where to get some."""
    if method is None:
        raise InputError("Probabilities need the method. Pass Item(video, summary, method=method).")
    if not hasattr(method, "probabilities"):
        raise InputError(
            f"Method {method.name} gives no probabilities. Use a model that knows the steps, as "
            "`supfl train` makes."
        )
    return cast(Callable[[Video], "pd.DataFrame"], method.probabilities)


def videos_in_table(videos: Sequence[Video], path: Path) -> set[str]:
    there = {row[0] for row in _read_table(path)[1]} if is_there(path) else set()
    return {video.name for video in videos if one_line(video.name) in there}


def _read_table(path: Path) -> _Table:
    with suppress(ValueError, csv.Error), path.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = ([*map(from_spreadsheet_cell, row)] for row in csv.reader(file) if row)
        if header[0] == "video" and all(len(row) == len(header) for row in rows):
            return header, rows
    raise FormatError(f"{path} is no export of SupFL's, so nothing can be added.")


def _write_tables(path: Path, tables: list[_Table], adding: bool) -> None:
    """One below the other. A column that only some of them have is empty for the others."""
    tables = [_read_table(path), *tables] if adding else tables
    titles = list(dict.fromkeys(title for header, _ in tables for title in header))
    lines = (dict(zip(header, row, strict=True)) for header, rows in tables for row in rows)
    text = csv_text(chain([titles], ([line.get(x, "") for x in titles] for line in lines)))
    # Excel reads other letters than ASCII's only after a byte-order mark, which trips some scripts.
    write_atomically(path, text.encode("ascii" if text.isascii() else "utf-8-sig"))


def write_embeddings(contents: Contents, path: Path) -> None:
    """An array per video, under its name. `numpy.savez` could not take a video named "file"."""
    with atomic_path(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for item in contents.items:
            embedding = item.embedding
            if embedding is None and item.method:
                embedding = item.method.embed(item.video)
            if embedding is None:
                raise InputError(
                    f"Video {item.video.name!r} came without its embedding. "
                    "Pass Item(video, summary, method.embed(video))."
                )
            with archive.open(f"{item.video.name}.npy", "w", force_zip64=True) as member:
                np.save(member, embedding, allow_pickle=False)
            archive.getinfo(f"{item.video.name}.npy").comment = item.warning.encode()


# Text for players, sites and scripts


def write_webvtt(contents: Contents, path: Path) -> None:
    """A cue per step. Escaping `>` also keeps an arrow in a name from passing for a timing."""
    (item,) = contents.items
    blocks = ["WEBVTT", "NOTE Steps"]  # Or SupFL could take many short cues for subtitles.
    if contents.credit:
        blocks.append(f"NOTE {one_line(contents.credit).replace('-->', '→')}")
    if item.warning:
        blocks.append(f"NOTE {item.warning}")
    for number, step in enumerate(item.steps, 1):
        timing = f"{_clock(step.start)} --> {_clock(step.end)}"
        blocks.append(f"{number}\n{timing}\n{escape(step.name, quote=False)}")
    write_atomically(path, "\n\n".join(blocks) + "\n")


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02d}:{minutes % 60:02d}:{milliseconds / 1000:06.3f}"


def write_chapter_list(contents: Contents, path: Path) -> None:
    """A line per chapter, as in "0:42 Pour the milk".

    Sites want whole seconds. Decimals are added only where two chapters would share a time.
    """
    (item,) = contents.items
    for decimals in range(4):
        starts = [timestamp(chapter.start, decimals) for chapter in item.summary.chapters]
        if len(set(starts)) == len(starts):
            break
    names, times = [chapter.name for chapter in item.chapters], list(map(parse_time, starts))
    steps = list(map(Step, names, times, [*times[1:], inf]))  # As a reader gets them.
    lines = ["Chapters"] * could_pass_for_speech(steps)
    lines += [f"{start} {name}" for start, name in zip(starts, names, strict=True)]
    write_atomically(path, "\n".join(lines) + "\n")


def ignored_by_youtube(item: Item) -> str:
    """Why YouTube would ignore this video's chapter list, or "" if it would take it."""
    chapters = item.summary.chapters
    # It sees the starts as they are written, in whole seconds.
    times = [*(floor(chapter.start + 0.5) for chapter in chapters), chapters[-1].end]
    shortest = min(end - start for start, end in pairwise(times))
    faults = {
        "it does not start at 0:00": times[0] > 0,
        "it has too few chapters": len(chapters) < _YOUTUBE_CHAPTERS,
        f"a chapter lasts under {_YOUTUBE_SECONDS} s": shortest < _YOUTUBE_SECONDS,
    }
    if not (found := [fault for fault, applies in faults.items() if applies]):
        return ""
    return (
        f"YouTube would ignore this chapter list: {' and '.join(found)}. It needs "
        f"{_YOUTUBE_CHAPTERS} chapters from 0:00, each of {_YOUTUBE_SECONDS} s or more. Summarize "
        f"with --min-length {_YOUTUBE_SECONDS} (in Python, min_length={_YOUTUBE_SECONDS}), and ask "
        "for more picks if there are too few."
    )


def write_frames(contents: Contents, path: Path) -> None:
    """A heading, then a line with the label of each frame, as MS-TCN's evaluation script reads."""
    (item,) = contents.items
    video, steps = item.video, item.steps
    idle = [label or video.background for label in video.idle_labels]
    # The script splits the line at white space.
    labels = ["_".join(name.split()) for name in (*(step.name for step in steps), *idle)]
    line = " ".join(labels[i] for i in frame_steps(video, steps))
    write_atomically(path, f"{_FRAMES_HEADING} {item.warning}".rstrip() + f"\n{line}\n")


def frame_file_names(videos: Sequence[str]) -> list[str]:
    """The script looks for a video's name up to its first dot. If those clash, names stay whole."""
    whole = [re.sub(r'[\\/:*?"<>|]|^\.|^$', "_", one_line(name)) for name in videos]
    for names in ([name.partition(".")[0] for name in whole], whole):
        name, count = Counter(map(str.casefold, names)).most_common(1)[0]
        if count == 1:
            return names
    raise InputError(f"Several videos would get the file {name!r}. Export them one at a time.")


# Videos


def write_chaptered(contents: Contents, path: Path) -> None:
    """The whole video. It is encoded again only if an MP4 cannot take it as it is."""
    (item,) = contents.items
    whole = _cut(item, 0.0, inf)
    chapters = [Step(chapter.name, chapter.start, chapter.end) for chapter in item.chapters]
    with writing_mp4(path, chapters, one_line(item.video.name), _comment(contents)) as output:
        if can_remux(probe(whole.path)):
            remux(whole.path, output, contents.progress)
        else:
            transcode([whole], output, contents.progress)
        contents.recheck()


def write_reel(contents: Contents, path: Path) -> None:
    """A short clip around each pick that stays inside its step, each a chapter of the reel."""
    (item,), parts = contents.items, []
    for step in item.steps or item.chapters:  # With no step, it shows the middle of the video.
        first, last = item.video.times[step.representative].tolist()
        length = min(max(last - first, _CLIP_SECONDS), step.end - step.start)
        start = max(min(item.moment(step) - length / 2, step.end - length), step.start)
        parts.append((step.name, _cut(item, start, start + length)))
    _write_joined(parts, one_line(item.video.name), contents, path)


def write_steps(contents: Contents, path: Path) -> None:
    """All the steps that the items have, whole and one after the other. One step is a clip."""
    parts = [
        (
            f"{one_line(item.video.name)} at {timestamp(step.start)}",
            _cut(item, step.start, step.end),
        )
        for item in contents.items
        for step in item.steps
    ]
    _write_joined(parts, contents.items[0].steps[0].name, contents, path)


def _write_joined(parts: list[tuple[str, Cut]], title: str, contents: Contents, path: Path) -> None:
    """Each cut becomes a chapter, with the name beside it."""
    cuts, chapters, length = [], [], 0.0
    for name, cut in parts:
        if cut.start < cut.end:
            cuts.append(cut)
            chapters.append(Step(name, length, length + cut.end - cut.start))
            length += cut.end - cut.start
    if not cuts:
        name = contents.items[0].video.name
        raise InputError(f"The video of {name!r} ends before what was to be shown.")
    with writing_mp4(path, chapters, title, _comment(contents)) as output:
        transcode(cuts, output, contents.progress, short_side=_REEL_SHORT_SIDE)
        contents.recheck()


def _comment(contents: Contents) -> str:
    return one_line(f"{max(item.warning for item in contents.items)} {contents.credit}")


def _cut(item: Item, start: float, end: float) -> Cut:
    """As much of it as the file has."""
    assert item.video.path is not None, "`export` checks this for formats that need a video"
    return Cut(item.video.path, start, min(end, probe(item.video.path).duration))

"""The files of a task's marks, and those that earlier releases kept in their place.

The earlier ones are read until the first edit writes the new one, and are never changed. Each video
had one for its marks, which a setting could declare to be the starts of steps, and one for its
corrected chapters: the start and the name of each. They hold a step's name where its id stands now,
and an id is the step's first name, so that needs no change.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

from supfl_core.base.annotations import BOUNDARY, Mark, MarksAt, is_step
from supfl_core.marking.sheet import HELD, OVERRULED, Add, Patch, Pins, Sheet, as_starts, has_steps
from supfl_core.marking.steps import Steps
from supfl_core.system.stored import StoredFile
from supfl_core.system.work import Work

Cells: TypeAlias = Mapping[str, Mapping[str, str]]
"""For each recording, a value by its column. An empty one hides that of recordings.csv."""

SHEET = StoredFile[Sheet]("marks/{}.sheet.json", "sheet", 4, Sheet)
STEPS = StoredFile[Steps]("steps.json", "steps", 1, Steps)
ATTRIBUTES = StoredFile[Cells]("attributes.json", "attributes", 1, Cells, "recordings")

MARKS_AT = StoredFile[MarksAt]("marks/settings.json", "mark-settings", 1, MarksAt, "marks_at")
_MARKS = StoredFile[Sheet]("marks/{}.marks.json", "marks", 3, Sheet)
_CHAPTERS = StoredFile[Sheet]("marks/{}.chapters.json", "chapters", 3, Sheet)
_NAMES = StoredFile[dict[str, str]]("marks/names.json", "step-names", 1, dict[str, str], "names")
_NOTES = StoredFile[dict[str, str]]("review.json", "review", 1, dict[str, str], "notes")

_CHAPTER = "chapter-"
"""Is in the key of each pin that comes from a corrected chapter."""
_PAST_THE_END = 1e9  # The last chapter ran to the end, and its file does not say where that is.


def sheet_files(folder: Path) -> dict[Path, str]:
    """Each file of a sheet in a folder of work, with the stem of its recording."""
    files = (each.name.format("[!.]*") for each in (SHEET, _MARKS, _CHAPTERS))
    paths = sorted(path for pattern in files for path in folder.glob(pattern))
    return {path: path.name.rsplit(".", 2)[0] for path in paths}


def read_steps(folder: Path) -> Steps:
    if stored := STEPS.read(folder):
        return stored
    return Steps(labels=_NAMES.read(folder) or {}, notes=_NOTES.read(folder) or {})


def set_attributes(work: Work, cells: Cells, *, overwrite: bool = True) -> None:
    """Store values by the videos' names. Without `overwrite`, those that are stored stay."""
    if not any(cells.values()):
        return
    with work.editing() as work:
        stored = dict(ATTRIBUTES.read(work.folder) or {})
        for name, new in cells.items():
            old = stored.get(work.stems[name], {})
            stored[work.stems[name]] = {**old, **new} if overwrite else {**new, **old}
        ATTRIBUTES.write(work.folder, stored)


def read_sheet(
    folder: Path, stem: str, marks_at: MarksAt = "middle", given: Sequence[Mark] = ()
) -> Sheet:
    """A video's sheet, with ids for names.

    `given` are the marks that the video came with. `marks_at` says where those sit, and the marks
    of an earlier release.
    """
    if sheet := SHEET.read(folder, stem):
        return sheet
    labels = read_steps(folder).labels if given else {}
    pins = {f"given-{i}": Mark(m.time, labels.get(m.name, m.name)) for i, m in enumerate(given)}
    sheet = _MARKS.read(folder, stem) or Sheet(pins, finished=has_steps(pins))
    placed = as_starts if marks_at == "start" else dict

    def history(patches: Sequence[Patch]) -> tuple[Patch, ...]:
        # The tabs that made these edits are gone, so anyone may undo them.
        return tuple(Patch(None, placed(p.before), placed(p.after), p.finished) for p in patches)

    undos, redos = history(sheet.undos), history(sheet.redos)
    sheet = replace(sheet, pins=placed(sheet.pins), undos=undos, redos=redos)
    chapters = _CHAPTERS.read(folder, stem)
    return _with_corrections(sheet, chapters) if chapters else sheet


def without_corrections(sheet: Sheet) -> Add:
    """The edit that deletes all boundaries and corrected chapters, so that the marks hold again."""
    marks = {
        key.removeprefix(OVERRULED): pin
        for key, pin in sheet.pins.items()
        if pin.name != BOUNDARY and _CHAPTER not in key
    }
    return Add(marks, replacing=tuple(sheet.pins))


@lru_cache(maxsize=1024)  # Every run of every page reads every sheet, and a history may be long.
def _with_corrections(marks: Sheet, chapters: Sheet) -> Sheet:
    """One sheet with one history, in which the chapters are undone before the marks.

    The first undo withdraws that the chapters are finished, which shows the marks that they hid.
    """

    def retraced(patches: Sequence[Patch]) -> Iterator[Pins]:
        pins = chapters.pins
        for patch in reversed(patches):
            if patch.fits(pins):
                yield (pins := patch.applied_to(pins))

    def history(states: Sequence[Pins], finished: bool) -> list[Patch]:
        sheets = [now, *(_with_chapters(marks, pins, finished) for pins in states)]
        return [Patch.between(a, b, None) for a, b in pairwise(sheets) if a != b][::-1]

    now = _with_chapters(marks, chapters.pins, chapters.finished)
    undos = history([chapters.pins, *retraced(chapters.undos), {}], finished=False)
    redos = history([*retraced(chapters.redos)], chapters.finished)
    return replace(
        now, undos=(*marks.undos, *undos), redos=(*marks.redos, *redos), video=chapters.video
    )


def _with_chapters(marks: Sheet, chapters: Pins, finished: bool) -> Sheet:
    """Turn each chapter into a boundary and a mark.

    Finished chapters trained in the place of the marks, and take their place. Others did not
    train, so they are only held, beside the marks. A mark that they contradict only trains.
    """
    # Two tabs may have cut at one time. The name counts.
    starts = {pin.time: pin for pin in sorted(chapters.values(), key=lambda pin: bool(pin.name))}
    if not starts:
        return Sheet(marks.pins, marks.finished)
    if finished:
        pins = as_starts({f"{_CHAPTER}{time}": pin for time, pin in starts.items()})
        return Sheet(pins, has_steps(pins))
    own, held = dict(marks.pins), [Mark(_PAST_THE_END, BOUNDARY)]
    for start, end in pairwise([*sorted(starts), _PAST_THE_END]):
        chapter = starts[start]
        held.append(Mark(start, BOUNDARY))
        end = min([end, *(p.time for p in own.values() if p.name == BOUNDARY and p.time > start)])
        inside = {k: pin for k, pin in own.items() if is_step(pin) and start <= pin.time < end}
        agreeing = {
            key: replace(pin, name=pin.name or chapter.name)
            for key, pin in inside.items()
            if is_step(chapter) and (not (pin.name and chapter.name) or pin.name == chapter.name)
        }
        own |= agreeing
        for key in inside.keys() - agreeing.keys():
            own[OVERRULED + key] = own.pop(key)
        if not is_step(chapter):
            held.append(chapter)
        elif not agreeing:
            # Just inside: a mark on the boundary itself would leave the step's end open.
            held.append(Mark(round(start + 0.001, 3), chapter.name))
    pins = own | {f"{HELD}{_CHAPTER}{pin.time}{pin.name}": pin for pin in held}
    return Sheet(pins, marks.finished)

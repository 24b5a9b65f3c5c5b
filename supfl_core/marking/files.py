"""A sheet's file, and the two files that earlier releases kept in its place.

Those are read until the first edit writes the new one, and are never changed. One held marks, which
a setting of the task could declare to be the starts of steps. The other held corrected chapters:
the start and the name of each.
"""

from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from pathlib import Path

from supfl_core.base.annotations import Mark, MarksAt
from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.special_marks import BOUNDARY, is_step
from supfl_core.marking.sheet import HELD, Patch, Pins, Sheet, as_starts, has_steps
from supfl_core.system.storage import dump_document, write_atomically
from supfl_core.system.work import parse_stored, read_stored

_KIND, _VERSION = "sheet", 4  # Up to version 3, the kinds were "marks" and "chapters".
SETTINGS, CHAPTER = "settings.json", "chapter-"
_PAST_THE_END = 1e9  # The last chapter ran to the end, and its file does not say where that is.


def sheet_path(folder: Path, stem: str, kind: str = _KIND) -> Path:
    return folder / f"{stem}.{kind}.json"


def sheet_files(folder: Path) -> list[tuple[str, str, Path]]:
    """The stem, kind and path of each sheet's file in a folder of marks."""
    return [
        (path.name.removesuffix(f".{kind}.json"), kind, path)
        for kind in (_KIND, "marks", "chapters")
        for path in sorted(folder.glob(f"[!.]*.{kind}.json"))
    ]


def write_sheet(path: Path, sheet: Sheet) -> None:
    """Write nothing that could not be read back."""
    try:
        text = dump_document(_KIND, _VERSION, asdict(sheet)).encode()
        parse_stored(text, _KIND, _VERSION, Sheet, path)
    except (FormatError, UnicodeEncodeError, TypeError) as error:
        raise InputError(
            "The edit was not saved: its keys, names, author and receipt must be plain text."
        ) from error
    write_atomically(path, text)


def read_sheet(
    folder: Path, stem: str, marks_at: MarksAt = "middle", given: Pins | None = None
) -> Sheet:
    """A video's sheet, with ids for names.

    `given` are the marks that the video came with. `marks_at` says where those sit, and the marks
    of an earlier release.
    """
    if sheet := read_stored(sheet_path(folder, stem), _KIND, _VERSION, Sheet):
        return sheet
    marks, chapters = (
        read_stored(sheet_path(folder, stem, kind), kind, 3, Sheet)
        for kind in ("marks", "chapters")
    )
    sheet = marks or Sheet(given or {}, finished=has_steps(given or {}))
    if marks_at == "start":
        undos, redos = (tuple(map(_of_starts, stack)) for stack in (sheet.undos, sheet.redos))
        sheet = replace(sheet, pins=as_starts(sheet.pins), undos=undos, redos=redos)
    return _with_chapters(sheet, chapters) if chapters and chapters.pins else sheet


@dataclass(frozen=True)
class _Settings:
    marks_at: MarksAt


def stored_marks_at(folder: Path) -> MarksAt | None:
    """Where the user told an earlier release that the marks sit."""
    settings = read_stored(folder / SETTINGS, "mark-settings", 1, _Settings)
    return settings.marks_at if settings else None


def _of_starts(patch: Patch) -> Patch:
    before, after = as_starts(patch.before), as_starts(patch.after)
    return replace(patch, before=before, after=after)


def _with_chapters(sheet: Sheet, chapters: Sheet) -> Sheet:
    """Turn each chapter into a boundary and a mark.

    Finished chapters trained in the place of the marks, and take their place. Others did not
    train, so they are only held, beside the marks.
    """
    # Two tabs may have cut at one time. The name counts.
    starts = {pin.time: pin for pin in sorted(chapters.marks, key=lambda pin: bool(pin.name))}
    if chapters.finished:
        pins = as_starts({f"{CHAPTER}{time}": pin for time, pin in starts.items()})
        return Sheet(pins, has_steps(pins), video=chapters.video)
    own, held = dict(sheet.pins), [Mark(_PAST_THE_END, BOUNDARY)]
    for start, end in pairwise([*sorted(starts), _PAST_THE_END]):
        chapter = starts[start]
        held.append(Mark(start, BOUNDARY))
        end = min([end, *(p.time for p in own.values() if p.name == BOUNDARY and p.time > start)])
        inside = {k: pin for k, pin in own.items() if is_step(pin) and start <= pin.time < end}
        agrees = any(
            not (p.name and chapter.name) or p.name == chapter.name for p in inside.values()
        )
        if not is_step(chapter):
            held.append(chapter)
        elif not agrees:
            # Just inside: a mark on the boundary itself would leave the step's end open.
            held.append(Mark(round(start + 0.001, 3), chapter.name))
        else:
            own |= {k: replace(pin, name=pin.name or chapter.name) for k, pin in inside.items()}
    pins = own | {f"{HELD}{CHAPTER}{i}": pin for i, pin in enumerate(held)}
    return replace(sheet, pins=pins, video=chapters.video)

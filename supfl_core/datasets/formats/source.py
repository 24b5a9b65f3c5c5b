"""What a reader is given, and what it gives back."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

from supfl_core.base.annotations import Mark, MarksAt, Step
from supfl_core.base.arrays import Floats
from supfl_core.base.errors import FormatError
from supfl_core.base.notes import Notes
from supfl_core.datasets.options import LoadOptions
from supfl_core.datasets.parsing.tables import Row, check_row_number, delimiter_of, split_rows
from supfl_core.datasets.parsing.text import decode, read_bytes
from supfl_core.datasets.parsing.times import parse_time
from supfl_core.datasets.parsing.workbooks import read_sheets

_HEAD_CHARACTERS = 4000
_HEAD_ROWS = 30


@dataclass(frozen=True, eq=False)
class OwnSegments:
    """A data set's own segments, (n, 2) in seconds and as first and past-the-last frame."""

    times: Floats
    frames: Floats


@dataclass(frozen=True, eq=False)
class Annotation:
    """What one file says about one video.

    `video` is the name as the file spells it, and is empty where the file's own name says which
    video it is about. A step that lasts to the end of the video ends at infinity.
    """

    video: str = ""
    steps: tuple[Step, ...] | None = None
    marks: tuple[Mark, ...] = ()
    marks_at: MarksAt | None = None
    user: str = ""
    in_frames: bool = False
    """Times count the video's frames from 0, at a rate that the file does not state."""
    n_labels: int | None = None
    """The file has a label per frame, this many, and times count them."""
    fps: float | None = None
    """The rate at which features that come with this format are usually made."""
    segments: OwnSegments | None = None


@dataclass(eq=False)
class Source:
    """An annotation file, decoded on demand, with what is known of the task around it.

    `step_names` maps the ids of mapping.txt to names. `feature_shape` is that of the features of
    the video that the file is named after. `expected` says that the file lies where only
    annotations do, so that failing to read it is an error.
    """

    path: Path
    settings: LoadOptions = field(default_factory=LoadOptions)
    notes: Notes = field(default_factory=Notes)
    step_names: Mapping[str, str] = field(default_factory=dict)
    feature_shape: tuple[int, ...] = ()
    expected: bool = False

    @cached_property
    def content(self) -> bytes:
        return read_bytes(self.path)

    @cached_property
    def text(self) -> str:
        """The decoded text, which is empty for a workbook or a MATLAB file."""
        if self.content.startswith((b"PK\x03\x04", b"MATLAB ")):
            return ""
        return decode(self.content, self.path, self.notes)

    @cached_property
    def head(self) -> str:
        """The beginning of the text, for telling formats apart."""
        return self.text.lstrip()[:_HEAD_CHARACTERS]

    @cached_property
    def lines(self) -> list[str]:
        check_row_number(self.text.count("\n"), self.path)
        return self.text.split("\n")

    @cached_property
    def sheets(self) -> dict[str, list[Row]]:
        """The file as tables: a workbook's sheets by title, or the one table of a text file."""
        if self.content.startswith(b"PK\x03\x04"):
            return read_sheets(self.path, self.notes)
        return {"": list(split_rows(self.text, self.path))}

    @cached_property
    def delimiter(self) -> str | None:
        return delimiter_of(self.text)

    @property
    def spaced(self) -> bool:
        """Whether nothing but spaces separates the cells."""
        return bool(self.text) and self.delimiter is None

    @cached_property
    def first_rows(self) -> list[Row]:
        """The top of each table, for telling formats apart."""
        if not self.text:
            return [row for rows in self.sheets.values() for row in rows[:_HEAD_ROWS]]
        rows: list[Row] = []
        with suppress(FormatError):  # It may not be a table. If it is, reading it will fail.
            rows.extend(islice(split_rows(self.text, self.path), _HEAD_ROWS))
        return rows

    @cached_property
    def rows(self) -> list[Row]:
        """The first table that is not empty."""
        return next((rows for rows in self.sheets.values() if rows), [])

    def error(self, row: int | str, cause: str) -> FormatError:
        """An error that names the file and the row, or another place in it."""
        place = f"row {row}" if isinstance(row, int) else row
        return FormatError(f"{self.path}, {place}: {cause}.")

    def time(
        self, row: int | str, text: str, decimal: str | None = ".", unit: float = 1.0
    ) -> float:
        try:
            return parse_time(text, decimal, unit)
        except ValueError as error:
            raise self.error(row, str(error)) from error

    def step(self, row: int | str, name: str, start: float, end: float) -> Step:
        if end < start:
            cause = f"the step ends at {end:g}, before its start at {start:g}; correct its times"
            raise self.error(row, cause)
        return Step(name, start, end)


@dataclass(frozen=True)
class Format:
    """One kind of annotation file. `names_videos` says that its name need not be a video's."""

    title: str
    recognises: Callable[[Source], bool]
    read: Callable[[Source], Iterable[Annotation]]
    names_videos: bool = False

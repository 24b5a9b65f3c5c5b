"""What a reader is given, and what it gives back."""

import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

from supfl_core.base.annotations import Mark, MarksAt, Step
from supfl_core.base.arrays import Floats
from supfl_core.base.errors import ColumnsError, FormatError
from supfl_core.base.notes import Notes
from supfl_core.datasets.folder.layout import RecordingFiles
from supfl_core.datasets.options import TaskFile
from supfl_core.datasets.parsing import tables
from supfl_core.datasets.parsing.cells import parse_time
from supfl_core.datasets.parsing.tables import HEAD_ROWS, TableRow
from supfl_core.datasets.parsing.text import decode, read_bytes

_HEAD_CHARACTERS = 4000


@dataclass(frozen=True, eq=False)
class OwnSegments:
    """The segments that a data set brings along, such as ProceL's superframes.

    Attributes:
        times: (n, 2), each segment's start and end in seconds.
        frames: (n, 2), its first frame, from 0, and the frame after its last.
    """

    times: Floats
    frames: Floats


@dataclass(frozen=True, eq=False)
class Annotation:
    """What one file says about one video.

    Times are in seconds, unless `in_frames` or `n_labels` says otherwise.

    Attributes:
        video: The video's name as the file spells it. Leave it empty where the file is named
            after its video.
        steps: The steps with their starts and ends, or None if the file gives only marks. A step
            that lasts to the end of the video ends at infinity.
        marks: One moment for each key-step.
        marks_at: Whether the marks sit in the "middle" of their steps or at their "start". None
            leaves that to the task's `marks` setting.
        user: Who annotated, if the file says so.
        in_frames: Whether times count the video's frames from 0, at a rate that the file does
            not state.
        n_labels: The number of labels in a file that has one per frame. Times then count labels.
        fps: The frames a second at which features that come with this format are usually made.
        segments: The data set's own segments, to use in place of segments of equal length.
        unit_question: What to ask if the times turn out not to fit the video. Its `choices` are
            the other units that a table's times could have.
        idle: Names among `steps` that mean idle time in this format, besides the task's own.
        path: The file. Loading fills it in, and gives `video` the task's own spelling.
    """

    video: str = ""
    steps: tuple[Step, ...] | None = None
    marks: tuple[Mark, ...] = ()
    marks_at: MarksAt | None = None
    user: str = ""
    in_frames: bool = False
    n_labels: int | None = None
    fps: float | None = None
    segments: OwnSegments | None = None
    unit_question: ColumnsError | None = None
    idle: frozenset[str] = frozenset()
    path: Path = field(default_factory=Path)

    @property
    def times(self) -> list[float]:
        """Every moment that it speaks of, in no order."""
        ends = (time for step in self.steps or () for time in (step.start, step.end))
        return [*filter(math.isfinite, ends), *(mark.time for mark in self.marks)]


@dataclass(eq=False)
class Source:
    """An annotation file, decoded on demand, with what is known of the task around it.

    A reader takes the file in the form that suits it: `content`, `text`, `lines`, `rows` or
    `sheets`. Each is computed once, deals with encodings and delimiters, and raises a `FormatError`
    or `LimitError` for a file that is damaged or too large. `time`, `step` and `error` give errors
    that name the file and the row.

    Attributes:
        path: The file.
        settings: The options of this load, such as `tier` and `label_fps`.
        notes: What was skipped or assumed, which the user sees in `task.notes`.
        step_names: Names by id, from the task's mapping.txt.
        feature_shape: The shape of the features of the video that the file is named after, or ().
        expected: Whether the file's name or folder shows that it holds annotations. It is then an
            error if no format recognises it.
        find_video: Gives the video that a cell names, or for "" the one that the file is named
            after. It gives None if the task has no such video.
    """

    path: Path
    settings: TaskFile = field(default_factory=TaskFile)
    notes: Notes = field(default_factory=Notes)
    step_names: Mapping[str, str] = field(default_factory=dict)
    feature_shape: tuple[int, ...] = ()
    expected: bool = False
    find_video: Callable[[str], RecordingFiles | None] = field(
        default_factory=lambda: lambda _: None
    )

    @cached_property
    def content(self) -> bytes:
        """The file's bytes."""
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
        """The text's lines, the empty ones included, so that `lines[0]` is row 1."""
        tables.check_row_number(self.text.count("\n"), self.path)
        return self.text.split("\n")

    @cached_property
    def sheets(self) -> dict[str, list[TableRow]]:
        """The file as tables: a workbook's sheets by title, or the one table of a text file."""
        if self.content.startswith(b"PK\x03\x04"):
            return tables.read_sheets(self.path, self.notes)
        return {"": list(tables.split_rows(self.text, self.path))}

    @cached_property
    def delimiter(self) -> str | None:
        """What separates the cells: a tab, `;`, `|` or `,`. None stands for spaces."""
        return tables.delimiter_of(self.text)

    @property
    def spaced(self) -> bool:
        """Whether nothing but spaces separates the cells."""
        return bool(self.text) and self.delimiter is None

    @cached_property
    def first_rows(self) -> list[TableRow]:
        """The top of each table, for telling formats apart."""
        if not self.text:
            return [row for rows in self.sheets.values() for row in rows[:HEAD_ROWS]]
        rows: list[TableRow] = []
        with suppress(FormatError):  # It may not be a table. If it is, reading it will fail.
            rows.extend(islice(tables.split_rows(self.text, self.path), HEAD_ROWS))
        return rows

    @cached_property
    def rows(self) -> list[TableRow]:
        """The first table that is not empty, without its empty rows.

        `row[i]` is the text of cell i, or "" past the row's end. `row.cells` has them all, and
        `row.number` is the row's number as an editor shows it.
        """
        return next((rows for rows in self.sheets.values() if rows), [])

    def note(self, decision: str) -> None:
        """Record what was skipped or assumed in this file.

        Args:
            decision: A sentence with no full stop, such as "Titles were skipped".
        """
        self.notes.add(decision, self.path.name)

    def error(self, row: int | str, cause: str) -> FormatError:
        """Make an error that names the file and the place in it.

        Args:
            row: The row's number, from 1, or words for another place, such as "task 3".
            cause: What is wrong and how to mend it, with no full stop.

        Returns:
            The error, for the reader to raise.
        """
        place = f"row {row}" if isinstance(row, int) else row
        return FormatError(f"{self.path}, {place}: {cause}.")

    def time(
        self, row: int | str, text: str, decimal: str | None = ".", unit: float = 1.0
    ) -> float:
        """Read a time, such as 83.5, 1:23.5, 00:01:23,500 or 1m 23.5s.

        Args:
            row: The row's number, from 1, or words for another place, such as "task 3".
            text: The time as written.
            decimal: The file's decimal mark, "." or ",", or None if it is not known. It matters
                only for numbers such as 1,234, where the mark might group thousands.
            unit: The seconds in a number that has no unit: 0.001 for milliseconds.

        Returns:
            The time in seconds.

        Raises:
            FormatError: The text is no time, is negative, or could mean two times.
        """
        try:
            return parse_time(text, decimal, unit)
        except ValueError as error:
            raise self.error(row, str(error)) from error

    def step(
        self, row: int | str, name: str, start: float | str, end: float | str, fps: float = 0
    ) -> Step:
        """Make a step, after checking the order of its times.

        Args:
            row: The row's number, from 1, or words for another place, such as "task 3".
            name: The step's name.
            start: Its start, as text for `time` or in the unit of the annotation's times.
            end: Its end, in the same way.
            fps: With a rate, they are its first and last frame, counted from 1.

        Returns:
            The step.

        Raises:
            FormatError: A text is no time, or the step ends before it starts.
        """
        start, end = (self.time(row, one) if isinstance(one, str) else one for one in (start, end))
        if end < start:
            cause = f"the step ends at {end:g}, before its start at {start:g}; correct its times"
            raise self.error(row, cause)
        return Step(name, max(start - 1, 0) / fps, end / fps) if fps else Step(name, start, end)


@dataclass(frozen=True)
class Format:
    """One kind of annotation file. `help(supfl_core.datasets.formats)` shows how to add one.

    Attributes:
        title: The format's name, as the message about an unknown file lists it.
        recognises: Whether a file is in this format. It is asked about files of every kind, so
            it should look at little: `source.head` or `source.first_rows`.
        read: Gives an `Annotation` for each video and person in a file that was recognised. It
            raises `source.error(...)` for a fault in the file.
        names_videos: Whether the file says which videos it is about, in `Annotation.video`.
            Otherwise it must be named after its video.
    """

    title: str
    recognises: Callable[[Source], bool]
    read: Callable[[Source], Iterable[Annotation]]
    names_videos: bool = False

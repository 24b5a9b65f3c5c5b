"""Reading a task's annotation files, and handing each video what is said about it."""

import difflib
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from urllib.parse import unquote

from supfl_core.base.annotations import Mark, Step
from supfl_core.base.errors import ColumnsError, FormatError, InputError
from supfl_core.base.limits import MAX_ANNOTATION_BYTES
from supfl_core.base.notes import Notes
from supfl_core.datasets.files import Files
from supfl_core.datasets.folder.layout import Layout, RecordingFiles, is_task_wide, role_of
from supfl_core.datasets.folder.names import VideoNames, breakfast_name, video_name
from supfl_core.datasets.formats import FORMATS, detect
from supfl_core.datasets.formats.cues import is_speech_or_telemetry, was_read_as_speech
from supfl_core.datasets.formats.roles import TableColumn
from supfl_core.datasets.formats.source import Annotation, Source
from supfl_core.datasets.options import TaskFile
from supfl_core.datasets.parsing.text import quoted
from supfl_core.video import probe
from supfl_core.video.files import open_video

_ONLY_FOR_ANNOTATIONS = (".vtt", ".srt", ".eaf")
_MISSING = "Labels for videos that are not in the task were left out"
_SPEECH = (
    "Files that read as subtitles, a transcript or telemetry were not taken as steps (to use one "
    "as steps, move it into a folder named annotations)"
)
_UNKNOWN = (
    "Files with no annotations in a known format were not read (to use one, save its steps as a "
    "table with the header video,start,end,step)"
)
_PIECE = re.compile(r'[^,;|"\t\n<>]{1,300}')
_SEARCHED_CHARACTERS = 2**18
_FRAME = re.compile(r"frame[ _-]?(\d{1,9})\.(jpe?g|png)", re.I)
_PERSON = re.compile(r"user[ _-]?\d+", re.I)


class AnnotationFiles:
    """The files of a task's `layout` that say something of the recordings that are `ours`."""

    def __init__(
        self, layout: Layout, ours: Sequence[RecordingFiles], settings: TaskFile, notes: Notes
    ) -> None:
        self._layout, self._settings, self._notes = layout, settings, notes
        self._ours = {one.name: one for one in ours}
        self._names = VideoNames({*self._ours, *(one.name for one in layout.recordings)})
        self._renamed = {
            (path.parent, video_name(path)): one.name
            for one in ours
            if (path := one.features or one.video) and one.name != video_name(path)
        }
        self._shared_names = {name for _, name in self._renamed}
        self._in_breakfast: dict[str, list[str]] = defaultdict(list)
        """The videos that each of Breakfast's label files is for. A stereo camera has two."""
        names = {one.video: one.name for one in ours}
        for one in layout.recordings:
            if one.video and not one.features and (label := breakfast_name(one.video)):
                self._in_breakfast[label] += [names[one.video]] if one.video in names else []
        self._unmatched: list[Path] = []

    def read(
        self, ids: dict[str, str], inner: Sequence[Annotation], files: Files
    ) -> list[Annotation]:
        """All annotations in the order of precedence, each with its `video` and `path`.

        The `inner` ones, from the recordings' own files, go after annotation files. Then come
        keyframe folders, and last the chapters inside the videos that nothing else annotates.
        `ids` has the steps' names by their ids.
        """
        found = self._in_files(ids) + [one for one in inner if one.video in self._ours]
        for folder, marks in _keyframes(self._layout, files, self._notes):
            found += self._filed([marks], folder, None)
        annotated = {one.video for one in found}
        for name, one in self._ours.items():
            if one.video and name not in annotated and (steps := _chapters(one.video)):
                self._notes.add("Chapters inside these video files were taken as their steps", name)
                found.append(Annotation(name, steps, path=one.video))
        return found

    def attributes(self) -> dict[str, dict[str, str]]:
        """Each video's row of recordings.csv, as text by the columns' titles."""
        if not self._layout.attributes:
            return {}
        source = Source(path := self._layout.attributes[0], notes=self._notes)
        titled = (
            (row, column.index)
            for row in source.first_rows
            for column in sorted(map(TableColumn, count(), row.cells), key=lambda one: one.rank)
            if column.role == "video" and len(row.cells) > 1
        )
        header, videos = next(titled, (None, 0))
        if header is None:
            raise FormatError(f"{path} needs a header with a `video` column, as in video,person.")
        found: dict[str, dict[str, str]] = {}
        for row in (row for row in source.rows if row.number > header.number and row[videos]):
            if len(row.cells) > header.width:
                raise source.error(row.number, "there are more cells than titles; quote any comma")
            cells = {title: row[i] for i, title in enumerate(header.cells) if i != videos}
            cells = {title: cell for title, cell in cells.items() if title and cell}
            if (name := self._named(row[videos], path)) is None and not self._layout.single:
                self._notes.add(f"{path.name} lists videos that are not in the task", row[videos])
            elif name and found.setdefault(name, cells) != cells:
                raise source.error(row.number, f"{name} has another row above; keep one")
        return found

    def _in_files(self, ids: dict[str, str]) -> list[Annotation]:
        def precedence(path: Path) -> tuple[bool, bool, int]:
            return not is_task_wide(path), not self._in_their_folder(path), len(path.stem)

        own, borrowed, questions = list[Annotation](), list[Annotation](), []
        for path in sorted(self._layout.annotations, key=precedence):
            for video in self._videos_of(path):
                array = self._ours[video].array if video else None
                meant = is_task_wide(path) or self._in_their_folder(path)
                expected = meant or path.suffix.lower() in _ONLY_FOR_ANNOTATIONS
                shape, find = array.table_shape if array else (), partial(self._find_video, video)
                source = Source(path, self._settings, self._notes, ids, shape, expected, find)
                try:
                    # A file may be about other videos too, as ELAN's can be. Their own go first.
                    for one in self._filed(self._read(source, video, meant), path, video):
                        (own if video in (None, one.video) else borrowed).append(one)
                except (InputError, OSError) as error:
                    if not (video or is_task_wide(path) or self._mentions_a_video(source)):
                        self._note_skipped(error)
                    elif isinstance(error, ColumnsError) and not expected:
                        questions.append((video, error))
                    else:
                        raise
        annotated = {one.video for one in own + borrowed}
        # A stray table is asked about only if nothing else annotates its video, or the task.
        for video, question in questions:
            if not (video in annotated if video else annotated):
                raise question
            self._note_skipped(question)
        if self._unmatched:
            first, waiting = self._unmatched[0], self._ours.keys() - annotated or self._ours
            (nearest,) = difflib.get_close_matches(first.stem, waiting, n=1, cutoff=0)
            self._notes.add(_MISSING, *(path.name for path in self._unmatched))
            self._notes.add(
                f"Annotation files are matched by name, so one for the video {nearest} must be "
                f"called {nearest}{first.suffix}"
            )
        return own + borrowed

    def _in_their_folder(self, path: Path) -> bool:
        folders = path.parts[len(self._layout.root.parts) : -1]
        return any(role_of(Path(folder)) == "annotations" for folder in folders)

    def _videos_of(self, path: Path) -> Sequence[str | None]:
        """The videos to read a file for. None stands for those that the file itself names."""
        if (label := path.name.partition(".")[0]) in self._in_breakfast:
            return self._in_breakfast[label]
        video = self._names.of_file(path)
        video = self._renamed.get((path.parent, video or ""), video)
        if video in self._ours:
            return [video]
        if is_task_wide(path) or not (video or self._layout.single):
            return [None]
        if video in self._shared_names:
            self._notes.add("Files that could be for several videos were not read", path.name)
        return []

    def _read(self, source: Source, video: str | None, meant: bool) -> list[Annotation]:
        """`meant` says that the file's name or folder declares it to be ground truth."""
        path, found = source.path, []
        if not meant and path.stat().st_size > MAX_ANNOTATION_BYTES:
            source.note("Files too large to be annotations were not read")
        elif not meant and is_speech_or_telemetry(source):
            source.note(_SPEECH)
        elif (known := detect(source)) is None:
            if (video or is_task_wide(path)) and source.expected and source.rows:
                raise _unknown(source)
            source.note(_UNKNOWN)
        elif not (video or known.names_videos or is_task_wide(path)):
            self._unmatched.append(path)
        elif not (found := list(known.read(source))):
            source.note("These annotation files have no steps or marks")
        elif not meant and was_read_as_speech(source, found):
            source.note(_SPEECH)
            return []
        return found

    def _filed(self, found: Sequence[Annotation], path: Path, own: str | None) -> list[Annotation]:
        """Those that are about our videos. `own` is the one that the file is named after."""
        cells, single = {one.video for one in found}, self._layout.single
        if "" in cells and own is None and is_task_wide(path) and not single:
            if len(self._ours) != 1:
                raise FormatError(
                    f"{path} does not say which video each row is for. Give it a header with a "
                    "`video` column, as in video,start,end,step."
                )
            (own,) = self._ours
        named = {cell: self._named(cell, path) for cell in cells if cell}
        if own is not None and list(named.values()) == [None]:
            decision = "Files that name another video were taken for the one they are named after"
            self._notes.add(decision, path.name)
            named = {}
        filed = []
        for one in found:
            if (name := named.get(one.video, own)) and name in self._ours:
                filed.append(replace(one, video=name, path=path))
            elif name is None and one.video and not single:
                self._notes.add(_MISSING, one.video)
            elif name is None and not single:
                self._unmatched.append(path)
        return filed

    def _mentions_a_video(self, source: Source) -> bool:
        """Whether a file that is named after no video has anything to do with the task."""
        try:
            pieces = _PIECE.findall(source.text[:_SEARCHED_CHARACTERS])
            # In a line of words only the first can be a video's name, and not the article in it.
            width = 1 if source.text else None
            pieces += [cell for row in source.first_rows for cell in row.cells[:width]]
        except (InputError, OSError):
            return False
        spellings = {unquote(piece).strip() for piece in pieces}
        return any(self._names.of_cell(spelling) for spelling in spellings if spelling)

    def _note_skipped(self, error: Exception) -> None:
        cause = str(error).replace(f"{self._layout.root}{os.sep}", "").rstrip(".")
        self._notes.add("Files that could not be read were skipped", cause)

    def _find_video(self, own: str | None, cell: str) -> RecordingFiles | None:
        return self._ours.get((self._names.of_cell(cell) if cell else own) or "")

    def _named(self, cell: str, path: Path) -> str | None:
        name = self._names.of_cell(cell)
        if name not in self._shared_names:
            return name
        parts = tuple(cell.replace("\\", "/").split("/")[:-1])
        matches = [
            renamed
            for (folder, shared), renamed in self._renamed.items()
            if shared == name and parts and folder.parts[-len(parts) :] == parts
        ]
        if len(matches) != 1:
            raise FormatError(
                f"{path} names {cell!r}, and several videos have that name. "
                "Write the video's folder before it."
            )
        return matches[0]


def _unknown(source: Source) -> FormatError:
    first = source.rows[0]
    titles = ", ".join(dict.fromkeys(known.title for known in FORMATS))
    return source.error(
        first.number,
        f"{quoted(','.join(first.cells))} starts no known format. A table needs the header "
        f"video,start,end,step or video,time. SupFL reads: {titles}",
    )


def _keyframes(layout: Layout, files: Files, notes: Notes) -> Iterator[tuple[Path, Annotation]]:
    """Marks given as pictures, VIDEO/PERSON/Frame<N>.jpeg, as the VSUMM data sets have them.

    Gives each person's folder and marks. Folders that hold none are reported as not read.
    """
    names = VideoNames(one.name for one in layout.recordings)
    for folder in layout.others:
        if role_of(folder) == "keyframes":
            of_videos = files.children(folder)[1]
        else:
            of_videos = [folder] if names.of_cell(folder.name) else []
        found = [marks for video in of_videos for marks in _people(video, files, notes)]
        if not found and not layout.single:
            notes.add("These folders were not read (sensors go in signals/)", folder.name)
        yield from found


def _people(video: Path, files: Files, notes: Notes) -> Iterator[tuple[Path, Annotation]]:
    folders = files.children(video)[1]
    # Programs' summaries are published beside the people's, which are user1, user2 and so on.
    numbered = [folder for folder in folders if _PERSON.fullmatch(folder.name)]
    for folder in folders:
        frames = filter(None, (_FRAME.fullmatch(path.name) for path in files.children(folder)[0]))
        marks = tuple(Mark(max(int(frame[1]) - 1, 0)) for frame in frames)
        if marks and numbered and folder not in numbered:
            notes.add("Keyframe folders beside user1, user2… were not taken as people", folder.name)
        elif marks:
            yield folder, Annotation(video.name, marks=marks, user=folder.name, in_frames=True)


def _chapters(path: Path) -> tuple[Step, ...]:
    """The chapters inside an MP4 or MKV. A file that does not open has none."""
    try:
        with open_video(path) as (container, _):
            chapters = container.chapters()
        origin = probe(path).origin if chapters else 0
    except FormatError:
        return ()
    steps = []
    for chapter in chapters:
        tick = float(chapter["time_base"] or 0)
        start, end = (max(at * tick - origin, 0.0) for at in (chapter["start"], chapter["end"]))
        tags = {key.lower(): value for key, value in chapter["metadata"].items()}
        if end > start:
            steps.append(Step(tags.get("title", ""), start, end))
    return tuple(steps)

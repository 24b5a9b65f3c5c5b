"""Reading a task's annotation files, and handing each video what is said about it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from supfl_core.base.errors import FormatError
from supfl_core.base.notes import Notes
from supfl_core.datasets.folder.layout import Layout, Recording, is_task_wide, role_of
from supfl_core.datasets.folder.step_names import StepNames
from supfl_core.datasets.folder.task_file import TaskFile
from supfl_core.datasets.folder.video_names import Names, video_name
from supfl_core.datasets.formats import FORMATS, detect
from supfl_core.datasets.formats.source import Annotation, Format, Source
from supfl_core.datasets.parsing.text import quoted

_ONLY_FOR_ANNOTATIONS = (".vtt", ".srt", ".eaf")
_MISSING = "Labels for videos that are not in the task were left out"


class Annotations:
    """By video and then by file, in the order of precedence."""

    def __init__(self, layout: Layout, ours: Sequence[Recording], notes: Notes) -> None:
        self.by_video: dict[str, dict[Path, list[Annotation]]] = defaultdict(dict)
        self._layout, self._notes = layout, notes
        self._ours = {one.name: one for one in ours}
        self._names = Names({*self._ours, *(one.name for one in layout.recordings)})
        self._renamed = {
            (path.parent, video_name(path)): one.name
            for one in ours
            if (path := one.features or one.video) and one.name != video_name(path)
        }
        self._shared_names = {name for _, name in self._renamed}

    def __iter__(self) -> Iterator[tuple[str, Annotation]]:
        """Every annotation, with its video's name."""
        for name, by_file in self.by_video.items():
            yield from ((name, one) for found in by_file.values() for one in found)

    def add(self, path: Path, found: Sequence[Annotation], video: str | None = None) -> None:
        """File what `path` says. `video` is the one that the file is named after."""
        named = {cell: self._named(cell, path) for cell in {one.video for one in found} if cell}
        if video is not None and list(named.values()) == [None]:
            decision = "Files that name another video were taken for the one they are named after"
            self._notes.add(decision, path.name)
            named = {}
        for annotation in found:
            name = named.get(annotation.video, video)
            if name in self._ours:
                self.by_video[name].setdefault(path, []).append(annotation)
            elif name is None and not self._layout.single:
                self._notes.add(_MISSING, annotation.video or path.name)

    def read_files(self, settings: TaskFile, step_names: StepNames) -> None:
        def precedence(path: Path) -> tuple[bool, bool, int]:
            beside = not _in_annotation_folder(path, self._layout.root)
            return not is_task_wide(path), beside, len(path.stem)

        for path in sorted(self._layout.annotations, key=precedence):
            video = self._names.of_file(path)
            video = self._renamed.get((path.parent, video or ""), video)
            if video in self._ours or is_task_wide(path) or not (video or self._layout.single):
                array = self._ours[video].array if video in self._ours else None
                expected = is_task_wide(path) or path.suffix.lower() in _ONLY_FOR_ANNOTATIONS
                expected = expected or _in_annotation_folder(path, self._layout.root)
                shape = array.table_shape if array else ()
                names = step_names.for_file(path)
                find = partial(self._find_video, video)
                self._read(Source(path, settings, self._notes, names, shape, expected, find), video)
            elif video in self._shared_names:
                self._notes.add("Files that could be for several videos were not read", path.name)

    def _read(self, source: Source, video: str | None) -> None:
        path = source.path
        known = self._detect(source, ours=video is not None or is_task_wide(path))
        if known is None:
            return
        if video is None and not known.names_videos and not is_task_wide(path):
            self._notes.add(_MISSING, path.name)
            return
        found = list(known.read(source))
        nameless = any(not annotation.video for annotation in found)
        if nameless and video is None and is_task_wide(path) and not self._layout.single:
            if len(self._ours) != 1:
                raise FormatError(
                    f"{path} does not say which video each row is for. Give it a header with a "
                    "`video` column, as in video,start,end,step."
                )
            (video,) = self._ours
        if not found:
            self._notes.add("These annotation files have no steps or marks", path.name)
        self.add(path, found, video)

    def _detect(self, source: Source, ours: bool) -> Format | None:
        """The file's format. Faults are errors only in files whose name makes them `ours`."""
        try:
            if known := detect(source):
                return known
            if ours and source.expected and source.rows:
                raise _unknown(source)
        except (FormatError, OSError) as error:
            if ours:
                raise
            self._notes.add("Files that could not be read were skipped", str(error).rstrip("."))
            return None
        self._notes.add("Files with no annotations in a known format", source.path.name)
        return None

    def _find_video(self, own: str | None, cell: str) -> Recording | None:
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


def _in_annotation_folder(path: Path, root: Path) -> bool:
    top, *below = path.parts[len(root.parts) :]
    return bool(below) and role_of(Path(top)) == "annotations"


def _unknown(source: Source) -> FormatError:
    first = source.rows[0]
    titles = ", ".join(dict.fromkeys(known.title for known in FORMATS))
    return source.error(
        first.number,
        f"{quoted(','.join(first.cells))} starts no known format. A table needs the header "
        f"video,start,end,step or video,time. SupFL reads: {titles}",
    )

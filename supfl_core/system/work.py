"""Finding the folder of a task's work, and which of it belongs to which recording.

The folder is named after the task's name and path. Its catalogue lists each recording that the task
has had, by content, so marks follow a video that is renamed and leave one that is replaced.

Finding writes nothing. A task with no work of its own reads that of a task on the same recordings
that is gone from its path. It may be that task, renamed, or a copy of one on an unplugged drive. So
the first edit moves the work only if the directory is the very same, and otherwise copies it.
"""

import json
import shutil
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, TypeAlias

from supfl_core.base.content import Content, agreement, fingerprint
from supfl_core.base.errors import FormatError, StorageError
from supfl_core.system.escaping import numbered_names, safe_name
from supfl_core.system.storage import draft_folder
from supfl_core.system.stored import StoredFile

WorkKind: TypeAlias = Literal["task", "video", "path", "names"]
_LOCK_SECONDS = 20
_HASH_LENGTH = 10


@dataclass(frozen=True)
class Recording:
    """A recording that the task has or had, under the name that it was last seen with.

    One that is put `aside` holds a second set of marks, which no video gets by itself.
    """

    name: str
    content: Content
    aside: bool = False
    earlier_names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Catalogue:
    """What a folder of work is about.

    Attributes:
        kind: A task, a video that was opened alone, a path that is yet to be opened, or a task of
            the first release, which kept only the names of its videos.
        path: Where the task was last seen. Empty for one made in memory.
        entries: The recordings, by the stem that the names of their files of marks begin with.
        directory: The device and inode of `path`, which a renaming keeps and a copy does not.
        settled: The other folders of work that this one came from, took over, or declined.
        key: Names the task's jobs. Unlike the folder's name, it stays when the task is renamed.
        earlier_names: What the task was called before, as its stored runs still call it.
    """

    kind: WorkKind = "task"
    name: str = ""
    path: str = ""
    entries: Mapping[str, Recording] = field(default_factory=dict)
    directory: str = ""
    settled: tuple[str, ...] = ()
    key: str = ""
    earlier_names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if any("/" in stem or "\\" in stem for stem in self.entries):
            raise ValueError("a stem is no file's name")

    @classmethod
    def of(
        cls, kind: WorkKind, name: str, path: Path | None, contents: Mapping[str, Content]
    ) -> Self:
        """Describe what is being opened. `contents` has each recording by its name."""
        entries = {free_stem(each[0], ()): Recording(*each) for each in contents.items()}
        status = path.stat() if path and path.is_dir() else None
        directory = f"{status.st_dev}:{status.st_ino}" if status else ""
        return cls(kind, name, str(path.resolve()) if path else "", entries, directory)

    @classmethod
    def in_folder(cls, folder: Path) -> "Catalogue":
        if stored := CATALOGUE.read(folder):
            return stored
        names: dict[str, Content] = {name: {} for name in _released_videos(folder)}
        return cls.of("names", _task_name(folder), None, names)

    @property
    def contents(self) -> dict[str, Content]:
        return {each.name: each.content for each in self.entries.values()}

    @property
    def is_gone(self) -> bool:
        with suppress(OSError):
            return bool(self.path) and not Path(self.path).exists()
        return False

    def shared_with(self, opened: "Catalogue") -> int:
        """How many of the opened recordings it has, by their content if it knows that."""
        contents = opened.contents
        return sum(
            self.kind == "names" or any(agreement(contents[name], self.entries[stem].content))
            for name, stem in match(self.entries, contents).items()
        )


CATALOGUE = StoredFile[Catalogue]("recordings.json", "recordings", 2, Catalogue)


class OtherWork(NamedTuple):
    """Another folder of work, which is about `shared` of the same videos."""

    folder: Path
    catalogue: Catalogue
    shared: int

    @property
    def title(self) -> str:
        return self.catalogue.path or self.catalogue.name


@dataclass(frozen=True)
class Work:
    """Where a task's work is.

    Attributes:
        folder: Where it is read. Write to it only as `claim` or `editing` gives it.
        own_folder: Where it is kept once it is claimed.
        catalogue: As it would be written now.
        stems: Each video's key in `catalogue.entries`, by the video's name.
        opened: What it was looked up for.
        problem: Why the catalogue cannot be read, if so. Videos are then told apart by name.
    """

    folder: Path
    own_folder: Path
    catalogue: Catalogue
    stems: Mapping[str, str]
    opened: Catalogue
    problem: str = ""

    @classmethod
    def find(cls, home: Path, opened: Catalogue) -> Self:
        """Find the work on what is `opened` among the folders in `home`."""
        own = _own_folder(home, opened)
        folder = own if has_work(own) or not opened.path else _earlier_folder(own, opened) or own
        try:
            stored, problem = CATALOGUE.read(folder) or Catalogue(), ""
        except FormatError as error:
            stored, problem = Catalogue(), str(error)
        entries, stems = dict(stored.entries), match(stored.entries, opened.contents)
        for name, content in opened.contents.items():
            stem = stems[name] = stems.get(name) or free_stem(name, entries)
            known = entries.get(stem, Recording(name, {}))
            content = {**known.content, **{part: key for part, key in content.items() if key}}
            entries[stem] = Recording(name, content, earlier_names=_earlier_names(known, name))
        catalogue = replace(
            opened,
            entries=entries,
            settled=stored.settled,
            key=stored.key or fingerprint(own.name, sorted(opened.contents.items())),
            earlier_names=_earlier_names(stored, opened.name),
        )
        return cls(folder, own, catalogue, stems, opened, problem)

    def claim(self) -> Self:
        """Make the work the task's own, and bring its catalogue up to date."""
        if self.problem or self.catalogue == CATALOGUE.read(self.own_folder):
            return self
        with locked(home := self.folder.parent):
            work = self.find(home, self.opened)
            own, catalogue = work.own_folder, work.catalogue
            stored = CATALOGUE.read(work.folder) or Catalogue()
            if work.folder != own:
                if work.opened.is_gone:  # Renamed while it was open, and edited under its new name.
                    return work
                shutil.rmtree(own, ignore_errors=True)  # It holds no work.
                if stored.directory == catalogue.directory != "":
                    work.folder.rename(own)
                else:
                    with draft_folder(home) as draft:
                        shutil.copytree(work.folder, draft / "work").rename(own)
                catalogue = replace(catalogue, settled=(*catalogue.settled, work.folder.name))
            CATALOGUE.write(own, catalogue)
        return replace(work, folder=own, catalogue=catalogue)

    @contextmanager
    def editing(self) -> Iterator[Self]:
        """Yield the claimed work, and keep other writers out. Reading needs neither."""
        with locked(self.folder.parent):
            yield self.claim()

    def change_catalogue(self, **changes: Any) -> None:
        """Call it while `editing`. A catalogue that cannot be read is not replaced."""
        stored = CATALOGUE.read(self.folder) or self.catalogue
        CATALOGUE.write(self.folder, replace(stored, **changes))

    def others(self) -> list[OtherWork]:
        """Work on the same videos that was neither taken over nor declined, the closest first."""
        found = [
            other
            for other in _sharing(self.own_folder, self.opened)
            if has_work(other.folder)
            if other.folder.name not in (self.folder.name, *self.catalogue.settled)
            # An original is not offered the work of its copy, unless that is all that is left.
            if other.catalogue.is_gone or self.folder.name not in other.catalogue.settled
        ]
        return sorted(found, key=lambda other: -other.shared)

    def settle(self, other: OtherWork) -> None:
        """Stop offering the `other` work."""
        with self.editing() as work:
            work.change_catalogue(settled=(*work.catalogue.settled, other.folder.name))

    def set_aside(self, path: Path) -> Path:
        """Rename a file that cannot be read, so that work can go on and the file is still there."""
        with self.editing() as work:
            path = work.folder / path.relative_to(self.folder)
            paths = map(path.with_name, numbered_names(f"{path.stem}.set-aside"))
            return path.rename(next(each for each in paths if not each.exists()))

    def todays_name(self, earlier: str) -> str:
        """What the video that had this name is called now."""
        # The second release kept no earlier names, but a stem is made from the first.
        first = None if earlier in self.stems else free_stem(earlier, ())
        for name, stem in self.stems.items():
            if stem == first or earlier in self.catalogue.entries[stem].earlier_names:
                return name
        return earlier


def folder_with_marks(folder: Path) -> Path:
    """That of a task. A video that was opened alone has its marks in the work of its folder."""
    video = CATALOGUE.read(folder)
    if video and video.kind == "video":
        for around in Path(video.path).parents:
            opened = Catalogue.of("task", around.name, around, video.contents)
            if has_work(found := Work.find(folder.parent, opened).folder):
                return found
    return folder


def match(entries: Mapping[str, Recording], contents: Mapping[str, Content]) -> dict[str, str]:
    """Find the stem of each video that has an entry.

    A video keeps the entry of its name unless all that can be compared has changed. An entry of
    another name must agree in every part: two recordings may well share a signal that is constant.
    """
    named, holding = defaultdict(list), defaultdict(list)
    for stem, entry in entries.items():
        if not entry.aside:
            named[entry.name].append(stem)
            for part in entry.content.items():
                holding[part].append(stem)
    stems = {}
    for name, content in contents.items():
        verdicts = {stem: agreement(content, entries[stem].content) for stem in named[name]}
        same = [stem for stem, parts in verdicts.items() if any(parts)]
        if same := same or [stem for stem, parts in verdicts.items() if not parts]:
            stems[name] = same[-1]
    taken = set(stems.values())
    for name in [name for name in contents if name not in stems]:
        for stem in (stem for part in contents[name].items() for stem in holding[part]):
            parts = agreement(contents[name], entries[stem].content)
            if stem not in taken and parts and all(parts):
                stems[name] = stem
                taken.add(stem)
                break
    return stems


def free_stem(name: str, taken: Container[str]) -> str:
    """The stem for a new recording. The first of a name has the one that the release gave it."""
    # Cut by bytes, which is how file systems limit a name.
    readable = safe_name(name).encode()[:80].decode(errors="ignore")
    stems = numbered_names(f"{readable}-{fingerprint(name)[:_HASH_LENGTH]}")
    return next(stem for stem in stems if stem not in taken)


def has_work(folder: Path) -> bool:
    return any(path.name != CATALOGUE.name and path.is_file() for path in folder.rglob("[!.]*"))


@contextmanager
def locked(home: Path) -> Iterator[None]:
    """Keep other threads and processes out of a folder. The holder may take it again."""
    from filelock import FileLock  # It loads asyncio, which readers should not wait for.

    try:
        home.mkdir(parents=True, exist_ok=True)
        lock = FileLock(home / ".lock", is_singleton=True)
        with lock.acquire(_LOCK_SECONDS, poll_interval=0.005):
            yield
    except OSError as error:
        reason = error.strerror or "another program holds its lock"
        raise StorageError(f"Could not write to {home}: {reason}.") from error


def _earlier_names(known: Recording | Catalogue, name: str) -> tuple[str, ...]:
    return tuple(sorted({*known.earlier_names, known.name} - {"", name}))


def _own_folder(home: Path, opened: Catalogue) -> Path:
    """A new directory with other recordings does not inherit the work of one that had its path."""
    name = _folder_name(opened.name, opened.path)
    folders = sorted(home.glob(f"{name}*"))
    for folder in folders:
        try:
            theirs = CATALOGUE.read(folder) or Catalogue()
        except FormatError:
            return folder
        # A drive gets another device number when it is plugged in again.
        inodes = {each.directory.partition(":")[2] for each in (theirs, opened)}
        if "" in inodes or len(inodes) == 1 or theirs.shared_with(opened):
            return folder
    if folders and len(opened.entries) == 1:  # A video that was opened alone may be a new one.
        return folders[0]
    return next(home / each for each in numbered_names(name) if home / each not in folders)


def _earlier_folder(own: Path, opened: Catalogue) -> Path | None:
    """The work that this task had under another path, if there is any."""

    def is_same_task(folder: Path, theirs: Catalogue, shared: int) -> bool:
        if theirs.kind == "names":
            return _was_renamed_to(folder, Path(opened.path))
        if opened.is_gone:
            return own.name in theirs.settled
        # Most of its recordings must be here. In the same directory, a video opened alone will do.
        if theirs.directory == opened.directory != "" and theirs.path != opened.path:
            return 2 * shared > min(len(theirs.entries), len(opened.entries))
        return theirs.is_gone and 2 * shared > len(theirs.entries)

    found = [other for other in _sharing(own, opened) if is_same_task(*other)]
    # A task with no marks or models may still have jobs and runs, which its catalogue leads to.
    found = [other for other in found if has_work(other.folder) or not CATALOGUE.path(own).exists()]
    if known := [other for other in found if other.catalogue.kind != "names"]:
        # Of a task that was moved twice, the later work came from the earlier.
        earlier = {name for other in known for name in other.catalogue.settled}
        return max(
            known, key=lambda o: (has_work(o.folder), o.folder.name not in earlier, o.shared)
        ).folder
    return found[0].folder if len(found) == 1 else None


def _sharing(own: Path, opened: Catalogue) -> Iterator[OtherWork]:
    """The other folders that are about some of the same recordings."""
    for folder in sorted(set(own.parent.glob("[!.]*")) - {own}):
        with suppress(FormatError):
            theirs = Catalogue.in_folder(folder)
            shared = theirs.shared_with(opened)
            if (theirs.kind, opened.kind) == ("names", "task"):
                if 2 * shared > min(len(theirs.entries), len(opened.entries)):
                    yield OtherWork(folder, theirs, shared)
            # What was at this path may be these recordings before they were converted.
            elif theirs.kind == opened.kind and (shared or theirs.path == opened.path != ""):
                yield OtherWork(folder, theirs, shared)


# The first release kept no catalogue. Its work goes to the videos of the same names, and follows
# their content from the first edit on. `marking.files` reads the files in it.


def _folder_name(task: str, path: str) -> str:
    """The name of the folder of a task's work, then as now."""
    return f"{safe_name(task)[:40]}-{fingerprint(task, path)[:_HASH_LENGTH]}"


def _task_name(folder: Path) -> str:
    return folder.name[: -_HASH_LENGTH - 1]


def _released_videos(folder: Path) -> set[str]:
    """The videos that were marked, corrected or trained on."""
    from safetensors import SafetensorError, safe_open

    names: set[str] = set()
    for path in (*folder.glob("marks/[!.]*.*.json"), *folder.glob("models/[!.]*.supfl")):
        with suppress(OSError, ValueError, LookupError, TypeError, SafetensorError):
            if path.suffix == ".json":
                names.add(json.loads(path.read_bytes())["video"])
                continue
            with safe_open(path, framework="numpy") as model:
                names.update(json.loads(model.metadata()["supfl"])["trained_on"])
    return names


def _was_renamed_to(work: Path, task: Path) -> bool:
    """Whether the folder of this work lay beside `task` and is gone, and `task` was renamed since.

    The old path cannot be read from the hash in the work's name, but a guess can be checked. Many
    tasks name their videos alike, so `task` must show a renaming too: that sets the time of a
    folder's last change, and leaves the time at which its content was modified.
    """
    name = _task_name(work)
    with suppress(OSError):
        status = task.stat()
        last_edit = max(path.stat().st_mtime_ns for path in work.glob("*/*"))
        if status.st_ctime_ns > status.st_mtime_ns and status.st_ctime_ns >= last_edit:
            for old in (name, name.replace("_", " ")):
                path = task.with_name(old + ("" if task.is_dir() else task.suffix))
                if _folder_name(old, str(path)) == work.name:
                    return not path.exists()
    return False

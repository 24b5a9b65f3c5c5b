"""Finding the folder of a task's work, and which of it belongs to which recording.

The folder is named after the task's name and path. Its catalogue lists each recording that the task
has had, by content, so marks follow a video that is renamed and leave one that is replaced.

Finding writes nothing. A task with no work of its own reads that of a task on the same recordings
that is gone from its path. It may be that task, renamed, or a copy of one on an unplugged drive. So
the first edit moves the work only if the directory is the very same, and otherwise copies it.
"""

import itertools
import shutil
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

from supfl_core.base.content import Content, agreement, fingerprint
from supfl_core.base.errors import FormatError, StorageError
from supfl_core.base.text import safe_name
from supfl_core.system import released_work
from supfl_core.system.storage import draft_folder, parse_document, reading, write_document

CATALOGUE, _KIND, _VERSION = "recordings.json", "recordings", 2
_LOCK_SECONDS = 20

T = TypeVar("T")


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
        kind: A task, a video that was opened alone, or a path that is yet to be opened.
        path: Where the task was last seen. Empty for one made in memory.
        entries: The recordings, by the stem that the names of their files of marks begin with.
        directory: The device and inode of `path`, which a renaming keeps and a copy does not.
        settled: The other folders of work that this one came from, took over, or declined.
        key: Names the task's jobs. Unlike the folder's name, it stays when the task is renamed.
        earlier_names: What the task was called before, as its stored runs still call it.
    """

    kind: Literal["task", "video", "path"] = "task"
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
        cls,
        kind: Literal["task", "video", "path"],
        name: str,
        path: Path | None,
        contents: Mapping[str, Content],
    ) -> "Catalogue":
        """Describe what is being opened. `contents` has each recording by its name."""
        entries = {str(i): Recording(*each) for i, each in enumerate(contents.items())}
        status = path.stat() if path and path.is_dir() else None
        directory = f"{status.st_dev}:{status.st_ino}" if status else ""
        return cls(kind, name, str(path.resolve()) if path else "", entries, directory)

    @property
    def contents(self) -> dict[str, Content]:
        return {each.name: each.content for each in self.entries.values()}

    def is_in_directory_of(self, other: "Catalogue") -> bool:
        return bool(self.directory) and self.directory == other.directory

    @property
    def is_gone(self) -> bool:
        with suppress(OSError):
            return bool(self.path) and not Path(self.path).exists()
        return False


@dataclass(frozen=True)
class Work:
    """Where a task's work is.

    Attributes:
        folder: Where it is read. Write to it only as `claim` returns it.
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

    def todays_name(self, earlier: str) -> str:
        """What the video that had this name is called now."""
        # The second release kept no earlier names, but a stem is made from the first.
        first = None if earlier in self.stems else free_stem(earlier, ())
        for name, stem in self.stems.items():
            if stem == first or earlier in self.catalogue.entries[stem].earlier_names:
                return name
        return earlier


@dataclass(frozen=True)
class OtherWork:
    """Another folder of work, which is about `shared` of the same videos.

    Attributes:
        catalogue: None for the first release's work, of which only names could be compared.
    """

    folder: Path
    catalogue: Catalogue | None
    shared: int

    @property
    def title(self) -> str:
        """The other task's path, or its name where the path is not known."""
        if self.catalogue is None:
            return released_work.task_name(self.folder)
        return self.catalogue.path or self.catalogue.name


def find_work(home: Path, opened: Catalogue) -> Work:
    """Find the work on what is `opened` among the folders in `home`."""
    own = _own_folder(home, opened)
    folder = own if has_work(own) or not opened.path else _earlier_folder(own, opened) or own
    try:
        stored, problem = read_catalogue(folder) or Catalogue(), ""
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
    return Work(folder, own, catalogue, stems, opened, problem)


def claim(work: Work) -> Work:
    """Make the work the task's own and bring its catalogue up to date, before it is edited."""
    if work.problem or work.catalogue == read_catalogue(work.own_folder):
        return work
    with locked(work.folder.parent):
        work = find_work(work.folder.parent, work.opened)
        own, stored, catalogue = work.own_folder, read_catalogue(work.folder), work.catalogue
        if work.folder != own:
            if work.opened.is_gone:  # Renamed while it was open, and edited under its new name.
                return work
            shutil.rmtree(own, ignore_errors=True)  # It holds no work.
            if stored and stored.is_in_directory_of(catalogue):
                work.folder.rename(own)
            else:
                with draft_folder(own.parent) as draft:
                    shutil.copytree(work.folder, draft / "work").rename(own)
            catalogue = replace(catalogue, settled=(*catalogue.settled, work.folder.name))
        write_catalogue(own, catalogue)
    return replace(work, folder=own, catalogue=catalogue)


@contextmanager
def changing_catalogue(work: Work) -> Iterator[Catalogue]:
    """Yield the catalogue of claimed work as it is now, with others kept from writing it."""
    with locked(work.folder.parent):
        yield read_catalogue(work.folder) or work.catalogue


def other_work(work: Work) -> list[OtherWork]:
    """Work on the same videos that the user has neither taken over nor declined, closest first."""
    found = [
        other
        for other in _sharing(work.own_folder, work.opened)
        if has_work(other.folder) and other.folder != work.folder
        if other.folder.name not in work.catalogue.settled
        # An original is not offered the work of its copy, unless that is all that is left of it.
        if not other.catalogue
        or other.catalogue.is_gone
        or work.folder.name not in other.catalogue.settled
    ]
    return sorted(found, key=lambda other: -other.shared)


def settle(work: Work, other: OtherWork) -> None:
    """Stop offering the `other` work."""
    work = claim(work)
    with changing_catalogue(work) as now:
        write_catalogue(work.folder, replace(now, settled=(*now.settled, other.folder.name)))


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
    first = f"{readable}-{fingerprint(name)[:10]}"
    stems = (f"{first}-{n}" if n > 1 else first for n in itertools.count(1))
    return next(stem for stem in stems if stem not in taken)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other threads and processes out of a folder, which is made if need be."""
    from filelock import FileLock  # It loads asyncio, which readers should not wait for.

    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock").acquire(_LOCK_SECONDS, poll_interval=0.005):
            yield
    except OSError as error:
        reason = error.strerror or "another program holds its lock"
        raise StorageError(f"Could not write to {folder}: {reason}.") from error


def has_work(folder: Path) -> bool:
    return any(path.name != CATALOGUE and path.is_file() for path in folder.rglob("[!.]*"))


def read_catalogue(folder: Path) -> Catalogue | None:
    return read_stored(folder / CATALOGUE, _KIND, _VERSION, Catalogue)


def write_catalogue(folder: Path, catalogue: Catalogue) -> None:
    write_document(folder / CATALOGUE, _KIND, _VERSION, asdict(catalogue))


def read_stored(path: Path, kind: str, version: int, shape: type[T]) -> T | None:
    """Read a file of work as a frozen dataclass, or None if there is no such file.

    Raises:
        FormatError: It is damaged, or from a newer version.
    """
    with reading(path), suppress(FileNotFoundError, NotADirectoryError):
        stored: T = parse_stored(path.read_bytes(), kind, version, cast(Any, shape), path)
        return stored
    return None


# Every run of every page reads all of a task's work. A cache by content cannot go stale.
@lru_cache(maxsize=1024)
def parse_stored(content: bytes, kind: str, version: int, shape: Any, path: Path) -> Any:
    return checked(parse_document(content, kind, version, path), shape, path)


def checked(document: object, shape: type[T], path: Path) -> T:
    try:
        value: T = adapter(cast(Any, shape)).validate_python(document)
    except ValueError as error:
        raise FormatError(f"{path} is damaged: an entry is missing or wrong.") from error
    return value


@cache
def adapter(shape: Any) -> Any:
    """Checks JSON values against a type, and builds it."""
    from pydantic import TypeAdapter  # A task with no work need not wait for it.

    return TypeAdapter(shape)


def _own_folder(home: Path, opened: Catalogue) -> Path:
    """A new directory with other recordings does not inherit the work of one that had its path."""
    name = released_work.folder_name(opened.name, opened.path)
    folders = sorted(home.glob(f"{name}*"))
    for folder in folders:
        try:
            theirs = read_catalogue(folder) or Catalogue()
        except FormatError:
            return folder
        # A drive gets another device number when it is plugged in again.
        inodes = {each.directory.partition(":")[2] for each in (theirs, opened)}
        if "" in inodes or len(inodes) == 1 or _shared(theirs, opened):
            return folder
    if folders and len(opened.entries) == 1:  # A video that was opened alone may be a new one.
        return folders[0]
    names = (f"{name}-{n}" if n > 1 else name for n in itertools.count(1))
    return next(home / each for each in names if home / each not in folders)


def _earlier_names(known: Recording | Catalogue, name: str) -> tuple[str, ...]:
    return tuple(sorted({*known.earlier_names, known.name} - {"", name}))


def _earlier_folder(own: Path, opened: Catalogue) -> Path | None:
    """The work that this task had under another path, if there is any."""
    found = [other for other in _sharing(own, opened) if _is_same_task(other, own, opened)]
    # A task with no marks or models may still have jobs and runs, which its catalogue leads to.
    found = [other for other in found if has_work(other.folder) or not (own / CATALOGUE).exists()]
    if known := [other for other in found if other.catalogue]:
        # Of a task that was moved twice, the later work came from the earlier.
        earlier = {name for other in known if other.catalogue for name in other.catalogue.settled}
        return max(
            known, key=lambda o: (has_work(o.folder), o.folder.name not in earlier, o.shared)
        ).folder
    return found[0].folder if len(found) == 1 else None


def _is_same_task(other: OtherWork, own: Path, opened: Catalogue) -> bool:
    theirs = other.catalogue
    if theirs is None:
        return released_work.was_renamed_to(other.folder, Path(opened.path))
    if opened.is_gone:
        return own.name in theirs.settled
    # Most of its recordings must be here. In the same directory, one video opened alone will do.
    if theirs.is_in_directory_of(opened) and theirs.path != opened.path:
        return 2 * other.shared > min(len(theirs.entries), len(opened.entries))
    return theirs.is_gone and 2 * other.shared > len(theirs.entries)


def _shared(theirs: Catalogue, opened: Catalogue) -> int:
    """How many of the opened recordings have the content of one of theirs."""
    contents = opened.contents
    stems = match(theirs.entries, contents).items()
    return sum(any(agreement(contents[name], theirs.entries[s].content)) for name, s in stems)


def _sharing(own: Path, opened: Catalogue) -> Iterator[OtherWork]:
    """The other folders that are about some of the same recordings."""
    contents = opened.contents
    for folder in sorted(set(own.parent.glob("[!.]*")) - {own}):
        try:
            theirs = read_catalogue(folder)
        except FormatError:
            continue
        if theirs and theirs.kind == opened.kind:
            # What was at this path may be these recordings before they were converted.
            if (shared := _shared(theirs, opened)) or (theirs.path and theirs.path == opened.path):
                yield OtherWork(folder, theirs, shared)
        elif theirs is None and opened.kind == "task":
            names = released_work.video_names(folder)
            shared = len(names & contents.keys())
            if 2 * shared > min(len(names), len(contents)):
                yield OtherWork(folder, None, shared)

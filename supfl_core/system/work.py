"""Finding the folder of a task's work, and which of it belongs to which video.

The folder is named after the task's name and path. A record in it lists each recording that the
task has had, by its content. So marks follow a video that is renamed and leave one that is
replaced, and the folder is moved along with a task that is renamed or moved.
"""

import itertools
import shutil
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from supfl_core.base.content import Content, agreement, fingerprint
from supfl_core.base.errors import FormatError, StorageError
from supfl_core.base.text import safe_name
from supfl_core.system import released_work
from supfl_core.system.storage import parse_document, reading, write_document

RECORD, _KIND, VERSION = "recordings.json", "recordings", 1
_LOCK_SECONDS = 20


@dataclass(frozen=True)
class Entry:
    """A recording that the task has or had, under the name that it was last seen with.

    An entry that is put `aside` holds a second set of marks, which no video gets by itself.
    """

    name: str
    content: Content
    aside: bool = False


@dataclass(frozen=True)
class Record:
    """What a folder of work belongs to.

    Attributes:
        path: Where the task was last seen. Empty for one made in memory.
        entries: The recordings, by the stem that the names of their files of marks begin with.
        settled: The other folders of work that the user has taken over, or has declined.
        key: Names the task's jobs. Unlike the folder's name, it stays when the task is renamed.
        earlier_names: What the task was called before, as its stored runs still call it.
    """

    kind: str = "task"
    name: str = ""
    path: str = ""
    entries: Mapping[str, Entry] = field(default_factory=dict)
    settled: tuple[str, ...] = ()
    key: str = ""
    earlier_names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Work:
    """Where a task's work is kept.

    Attributes:
        folder: Its name identifies the task within the workspace.
        stems: Each video's key in `record.entries`, by the video's name.
        problem: Why the record cannot be read, if so. Videos are then told apart by name.
    """

    folder: Path
    record: Record
    stems: Mapping[str, str]
    problem: str = ""


@dataclass(frozen=True)
class Related:
    """Another folder of work, which is about `shared` of the same videos.

    Attributes:
        title: The other task's path, or its name where the path is not known.
        by_name: Whether only the videos' names could be compared, as with the first release's work.
    """

    folder: Path
    title: str
    shared: int
    by_name: bool = False


@dataclass(frozen=True)
class Owner:
    """What work is kept for: a task, a video opened alone, or a path that is yet to be opened."""

    kind: Literal["task", "video", "path"]
    name: str
    path: Path | None
    contents: Mapping[str, Content]

    @property
    def where(self) -> str:
        return str(self.path.resolve()) if self.path else ""


class _Other(NamedTuple):
    folder: Path
    record: Record
    shared: int


def open_work(home: Path, owner: Owner) -> Work:
    """Find the owner's work among the folders in `home`, and bring its record up to date."""
    folder = home / released_work.folder_name(owner.name, owner.where)
    if not has_work(folder) and owner.path:
        if owner.path.exists():
            _fetch(folder, owner)
        elif followed := _best(_others(folder, owner), owner):
            # The task was renamed while it was open, and its work has already followed it.
            return _bound(followed.folder, followed.record, owner)
    try:
        work = _current(folder, owner)
        if work.record != read_record(folder):
            # A workspace that cannot be written to can still be read.
            with suppress(StorageError), locked(home):
                work = _current(folder, owner)
                write_record(folder, work.record)
    except FormatError as error:
        return replace(_bound(folder, Record(), owner), problem=str(error))
    return work


def related_work(work: Work, owner: Owner) -> list[Related]:
    """The work of other tasks on the same videos, such as that of a folder's original."""
    found = [
        Related(folder, record.path or record.name, shared)
        for folder, record, shared in _others(work.folder, owner)
        if work.folder.name not in record.settled
    ]
    found += [
        Related(folder, released_work.task_name(folder), shared, by_name=True)
        for folder, shared in _released(work.folder, owner)
    ]
    open_offers = (other for other in found if other.folder.name not in work.record.settled)
    return sorted(open_offers, key=lambda other: -other.shared)


def settle(work: Work, other: Path) -> None:
    """Stop offering the work in the folder `other`."""
    with locked(work.folder.parent):
        record = read_record(work.folder) or work.record
        write_record(work.folder, replace(record, settled=(*record.settled, other.name)))


def match(entries: Mapping[str, Entry], contents: Mapping[str, Content]) -> dict[str, str]:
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
    return any(path.name != RECORD and path.is_file() for path in folder.rglob("[!.]*"))


def read_record(folder: Path) -> Record | None:
    """None where there is no record. One that is damaged or newer raises a `FormatError`."""
    with reading(folder / RECORD), suppress(FileNotFoundError, NotADirectoryError):
        return _parse((folder / RECORD).read_bytes(), folder / RECORD)
    return None


def write_record(folder: Path, record: Record) -> None:
    write_document(folder / RECORD, _KIND, VERSION, asdict(record))


def _current(folder: Path, owner: Owner) -> Work:
    record = read_record(folder) or Record()
    record = replace(
        record,
        kind=owner.kind,
        name=owner.name,
        path=owner.where,
        key=record.key or fingerprint(folder.name, sorted(owner.contents.items())),
        earlier_names=tuple(sorted({*record.earlier_names, record.name} - {"", owner.name})),
    )
    return _bound(folder, record, owner)


def _bound(folder: Path, record: Record, owner: Owner) -> Work:
    entries, stems = dict(record.entries), match(record.entries, owner.contents)
    for name, content in owner.contents.items():
        stem = stems[name] = stems.get(name) or free_stem(name, entries)
        known = entries[stem].content if stem in entries else {}
        entries[stem] = Entry(name, {**known, **{part: k for part, k in content.items() if k}})
    return Work(folder, replace(record, entries=entries), stems)


def _fetch(folder: Path, owner: Owner) -> None:
    """Move here the work of a task that is gone from its path, if this is the same task."""
    gone = [other for other in _sharing(folder, owner) if _is_gone(other.record.path)]
    best = _best((other for other in gone if has_work(other.folder)), owner)
    found = [best.folder] if best else []
    found = found or [
        other
        for other, _ in _released(folder, owner)
        if owner.path and released_work.was_renamed_to(other, owner.path.resolve())
    ]
    # A task with no marks or models may still have jobs and runs, which its record leads to.
    if not (found or (folder / RECORD).exists()) and (bare := _best(gone, owner)):
        found = [bare.folder]
    if len(found) == 1:
        with suppress(StorageError), locked(folder.parent):
            if found[0].exists() and not has_work(folder):
                shutil.rmtree(folder, ignore_errors=True)
                found[0].rename(folder)


def _is_gone(path: str) -> bool:
    with suppress(OSError):
        return bool(path) and not Path(path).exists()
    return False


def _best(others: Iterable[_Other], owner: Owner) -> _Other | None:
    """The closest of those that share most of their videos with us, or most of ours."""
    size = len(owner.contents)
    close = [other for other in others if 2 * other.shared > min(len(other.record.entries), size)]
    return max(close, key=lambda other: other.shared, default=None)


def _others(own: Path, owner: Owner) -> Iterator[_Other]:
    return (other for other in _sharing(own, owner) if has_work(other.folder))


def _sharing(own: Path, owner: Owner) -> Iterator[_Other]:
    """The other folders that are about some of the same recordings, and about how many."""
    for path in sorted(own.parent.glob(f"*/{RECORD}")):
        with suppress(FormatError):
            record = read_record(path.parent)
            if path.parent != own and record and record.kind == owner.kind:
                shared = sum(
                    any(agreement(owner.contents[name], record.entries[stem].content))
                    for name, stem in match(record.entries, owner.contents).items()
                )
                if shared:
                    yield _Other(path.parent, record, shared)


def _released(own: Path, owner: Owner) -> Iterator[tuple[Path, int]]:
    """The folders with no record yet, in which most videos have the name of one of ours."""
    for folder in sorted(own.parent.glob("[!.]*")) if owner.kind == "task" else ():
        if folder != own and not (folder / RECORD).exists():
            names = released_work.video_names(folder)
            shared = len(names & owner.contents.keys())
            if 2 * shared > min(len(names), len(owner.contents)):
                yield folder, shared


@lru_cache(maxsize=64)
def _parse(content: bytes, path: Path) -> Record:
    document = parse_document(content, _KIND, VERSION, path)
    try:
        entries = {stem: _entry(stem, entry) for stem, entry in document["entries"].items()}
        kind, name, where = (str(document[key]) for key in ("kind", "name", "path"))
        settled, key = tuple(map(str, document["settled"])), str(document.get("key", ""))
        earlier = tuple(map(str, document.get("earlier_names", ())))
        return Record(kind, name, where, entries, settled, key, earlier)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise FormatError(f"{path} is damaged: an entry is missing or wrong ({error}).") from error


def _entry(stem: str, entry: Any) -> Entry:
    if "/" in stem or "\\" in stem:
        raise ValueError(f"{stem!r} is no file's name")
    content = {part: str(key) for part, key in entry["content"].items()}
    return Entry(str(entry["name"]), content, bool(entry.get("aside")))

"""The JSON files in which a user's work is kept. Each is checked when it is read or written."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from supfl_core.base.errors import FormatError, InputError
from supfl_core.system.storage import dump_document, parse_document, reading, write_atomically

T = TypeVar("T")


class UnreadableFile(FormatError):
    """The file of work at `path` is damaged, or from a newer version."""

    path: Path


@dataclass(frozen=True)
class StoredFile(Generic[T]):
    """One kind of file in a folder of work.

    Attributes:
        name: Its path in the folder, in which `{}` stands for the stem of a recording or model.
        shape: The type of its value.
        entry: The key under which the file has that value, unless the value is all of it.
    """

    name: str
    kind: str
    version: int
    shape: Any
    entry: str = ""

    def path(self, folder: Path, stem: str = "") -> Path:
        return folder / self.name.format(stem)

    def read(self, folder: Path, stem: str = "") -> T | None:
        """The value, or None if there is no such file. A damaged one raises `UnreadableFile`."""
        path, value = self.path(folder, stem), None
        try:
            with reading(path), suppress(FileNotFoundError, NotADirectoryError):
                value = _parsed(self, path.read_bytes(), path)
        except FormatError as error:
            unreadable = UnreadableFile(str(error))
            unreadable.path = path
            raise unreadable from error
        return value

    def write(self, folder: Path, value: T, stem: str = "") -> None:
        """Write nothing that could not be read back."""
        from pydantic_core import to_jsonable_python

        path = self.path(folder, stem)
        try:
            content = to_jsonable_python({self.entry: value} if self.entry else value)
            text = dump_document(self.kind, self.version, content).encode()
            _parsed(self, text, path)
        except (FormatError, ValueError) as error:
            raise InputError("This was not saved: keys and names must be plain text.") from error
        write_atomically(path, text)


# Every run of every page reads all of a task's work. A cache by content cannot go stale.
@lru_cache(maxsize=1024)
def _parsed(file: StoredFile[Any], content: bytes, path: Path) -> Any:
    document = parse_document(content, file.kind, file.version, path)
    try:
        return adapter(file.shape).validate_python(document[file.entry] if file.entry else document)
    except (ValueError, KeyError) as error:
        raise FormatError(f"{path} is damaged: an entry is missing or wrong.") from error


@cache
def adapter(shape: Any) -> Any:
    """Checks JSON values against a type, and builds it."""
    from pydantic import TypeAdapter  # A task with no work need not wait for it.

    return TypeAdapter(shape)

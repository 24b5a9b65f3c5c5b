"""Looking into folders, without the clutter that operating systems leave and without straying."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from supfl_core.base.errors import InputError, LimitError
from supfl_core.base.limits import MAX_FOLDER_ENTRIES

_CLUTTER = re.compile(r"\..*|~\$.*|.*~|__macosx|__pycache__|thumbs\.db|desktop\.ini", re.I | re.S)
_PAPERWORK = re.compile(r"(readme|licen[cs]e|copying|citation|notice)([._-].*)?", re.I)


def is_clutter(name: str) -> bool:
    """Whether a name is hidden, or was made by a file manager or an editor."""
    return bool(_CLUTTER.fullmatch(name))


def is_paperwork(path: Path) -> bool:
    return bool(_PAPERWORK.fullmatch(path.name))


@dataclass(frozen=True)
class Files:
    """Access to the disk. With `roots`, nothing that resolves outside them is touched.

    Of the folder `private`, only those roots are open that lie inside it.
    """

    roots: tuple[Path, ...] | None = None
    private: Path | None = None

    @classmethod
    def within(
        cls, roots: str | Path | Iterable[str | Path] | None, private: Path | None = None
    ) -> "Files":
        if roots is None:
            return cls()
        folders = [roots] if isinstance(roots, str | Path) else roots
        resolved = tuple(Path(folder).resolve() for folder in folders)
        return cls(resolved, private and private.resolve())

    def including(self, *folders: Path) -> "Files":
        """The same access, and to some of SupFL's own folders as well."""
        return self if self.roots is None else self.within((*self.roots, *folders), self.private)

    def allows(self, path: Path) -> bool:
        if self.roots is None:
            return True
        real = Path(os.path.realpath(path))
        holding = [root for root in self.roots if real.is_relative_to(root)]
        if self.private and real.is_relative_to(self.private):
            return any(self.private in root.parents for root in holding)
        return bool(holding)

    def check(self, path: Path) -> Path:
        if not self.allows(path):
            raise InputError(f"{path} leads outside the folders that may be opened here.")
        return path

    def check_tree(self, path: str | Path) -> None:
        """Check a file, or a folder with everything in it."""
        if self.roots is not None and self.check(Path(path)).is_dir():
            self.walk(Path(path))

    def children(self, folder: Path) -> tuple[list[Path], list[Path]]:
        """The regular files and the folders in `folder`, each sorted by name.

        A link to nothing counts as a file, so that reading it fails and is reported.
        """
        files, folders = [], []
        with os.scandir(folder) as entries:
            for count, entry in enumerate(entries):
                _check_count(count, folder)
                if is_clutter(entry.name):
                    continue
                path = folder / entry.name
                dangling = entry.is_symlink() and not self.check(path).exists()
                if dangling or entry.is_file():
                    files.append(path)
                elif entry.is_dir() and self.allows(path):
                    folders.append(path)
        return sorted(files, key=str), sorted(folders, key=str)

    def walk(self, top: Path) -> list[Path]:
        """Every file under `top`, shallow ones first. Links that form a loop are followed once."""
        found: list[Path] = []
        queue, seen = [top], set()
        for folder in queue:
            real = folder.resolve()
            if real not in seen:
                seen.add(real)
                files, folders = self.children(folder)
                found += files
                queue += folders
                _check_count(len(found) + len(queue), top)
        return found


def _check_count(count: int, folder: Path) -> None:
    if count > MAX_FOLDER_ENTRIES:
        raise LimitError(
            f"{folder} holds more than {MAX_FOLDER_ENTRIES:,} files, which is the limit. "
            "Open a folder that holds only the task."
        )

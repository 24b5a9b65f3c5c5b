"""The one place where SupFL stores things. Task folders are never written to."""

import os
import re
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from platformdirs import user_data_path

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.base.storage import atomic_path, fingerprint
from supfl_core.base.task import Task


@dataclass(frozen=True)
class Workspace:
    """A folder of caches and downloads, which all visitors share, and of one person's own work.

    `Workspace.default()` is the one that is used where none is given.

    Attributes:
        root: The folder. It is made when something is first stored.
        visitor: The key of one user of a shared app. None for the owner.
    """

    root: Path
    visitor: str | None = None

    @classmethod
    def default(cls) -> "Workspace":
        """The folder named by `SUPFL_HOME`, or else the user's data directory."""
        home = os.environ.get("SUPFL_HOME")
        return cls(Path(home).expanduser().absolute() if home else user_data_path("supfl"))

    def for_visitor(self, visitor: str) -> "Workspace":
        """The same caches, with marks, models, jobs, runs and uploads kept apart.

        Args:
            visitor: A key of 1 to 64 letters, digits, "-" and "_".

        Returns:
            That visitor's workspace.

        Raises:
            InputError: The key is not of that form.
        """
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", visitor):
            raise InputError("A visitor's key holds only letters, digits, '-' and '_'.")
        return replace(self, visitor=visitor)

    @property
    def own(self) -> Path:
        """The folder of this person's work: `root`, or the visitor's folder in it."""
        return self.root / "visitors" / self.visitor if self.visitor else self.root

    @property
    def downloads(self) -> Path:
        """The folder of fetched data, which all visitors share."""
        return self.root / "downloads"

    @property
    def uploads(self) -> Path:
        """The folder of this person's uploaded files."""
        return self.own / "uploads"

    @property
    def jobs(self) -> Path:
        """The folder of this person's background jobs."""
        return self.own / "jobs"

    @property
    def runs(self) -> Path:
        """The folder of this person's stored comparisons."""
        return self.own / "runs"

    def models(self, task: Task) -> Path:
        """Find where the models of a task are saved.

        Args:
            task: It is told from others by its name and where it lies.

        Returns:
            A folder, which need not exist yet.
        """
        own = task.path if _is_one_video(task) else task.folder or task.path
        return self._task_folder(task.name, own) / "models"

    def marks(self, task: Task) -> Path:
        """Find where the marks and corrections of a task are saved.

        Args:
            task: A video has the same marks and corrections, opened alone or with its folder.

        Returns:
            A folder, which need not exist yet.
        """
        return self._shared_with_folder(task) / "marks"

    def folder_models(self, task: Task) -> Path:
        """Find where the models of the folder around a lone video are saved.

        Args:
            task: One video that was opened alone. For any other task this is `models`.

        Returns:
            A folder, which need not exist yet.
        """
        return self._shared_with_folder(task) / "models"

    def cache_path(self, kind: str, key: str, suffix: str = "") -> Path:
        """Find where to keep something that can be made again.

        Args:
            kind: The name of its folder in the cache.
            key: A `storage.fingerprint` of all that it depends on.
            suffix: The end of the file's name, such as ".npz".

        Returns:
            A path, which need not exist yet.
        """
        return self.root / "cache" / kind / f"{key}{suffix}"

    def read_array(self, kind: str, key: str) -> Floats | None:
        """Read an array that `write_array` cached.

        Args:
            kind: The name of its folder in the cache.
            key: The key that it was written under.

        Returns:
            The array, or None if it is absent or fails its checksum.
        """
        try:
            with self.cache_path(kind, key, ".npz").open("rb") as file:
                return np.asarray(np.load(file, allow_pickle=False)["array"])
        except (OSError, ValueError, LookupError, EOFError, RuntimeError, zipfile.BadZipFile):
            return None

    def write_array(self, kind: str, key: str, array: Floats) -> None:
        """Cache an array, whole or not at all.

        Args:
            kind: The name of its folder in the cache.
            key: A `storage.fingerprint` of all that it depends on.
            array: Of any shape.

        Raises:
            StorageError: The file cannot be written.
        """
        with atomic_path(self.cache_path(kind, key, ".npz")) as draft:
            np.savez(draft, array=array)

    def _shared_with_folder(self, task: Task) -> Path:
        name = task.folder.name if task.folder and _is_one_video(task) else task.name
        return self._task_folder(name, task.folder or task.path)

    def _task_folder(self, name: str, path: Path | None) -> Path:
        key = fingerprint(name, str(path.resolve()) if path else "")
        return self.own / "tasks" / f"{safe_name(name)[:40]}-{key[:10]}"


def _is_one_video(task: Task) -> bool:
    return bool(task.path and task.folder and task.folder in task.path.parents)


def safe_name(text: str) -> str:
    """Make text usable as a file name on every system."""
    return re.sub(r"[^\w.+-]+", "_", text).strip("._")[:100] or "_"

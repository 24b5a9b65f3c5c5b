"""The one place where SupFL stores things. Task folders are never written to."""

import os
import re
import zipfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from platformdirs import user_data_path

from supfl_core.base.arrays import Floats
from supfl_core.base.content import folder_contents
from supfl_core.base.errors import InputError
from supfl_core.base.task import Task
from supfl_core.base.text import safe_name as safe_name
from supfl_core.system.cache import Cache
from supfl_core.system.storage import atomic_path
from supfl_core.system.work import RECORD, Owner, Related, Work, open_work, related_work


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
    def cache(self) -> Cache:
        """What can be made again, which all visitors share. It has a size limit."""
        return Cache(self.root / "cache")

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

    def work(self, task: Task) -> Work:
        """Find a task's work. It follows a folder that is renamed or moved, and its videos.

        Args:
            task: It is the same task however its features are made or cut into segments.

        Returns:
            The folder of the work, whose name identifies the task, and each video's part in it.
        """
        return self._work(task, alone=False)

    def related_work(self, task: Task) -> list[Related]:
        """Find work on the same videos that is kept for another task, such as a folder's original.

        Args:
            task: The task that might take it over.

        Returns:
            Those that the user has not yet taken over or declined, the closest first.
        """
        return related_work(self.work(task), owner_of(task))

    def work_at(self, path: str | Path) -> Path:
        """Find where to keep what is needed before a task can be loaded, such as how to read it.

        Args:
            path: The folder, .zip or file that is opened. It is known again by its files, after it
                is renamed or moved.

        Returns:
            A folder, whose name identifies what is opened.
        """
        path = Path(path).resolve()
        owner = Owner("path", path.name, path, folder_contents(path))
        return open_work(self.own / "paths", owner).folder

    def models(self, task: Task) -> Path:
        """Find where the models of a task are saved.

        Args:
            task: A video that was opened alone has models of its own.

        Returns:
            A folder, which need not exist yet.
        """
        return self._work(task, alone=is_one_video(task)).folder / "models"

    def marks(self, task: Task) -> Path:
        """Find where the marks and corrections of a task are saved.

        Args:
            task: A video has the same marks and corrections, opened alone or with its folder.

        Returns:
            A folder, which need not exist yet.
        """
        return self.work(task).folder / "marks"

    def folder_models(self, task: Task) -> Path:
        """Find where the models of the folder around a lone video are saved.

        Args:
            task: One video that was opened alone. For any other task this is `models`.

        Returns:
            A folder, which need not exist yet.
        """
        return self.work(task).folder / "models"

    def cache_path(self, kind: str, key: str, suffix: str = "") -> Path:
        """Find where to keep something that can be made again.

        Args:
            kind: The name of its folder in the cache.
            key: A `storage.fingerprint` of all that it depends on.
            suffix: The end of the file's name, such as ".npz".

        Returns:
            A path, which need not exist yet.
        """
        return self.cache.folder / kind / f"{key}{suffix}"

    def read_array(self, kind: str, key: str) -> Floats | None:
        """Read an array that `write_array` cached.

        Args:
            kind: The name of its folder in the cache.
            key: The key that it was written under.

        Returns:
            The array, or None if it is absent or fails its checksum.
        """
        path = self.cache_path(kind, key, ".npz")
        try:
            with path.open("rb") as file:
                self.cache.use(path)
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
        path = self.cache_path(kind, key, ".npz")
        self.cache.use(path)
        with atomic_path(path) as draft:
            np.savez(draft, array=array)
        self.cache.added(np.asarray(array).nbytes)

    def _work(self, task: Task, alone: bool) -> Work:
        # Pages and summaries ask for each video, and matching takes a pass over all of them.
        known = _OPENED.setdefault(task, {})
        work, stamp = known.get((self, alone), (None, None))
        if work is None or stamp != _stamp(work):
            work = open_work(self.own / "tasks", owner_of(task, alone))
            known[self, alone] = work, _stamp(work)
        return work


_OPENED: WeakKeyDictionary[Task, dict[tuple[Workspace, bool], tuple[Work, object]]]
_OPENED = WeakKeyDictionary()


def owner_of(task: Task, alone: bool = False) -> Owner:
    """A video that was opened by itself counts as its folder, unless `alone` is set."""
    contents = {video.name: video.source.content() for video in task.videos}
    if alone:
        return Owner("video", task.name, task.path, contents)
    name = task.folder.name if task.folder and is_one_video(task) else task.name
    return Owner("task", name, task.folder or task.path, contents)


def is_one_video(task: Task) -> bool:
    return bool(task.path and task.folder and task.folder in task.path.parents)


def _stamp(work: Work) -> object:
    with suppress(OSError):
        status = (work.folder / RECORD).stat()
        return status.st_ino, status.st_mtime_ns, status.st_size
    return None

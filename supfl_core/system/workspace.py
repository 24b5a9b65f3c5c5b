"""The one place where SupFL stores things. Task folders are never written to."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol
from weakref import WeakKeyDictionary

from platformdirs import user_data_path

from supfl_core.base.errors import InputError
from supfl_core.base.video import Video
from supfl_core.system.cache import Cache
from supfl_core.system.work import CATALOGUE, Catalogue, Work


class TaskLike(Protocol):
    """What tells whose work a `Task` is. That class lies above this layer."""

    @property
    def name(self) -> str: ...
    @property
    def videos(self) -> tuple[Video, ...]: ...
    @property
    def path(self) -> Path | None: ...
    @property
    def folder(self) -> Path | None: ...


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

    def work(self, task: TaskLike, *, alone: bool = False) -> Work:
        """Find a task's work. It follows a folder that is renamed or moved, and its videos.

        Args:
            task: It is the same task however its features are made or cut into segments.
            alone: A video that was opened by itself has the marks of its folder, but models of its
                own. Set this to find those.

        Returns:
            The folder of the work, which need not exist, and each video's part in it.
        """
        alone = alone and is_one_video(task)
        # Pages and summaries ask for each video, and matching takes a pass over all of them.
        known = _FOUND.setdefault(task, {})
        work, stamp = known.get((self, alone), (None, None))
        if work is None or stamp != _stamp(work):
            work = Work.find(self.own / "tasks", _catalogue(task, alone))
            known[self, alone] = work, _stamp(work)
        return work

    def models(self, task: TaskLike) -> Path:
        """Find where the models of a task are saved.

        Args:
            task: A video that was opened alone has models of its own.

        Returns:
            A folder, which need not exist yet.
        """
        return self.work(task, alone=True).folder / "models"


_FOUND: WeakKeyDictionary[TaskLike, dict[tuple[Workspace, bool], tuple[Work, object]]]
_FOUND = WeakKeyDictionary()


def is_one_video(task: TaskLike) -> bool:
    return bool(task.path and task.folder and task.folder in task.path.parents)


def _catalogue(task: TaskLike, alone: bool) -> Catalogue:
    contents = {video.name: video.source.content() for video in task.videos}
    if alone:
        return Catalogue.of("video", task.name, task.path, contents)
    name = task.folder.name if task.folder and is_one_video(task) else task.name
    return Catalogue.of("task", name, task.folder or task.path, contents)


def _stamp(work: Work) -> object:
    """Changes when the work is claimed or moved, or its catalogue is written."""
    stamps = []
    for folder in (work.folder, work.own_folder):
        with suppress(OSError):
            status = CATALOGUE.path(folder).stat()
            stamps.append((folder, status.st_ino, status.st_mtime_ns, status.st_size))
    return stamps

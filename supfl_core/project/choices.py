"""The user's choices of how to read a task, kept in the workspace for the app and the commands."""

import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from supfl_core.base.content import fingerprint
from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.options import LOAD_OPTIONS, LoadOptions
from supfl_core.base.segments import FeatureSpec
from supfl_core.datasets.folder.files import Files
from supfl_core.datasets.folder.locate import locate
from supfl_core.system.storage import read_document, write_document
from supfl_core.system.workspace import Workspace

KEPT_OPTIONS = tuple(name for name in LOAD_OPTIONS if name != "activity")
"""`activity` says which task is meant, and each activity has choices of its own."""

CHOICES, _VERSION = "choices.json", 1
_MOST_FOLDERS = 2000


class Choices:
    """The load options that were chosen for one task. They hold before it can be loaded."""

    def __init__(self, path: str | Path, activity: str | None, workspace: Workspace) -> None:
        self._file = workspace.work_at(_located(path, workspace)) / CHOICES
        self._activity = activity or ""

    def read(self, model: FeatureSpec | None = None) -> dict[str, Any]:
        """The choices as keywords of `load_task`, without those that a model's spec settles."""
        options = LoadOptions().updated(read_choices(self._file).get(self._activity, {}))
        settled = ["segment_frames", "stride_frames"] if model else []
        settled += ["backbone", "weights", "fps"] if model and model.backbone else []
        settled += ["signals"] if model and model.signals else []
        values = {name: getattr(options, name) for name in KEPT_OPTIONS if name not in settled}
        return {name: value for name, value in values.items() if value is not None}

    def change(self, changes: Mapping[str, Any]) -> None:
        """Set some choices, or clear them with None."""
        LoadOptions().updated(changes)
        before = self.read()
        after = {
            name: value for name, value in (before | dict(changes)).items() if value is not None
        }
        if after != before:
            content = {"activities": read_choices(self._file) | {self._activity: after}}
            write_document(self._file, "choices", _VERSION, content)


def read_choices(file: Path) -> dict[str, dict[str, Any]]:
    """The checked choices of each activity in a file, which need not exist."""
    if not file.exists():
        return {}
    found = read_document(file, "choices", _VERSION).get("activities")
    if not isinstance(found, dict) or not all(isinstance(one, dict) for one in found.values()):
        raise FormatError(f"{file} is damaged. Delete it, and make the choices again.")
    try:
        for choices in found.values():
            LoadOptions().updated(choices)
    except InputError as error:
        raise FormatError(f"{file} is damaged: {error}") from error
    return found


def files_stamp(path: str | Path, workspace: Workspace) -> str:
    """A value that changes when a task's file is added, removed or edited."""
    opened = _located(path, workspace)
    seen = []
    # One file is read together with those beside it.
    walk = os.walk(opened if opened.is_dir() else opened.parent, followlinks=True)
    for folder, inner, names in islice(walk, _MOST_FOLDERS if opened.is_dir() else 1):
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        for file in (Path(folder, name) for name in sorted(names)):
            with suppress(OSError):
                status = file.stat()
                seen.append((os.fsencode(file).hex(), status.st_size, status.st_mtime_ns))
    return fingerprint(seen)


def _located(path: str | Path, workspace: Workspace) -> Path:
    try:
        return locate(path, Files.within(None), workspace)
    except OSError as error:
        raise InputError(f"Could not read {path}: {error.strerror or error}.") from error

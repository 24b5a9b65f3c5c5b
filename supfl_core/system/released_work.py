"""Finding the work of the first release, which kept no catalogue.

That work goes to the videos of the same names, and follows their content from the first edit on.
`marking.files` reads the files in it.
"""

import json
from contextlib import suppress
from pathlib import Path

from supfl_core.base.content import fingerprint
from supfl_core.system.escaping import safe_name

_HASH = 10


def folder_name(task: str, path: str) -> str:
    """The name of the folder of a task's work, then as now."""
    return f"{safe_name(task)[:40]}-{fingerprint(task, path)[:_HASH]}"


def task_name(folder: Path) -> str:
    return folder.name[: -_HASH - 1]


def video_names(folder: Path) -> set[str]:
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


def was_renamed_to(work: Path, task: Path) -> bool:
    """Whether the folder of this work lay beside `task` and is gone, and `task` was renamed since.

    The old path cannot be read from the hash in the work's name, but a guess can be checked. Many
    tasks name their videos alike, so `task` must show a renaming too: that sets the time of a
    folder's last change, and leaves the time at which its content was modified.
    """
    name = task_name(work)
    with suppress(OSError):
        status = task.stat()
        last_edit = max(path.stat().st_mtime_ns for path in work.glob("*/*"))
        if status.st_ctime_ns > status.st_mtime_ns and status.st_ctime_ns >= last_edit:
            for old in (name, name.replace("_", " ")):
                path = task.with_name(old + ("" if task.is_dir() else task.suffix))
                if folder_name(old, str(path)) == work.name:
                    return not path.exists()
    return False

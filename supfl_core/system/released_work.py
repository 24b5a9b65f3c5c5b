"""All that is needed to open the work that earlier releases stored. Their files are not rewritten.

The first release kept no catalogue. Its work goes to the videos of the same names, and follows
their content from the first edit on. The second kept renamed labels in `marks/names.json`, and
notes and verdicts in `review.json`. Both wrote a step's name where its id stands now, and a step's
id is its first name, so their sheets and verdicts are read as they are.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from supfl_core.base.content import fingerprint
from supfl_core.base.text import safe_name
from supfl_core.system.storage import read_document

NAMES, REVIEW = "marks/names.json", "review.json"
_HASH = 10


def steps(folder: Path) -> dict[str, Any]:
    """The content of `steps.json`, for work that has none yet."""
    names, review = _document(folder / NAMES, "step-names"), _document(folder / REVIEW, "review")
    return {"labels": names.get("names", {}), "notes": review.get("notes", {})}


def judgements(folder: Path) -> dict[str, Any]:
    """The content of `judgements.json`, for work that has none yet."""
    return {"judgements": _document(folder / REVIEW, "review").get("judgements", [])}


def _document(path: Path, kind: str) -> dict[str, Any]:
    return read_document(path, kind, 1) if path.exists() else {}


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

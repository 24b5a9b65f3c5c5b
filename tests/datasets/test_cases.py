"""Small tasks in the shape of other tools' files, each held to its entry in expected.json.

An entry's `must` is one of:

- "read": the steps and marks are right, with no further settings.
- "read or say": they are right, or the file is refused or left out with a message that names it.
- "say": a refusal or a note holds one of the entry's `words`.
"""

import json
import re
from pathlib import Path

import pytest

from supfl_core.base.errors import SupFLError
from supfl_core.datasets import load_task

CASES = Path(__file__).parents[1] / "fixtures" / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))


def about(time):
    return pytest.approx(time, abs=0.5)


def names_a_file(message, folder):
    files = (path for path in folder.rglob("*") if path.suffix not in ("", ".toml", ".npy"))
    return any(path.name in message for path in files)


@pytest.mark.parametrize("name", EXPECTED)
def test_a_file_is_read_right_or_not_at_all(name):
    case, folder = EXPECTED[name], CASES / name
    try:
        task = load_task(folder)
        said, videos = " ".join(task.notes), task.videos
    except SupFLError as error:
        if case["must"] == "read":
            raise
        said, videos = str(error), ()
    if case["must"] == "say":
        assert re.search(case["words"], said.replace(str(folder), ""))
    elif case["must"] == "read or say" and not any(v.steps or v.marks for v in videos):
        assert names_a_file(said, folder)
    else:
        assert [video.name for video in videos] == list(case["videos"])
        for video, right in zip(videos, case["videos"].values(), strict=True):
            steps = [(step.name, step.start, step.end) for step in video.steps or ()]
            assert steps == [(n, about(start), about(end)) for n, start, end in right["steps"]]
            marks = [(mark.time, mark.name) for mark in video.marks]
            assert marks == [(about(time), n) for time, n in right["marks"]]

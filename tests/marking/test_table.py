import csv
import io

import numpy as np
import pytest

from supfl_core.base.annotations import Mark
from supfl_core.datasets import load_task
from supfl_core.marking import Add, Finish, MarkStore, marks_csv
from tests.marking.clips import frames

NAMES = ["NA", "007", "1e3", "", "=1+1", "'=1+1", "-5 °C", "@home", 'a "b", c; d', "<b>倒</b>"]


@pytest.mark.parametrize("marks_at", ["middle", "start"])
def test_exported_marks_read_back(tmp_path, marks_at):
    (tmp_path / "features").mkdir()
    for name in ("007", "-take", "half done"):
        np.save(tmp_path / "features" / f"{name}.npy", frames()[: 80 - len(name)])
    (tmp_path / "task.toml").write_text("fps = 4\n")
    store = MarkStore(load_task(tmp_path))
    marks = tuple(Mark(1.5 * i + 0.125, name) for i, name in enumerate(NAMES))
    for video in store.task.videos:
        store.apply(video.name, Add({str(i): mark for i, mark in enumerate(marks)}, (), marks_at))
        store.apply(video.name, Finish(video.name != "half done"))

    text = marks_csv(store)
    cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    (tmp_path / "marks.csv").write_bytes(text.encode())
    read = {video.name: (video.marks, video.marks_at) for video in load_task(tmp_path).annotated}
    assert read == dict.fromkeys(("007", "-take"), (marks, marks_at))

"""What the command prints and exports for a marked recording agrees with its marks."""

import json
import shutil

import pandas as pd
import pytest

import supfl_core as sf
from supfl_core.marking import BOUNDARY, Add, MarkStore
from supfl_core.system.bundled import DEMO_FOLDER, DEMO_MODEL
from tests.cli.test_main_commands import supfl


@pytest.mark.parametrize("options", [("--model", DEMO_MODEL), ("--method", "chapters", "-k", 3)])
@pytest.mark.parametrize("made", ["in the app", "in marks.csv"])
def test_marks_hold_in_every_output(tmp_path, made, options):
    folder = tmp_path / "task"
    shutil.copytree(DEMO_FOLDER, folder, ignore=shutil.ignore_patterns("videos", "*.csv"))
    task = sf.load_task(folder)
    video, model = task.videos[0], sf.load_method(DEMO_MODEL)
    first, second, *_, last = model.summarize(video).steps
    cut = round(second.start + 2)
    marks = [sf.Mark(first.start + 1, last.name), sf.Mark(cut, BOUNDARY), sf.Mark(cut + 1, "Taste")]
    if made == "in the app":
        MarkStore(task).apply(video.name, Add(dict(zip("abc", marks, strict=True))))
    else:
        rows = "".join(f"{video.name},{mark.time},{mark.name}\n" for mark in marks)
        (folder / "marks.csv").write_text(f"video,time,step\n{rows}")

    command = ("summarize", folder, "--video", video.name, *options)
    done = supfl(*command, "--json", "--out", tmp_path / "a.csv")
    steps = pd.DataFrame(json.loads(done.stdout)["videos"][0]["steps"])
    table = pd.read_csv(tmp_path / "a.csv").rename(columns={"step": "name"})
    supfl(*command, "--format", "frames", "--out", tmp_path / "frames")
    frames = (tmp_path / "frames" / video.name).read_text().split("\n")[1].split()
    for mark in marks[::2]:
        assert frames[int(mark.time * task.spec.fps)] == mark.name.replace(" ", "_")
        for found in steps, table:
            (own,) = found[(found.start <= mark.time) & (mark.time < found.end)].itertuples()
            assert (own.name, own.source) == (mark.name, "person")
    assert own.start == cut and f"Using the marks of {video.name}" in done.stderr
    assert ("do not hold" in done.stderr) == ("-k" in options)

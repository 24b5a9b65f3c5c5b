import json

import numpy as np
import pytest

import supfl_core as sf
from tests.cli.test_main_commands import supfl


def test_the_demos_report_has_about_its_true_times(tmp_path):
    task, out = sf.load_task("demo"), tmp_path / "report.csv"
    result = json.loads(supfl("report", "demo", "--json", "--out", out).stdout)
    assert [step["name"] for step in result["steps"]] == list(task.steps)
    for step in result["steps"]:
        true = [s.end - s.start for v in task.videos for s in v.steps if s.name == step["name"]]
        assert step["median_seconds"] == pytest.approx(np.median(true), rel=0.25)
    for video, entry in zip(task.videos, result["videos"], strict=True):
        assert entry["cycles"] == [[0, video.duration]]
        skipped = {each["step"] for each in entry["findings"] if each["kind"] == "skipped"}
        assert not skipped & {step.name for step in video.steps}
    assert out.read_text("utf-8-sig").count(",run,,") == len(task.videos)


def folder_of(path, lengths):
    """Labelled recordings, in which the second step takes so many seconds."""
    (path / "features").mkdir(parents=True)
    steps, people = ["video,start,end,step"], ["video,skill"]
    for name, length in lengths.items():
        rows = np.random.default_rng(length).normal(size=(10 + length, 3))
        np.save(path / "features" / f"{name}.npy", rows)
        steps += [f"{name},0,10,cut", f"{name},10,{10 + length},tie"]
        people.append(f"{name},{name[:-1]}")
    (path / "task.toml").write_text("fps = 1")
    (path / "steps.csv").write_text("\n".join(steps))
    (path / "recordings.csv").write_text("\n".join(people))
    return path


def test_groups_and_a_reference(tmp_path):
    usual = folder_of(tmp_path / "usual", {"old1": 4, "old2": 6, "new1": 8, "new2": 10, "odd1": 7})
    result = json.loads(supfl("report", usual, "--by", "skill", "--json").stdout)
    rows = {(r["step"], r["group"], r["against"]): r for r in result["comparison"]}
    assert rows["tie", "new", "old"]["difference"] == 4 and rows["tie", "new", "odd"]["low"] is None
    assert (
        "“new” differs most from “old” in “tie”" in supfl("report", usual, "--by", "skill").stdout
    )

    tonight = folder_of(tmp_path / "tonight", {"new3": 21})
    (video,) = json.loads(supfl("report", tonight, "--reference", usual, "--json").stdout)["videos"]
    assert [(each["kind"], each["step"]) for each in video["findings"]] == [("slow", "tie")]

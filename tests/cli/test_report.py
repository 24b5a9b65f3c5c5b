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

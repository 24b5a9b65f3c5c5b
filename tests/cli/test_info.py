"""supfl info, and the options that all commands share."""

import json

import numpy as np
from typer.testing import CliRunner

from supfl_core.cli.main import app
from tests.datasets.folders import frames, task_folder

STEPS = "video,start,end,step\na,0,1.5,SIL\na,1.5,20.25,[bold]Pour\nghost,1,2,x"


def info(*arguments):
    return CliRunner().invoke(app, ["info", *map(str, arguments)])


def test_json_has_times_as_annotated_and_notes_go_to_standard_error(tmp_path):
    result = info(task_folder(tmp_path, {"steps.csv": STEPS}), "--json", "--segment-frames", 200)
    read = json.loads(result.stdout)
    assert read["steps"] == ["[bold]Pour"]
    assert [(video["name"], video["n_segments"]) for video in read["videos"]] == [
        ("a", 9),
        ("b", 10),
    ]
    assert read["videos"][0]["steps"] == [{"name": "[bold]Pour", "start": 1.5, "end": 20.25}]
    assert "ghost" in result.stderr


def test_the_table_keeps_names_as_text(tmp_path):
    printed = info(task_folder(tmp_path, {"steps.csv": STEPS})).stdout
    assert "[bold]Pour" in printed and "1:40.0" in printed and "4 dimensions" in printed


def test_an_ambiguity_names_the_flag_that_settles_it(tmp_path):
    np.savez(tmp_path / "a.npz", **{"rgb": frames(50), "optical flow": frames(50)})
    asked = info(tmp_path)
    assert asked.exit_code == 2 and "--array 'optical flow'" in asked.stderr
    assert info(tmp_path, "--array", "optical flow").exit_code == 0


def test_faults_in_small_features_show_at_once(tmp_path):
    result = info(task_folder(tmp_path, {"features/b.npy": np.full((50, 4), np.nan)}))
    assert result.exit_code == 1 and "NaN" in result.stderr and "b.npy" in result.stderr

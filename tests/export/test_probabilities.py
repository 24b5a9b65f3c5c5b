"""Each frame's probabilities, with named columns."""

import numpy as np
import pandas as pd
import pytest

import supfl_core as sf
from supfl_core.export import Item, export
from supfl_core.system.bundled import DEMO_MODEL
from tests.cli.test_main_commands import supfl


def test_the_likeliest_column_is_the_true_step_of_most_frames(tmp_path):
    task = sf.load_task("demo")
    supfl("summarize", "demo", "--format", "probabilities", "--out", tmp_path / "new")
    table = pd.read_csv(
        tmp_path / "new" / "probabilities.csv", index_col=["video", "frame", "time"]
    )
    assert {*table.columns[:-1]} == {*task.steps} and table.columns[-1] == "(idle)"
    np.testing.assert_allclose(table.sum(axis=1), 1, atol=1e-3)
    for video in task.videos:
        own = table.loc[video.name]
        middles = own.index.get_level_values("time") + 0.5 / task.spec.fps
        assert len(own) == round(video.duration * task.spec.fps)
        true = [
            next((s.name for s in video.steps if s.start <= t < s.end), "(idle)") for t in middles
        ]
        assert np.mean(own.idxmax(axis=1) == true) > 0.75


def test_merged_and_dropped_steps_add_up_and_a_name_takes_no_other_column(tmp_path):
    video, model = sf.load_task("demo").videos[0], sf.load_method(DEMO_MODEL)
    first, second, third = model.step_names[:3]
    before = model.probabilities(video)
    changed = model.with_names({first: "time", second: "time", third: None})
    after = changed.probabilities(video)
    np.testing.assert_allclose(after["time"], before[first] + before[second], atol=1e-6)
    np.testing.assert_allclose(after["(idle)"], before["(idle)"] + before[third], atol=1e-6)
    item = Item(video, changed.summarize(video), method=changed)
    (path,) = export([item], tmp_path / "a.probabilities.csv")
    assert path.read_text().startswith("video,frame,time,time (step),")


def test_without_a_model_that_knows_the_steps_it_is_refused(tmp_path):
    options = ("--format", "probabilities", "--out", tmp_path / "a.csv")
    assert "supfl train" in supfl("summarize", "demo", "--method", "ufl", *options, status=2).stderr
    video = sf.load_task("demo").videos[0]
    with pytest.raises(sf.InputError, match="method=method"):
        export(
            [Item(video, sf.make_method("even").summarize(video))], tmp_path, format="probabilities"
        )

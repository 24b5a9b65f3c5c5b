"""Motion is a signal of every camera, and models keep the signals that they learned from."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.system.storage import file_key
from supfl_core.video import segment_features
from supfl_core.video.features import Extraction
from tests.cli.test_info import info
from tests.datasets.folders import frames, write

JOINTS = {"signals/joints/a.npy": frames(20, 2), "signals/joints/b.npy": frames(6, 2)}


def widths(task):
    return {name: rows.shape[1] for name, rows in task.video("a").signals.items()}


@pytest.mark.parametrize("files, others", [({}, {}), (JOINTS, {"joints": 2})])
def test_either_signal_of_a_video_can_be_switched_off(folder, files, others):
    write(folder, files)
    whole = sf.load_task(folder)
    assert widths(whole) == {"motion": 48, "video": 288} | others
    assert whole.video("a").source.content().keys() == {"video", *others}
    for name, width in {"motion": 48, "video": 288}.items():
        task = sf.load_task(folder, signals=name)
        assert widths(task) == {name: width} and task.video("a").path == folder / "videos/a.mp4"
        assert task.video("a").source.content() == whole.video("a").source.content()
        assert widths(sf.load_task(folder, spec=task.spec)) == {name: width}
    assert whole.video("a").source.content()["video"] == file_key(folder / "videos/a.mp4")


@pytest.mark.parametrize(
    ("signals", "origin"),
    [
        ("motion", "motion"),
        ("joints,motion", "motion and files"),
        ("joints,video,motion", "the quick backbone, motion and files"),
    ],
)
def test_info_names_the_backbone_only_if_it_is_in_use(folder, signals, origin):
    printed = info(write(folder, JOINTS), "--signals", signals).stdout
    assert f"Features: from {origin}, 2 frames a second" in printed


def test_each_camera_has_its_motion_and_a_users_own_keeps_its_name(folder):
    shutil.copytree(folder / "videos", folder / "signals/side")
    assert sf.load_task(folder).spec.signals == ("motion", "side", "side.motion", "video")
    write(folder, {name.replace("joints", "motion"): rows for name, rows in JOINTS.items()})
    assert widths(sf.load_task(folder, signals="motion,video.motion")) == {
        "motion": 2,
        "video.motion": 48,
    }


@pytest.mark.parametrize("method", ["supfl-linear", "ufl"])
def test_a_model_that_knows_no_motion_gets_the_backbones_rows_and_extracts_none(folder, method):
    write(folder, {"marks.csv": "video,time\na,1\na,8"})
    spec = replace(sf.load_task(folder).spec, signals=())
    video = sf.load_task(folder, spec=spec).video("a")
    assert np.array_equal(video.features, segment_features(video.path, spec))
    model = sf.make_method(method, **({} if method == "ufl" else {"epochs": 1})).fit([video])
    assert np.array_equal(model.embed(sf.load_task(folder).video("a")), model.embed(video))
    assert not Extraction(video.path, spec, motion=True).is_cached()

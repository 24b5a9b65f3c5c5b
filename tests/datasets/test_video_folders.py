"""Tasks whose features come from video files."""

import shutil

import numpy as np
import pytest

from supfl_core.base.errors import InputError, ModelError
from supfl_core.base.segments import FeatureSpec
from supfl_core.datasets import load_task, pending
from tests.datasets import samples
from tests.datasets.folders import frames, marks_of, noted, steps_of, write


@pytest.mark.parametrize("place", ["", "videos", "Videos/day 1", "any name"])
def test_videos_are_listed_without_decoding(clips, tmp_path, place):
    shutil.copytree(clips, tmp_path / place, dirs_exist_ok=True)
    task = load_task(write(tmp_path, {"steps.csv": "video,start,end,step\nb.MOV,1,2,x"}))
    assert [(video.name, video.duration) for video in task.videos] == [("a", 10), ("b", 3)]
    assert task.spec.backbone == "dinov2" and task.steps == ("x",)
    assert task.videos[0].path == tmp_path / place / "a.mp4"


def test_one_video_is_treated_as_the_model_says(folder):
    write(folder, {"videos/a.txt": "0:00 Intro\n0:04 Work"})
    spec = FeatureSpec(3, 4, 2, "quick")
    task = load_task(folder / "videos/a.mp4", spec=spec)
    assert task.spec == spec and steps_of(task) == [("Intro", 0, 4), ("Work", 4, 10)]
    with pytest.raises(ModelError, match="came as arrays"):
        load_task(folder / "videos", spec=FeatureSpec())


def test_arrays_are_used_unless_other_features_are_asked_for(folder):
    write(folder, {"features/a.npy": frames(50), "features/b.npy": frames(15), "task.toml": ""})
    task = load_task(folder)
    assert (task.spec.fps, task.spec.backbone, pending(task)) == (5, None, [])
    assert task.video("a").path.name == "a.mp4" and noted(task, "lengths give 5")
    assert len(pending(load_task(folder, backbone="quick"))) == 2


def test_a_video_with_no_array_is_extracted_only_if_the_backbone_is_known(folder):
    write(folder, {"features/a.npy": frames(20)})
    assert [video.name for video in pending(load_task(folder))] == ["b"]
    task = load_task(write(folder, {"task.toml": "fps = 2"}))
    assert len(task.videos) == 1 and noted(task, "no features", ": b.")


def test_frame_numbers_count_the_videos_own_frames(folder):
    files = {"groundTruth/a.txt": "SIL\n" * 20 + "x\n" * 80, "b/ann/Frame21.jpeg": b""}
    task = load_task(write(folder, files))
    assert steps_of(task) == [("x", 2, 10)] and marks_of(task, "b") == [("", 2)]


def test_labels_that_fit_no_frames_of_a_video_need_their_rate(folder):
    write(folder, {"groundTruth/a.txt": "SIL\n" * 14 + "x\n" * 56})
    with pytest.raises(InputError, match=r"100 frames of video but 70 labels.*`label_fps`"):
        load_task(folder)
    assert steps_of(load_task(folder, label_fps=7)) == [("x", 2, 10)]


def test_procel_segments_average_the_extracted_ones(folder):
    shutil.move(folder / "videos/a.mp4", folder / "videos/tea_01.mp4")
    samples.write_procel(folder)
    own, regular = (load_task(folder, segment_frames=n).video("tea_01") for n in (None, 2))
    assert own.times.tolist() == [[0, 2], [2, 5], [5, 10]]
    inside = (regular.centres >= 2) & (regular.centres < 5)
    for name in ("motion", "video"):
        means = regular.signals[name][inside].mean(axis=0)
        np.testing.assert_allclose(own.signals[name][1], means, atol=1e-5)


def test_the_demo_has_features_videos_and_a_credit():
    task = load_task("demo")
    assert "Synthetic" in task.credit and pending(task) == []
    assert all(video.path.exists() and video.annotated for video in task.videos)

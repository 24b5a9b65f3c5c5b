"""Every kind of signal goes through one source, and is known by keys that never change."""

from dataclasses import replace

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.signals.sources import as_trained, in_memory, recut, rows_of
from tests.datasets.folders import frames, write

JOINTS = {"signals/joints/a.npy": frames(20, 2), "signals/joints/b.npy": frames(6, 2)}
ARRAYS = {"features/a.npy": frames(20), "features/b.npy": frames(6)}


@pytest.mark.parametrize("files", [{}, JOINTS, ARRAYS, ARRAYS | JOINTS])
def test_cutting_a_video_anew_is_like_opening_it_so(folder, files, monkeypatch):
    write(folder, files | {"a.txt": "0:00 Intro\n0:04 Work"})
    before = sf.load_task(folder).video("a")
    assert len(before.features) == before.n_segments
    monkeypatch.setattr("supfl_core.video.features.frames_at", None)
    other = replace(before.spec, segment_frames=5, stride_frames=3)
    video = recut(before, other)
    opened = sf.load_task(folder, segment_frames=5, stride_frames=3).video("a")
    assert video.spec == opened.spec and video.n_segments != before.n_segments
    np.testing.assert_array_equal(video.times, opened.times)
    np.testing.assert_array_equal(video.features, opened.features)
    assert video.labels.tolist() == opened.labels.tolist()
    assert video.source.content() == before.source.content()
    assert len(before.features) == before.n_segments
    assert recut(in_memory(before), other).n_segments == before.n_segments


def test_a_video_file_that_was_replaced_is_not_cut_as_the_old_one(folder):
    video = sf.load_task(folder).video("a")
    (folder / "videos/b.MOV").replace(folder / "videos/a.mp4")
    with pytest.raises(sf.InputError, match=r"a\.mp4 changed"):
        len(video.features)


def test_recordings_are_known_by_the_keys_that_stored_work_has(tmp_path):
    rows = np.arange(300, dtype="<f4").reshape(100, 3)
    files = {"task.toml": 'fps = 10\norientation = "rows"', "videos/a.mp4": b"film"}
    write(tmp_path / "own", files | {"features/a.npy": rows})
    np.savez(write(tmp_path / "shared", files) / "features.npz", a=rows, b=rows + 1)
    write(tmp_path / "named", {"signals/hand/a.npy": rows})
    tasks = [sf.load_task(tmp_path / name) for name in ("own", "shared", "named")]
    tasks += [sf.Task.from_arrays({"a": one}) for one in (rows, {"hand": rows})]
    assert [task.video("a").source.content() for task in tasks] == [
        {"video": "b79ba0a2710fab73ce59f479", "features": "4176c7b95ebd41b2a0c73519"},
        {"video": "b79ba0a2710fab73ce59f479", "frames": "88380a1c8fc6a043654fe0c9"},
        {"hand": "4176c7b95ebd41b2a0c73519"},
        {"frames": "88380a1c8fc6a043654fe0c9"},
        {"hand": "88380a1c8fc6a043654fe0c9"},
    ]


def test_a_sensor_says_how_much_it_moved_in_each_segment():
    shaking = np.r_[np.zeros(8), np.tile([1, -1], 4)][:, None]
    signals = {"features": shaking, "wide": np.ones((16, 65))}
    named, plain = (
        sf.Task.from_arrays({"a": one}, fps=4, stride_frames=4).videos[0]
        for one in (signals, shaking)
    )

    def unrest(video):
        return {name: rows.ravel().tolist() for name, rows in video.source.unrest().items()}

    assert plain.features.ravel().tolist() == [0, 0, 0, 0]
    assert unrest(named) == unrest(in_memory(named)) == {"features": [0, 0, 1.75, 2]}
    assert unrest(as_trained(named, plain.spec)) == unrest(plain) == {"": [0, 0, 1.75, 2]}
    assert unrest(recut(plain, sf.FeatureSpec(4, 8, 8))) == {"": [0, 1.875]}
    assert rows_of(plain, np.arange(4) > 2).unrest()[""].tolist() == [[2]]

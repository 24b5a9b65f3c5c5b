import errno
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from supfl_core.base.errors import InputError, LimitError
from supfl_core.base.limits import MAX_SEGMENTS
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.signals import Stretch
from supfl_core.system import cache
from supfl_core.system.workspace import Workspace
from supfl_core.video import (
    BACKBONES,
    default_spec,
    frame_count,
    probe,
    segment_features,
)
from supfl_core.video.backbones.quick import Quick
from supfl_core.video.features import Extraction
from tests.video.clips import number_in, write_clip

SPEC = FeatureSpec(5, 4, 2, "quick")
ROOT = Path(__file__).resolve().parents[2]

IN_ANOTHER_PROCESS = """
import os, sys
from supfl_core.base.segments import FeatureSpec
from supfl_core.video import features, segment_features

features.SECONDS_BETWEEN_SAVES = 0

def report(done, total, what):
    print(done, flush=True)
    if done > float(sys.argv[2]):
        os._exit(9)

segment_features(sys.argv[1], FeatureSpec(5, 4, 2, "quick"), progress=report)
"""


class Reader(Quick):
    """Describes a clip by the numbers written on its pictures."""

    def describe(self, clips):
        return np.array([[number_in(picture) for picture in clip] for clip in clips], np.float32)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clips") / "clip.mp4", seconds=24)


@pytest.fixture(scope="module")
def expected(clip, tmp_path_factory):
    return segment_features(clip, SPEC, Workspace(tmp_path_factory.mktemp("reference")))


def extracted(path, spec=SPEC):
    """The features, and the seconds of video at which progress was reported."""
    reports = []
    return segment_features(path, spec, progress=lambda done, *_: reports.append(done)), reports


def start_process(clip, dies_after):
    command = [sys.executable, "-c", IN_ANOTHER_PROCESS, str(clip), str(dies_after)]
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)


def test_a_segment_is_the_mean_of_the_pictures_in_its_window(clip, monkeypatch):
    monkeypatch.setitem(BACKBONES, "reader", Reader)
    features = segment_features(clip, replace(SPEC, backbone="reader"))
    # Sample i is picture 2i + 1, so samples 2j to 2j + 3 average 4j + 4.
    assert features[:, 1].tolist() == [4 * j + 4 for j in range(59)]
    assert features[1:, 0].tolist() == [4 * j + 2 for j in range(1, 59)]


def test_one_frame_is_one_segment(tmp_path):
    features = segment_features(write_clip(tmp_path / "still.mp4", [0]), SPEC)
    assert features.shape == (1, 288) and features.dtype == np.float32
    assert np.isfinite(features).all()


def test_the_cache_goes_by_content_and_settings(clip, expected, tmp_path):
    assert not Extraction(clip, SPEC).is_cached()
    assert extracted(clip)[1][-1] == 24
    copy = shutil.copy(clip, tmp_path / "copy.mp4")
    assert Extraction(copy, SPEC).is_cached()
    features, reports = extracted(copy)
    assert np.array_equal(features, expected) and not reports

    assert Extraction(copy, replace(SPEC, segment_frames=8, stride_frames=1)).is_cached()
    assert not Extraction(copy, replace(SPEC, fps=4)).is_cached()
    assert not Extraction(copy, replace(SPEC, backbone="dinov2")).is_cached()

    before, changed = copy.stat(), bytearray(copy.read_bytes())
    changed[len(changed) // 2] ^= 1
    copy.write_bytes(changed)
    os.utime(copy, ns=(before.st_atime_ns, before.st_mtime_ns + 1))
    assert not Extraction(copy, SPEC).is_cached()
    assert not Extraction(tmp_path / "absent.mp4", SPEC).is_cached()


def test_a_table_from_another_machine_lands_in_our_cache(clip, expected, tmp_path):
    Extraction(clip, SPEC).store(Extraction(clip, SPEC, Workspace(tmp_path)).table())
    features, reports = extracted(clip)
    assert np.array_equal(features, expected) and not reports


def test_asking_for_the_cache_does_not_read_the_video(clip, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(cache, "_digest")
        assert not Extraction(clip, SPEC).is_cached()
    segment_features(clip, SPEC)
    monkeypatch.delattr(cache, "_digest")
    assert Extraction(clip, SPEC).is_cached()


def test_a_stopped_run_resumes_with_the_same_numbers(clip, expected):
    def stop(done, *_):
        if done > 10:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        segment_features(clip, SPEC, progress=stop)
    assert not Extraction(clip, SPEC).is_cached()
    features, reports = extracted(clip)
    assert reports[0] > 10
    assert np.array_equal(features, expected)


def test_a_killed_run_resumes_from_the_last_whole_part(clip, expected, home):
    with start_process(clip, dies_after=15) as process:
        assert process.wait() == 9
    next(home.glob("cache/video-features/*/64.npz")).write_bytes(b"damaged")
    features, reports = extracted(clip)
    assert reports[0] == 64 / 5
    assert np.array_equal(features, expected)
    assert not list(home.glob("cache/video-features/*/*"))


def test_processes_that_want_one_video_do_the_work_once(clip, expected):
    processes = [start_process(clip, dies_after=99) for _ in range(3)]
    printed = [process.communicate()[0] for process in processes]
    assert [process.returncode for process in processes] == [0, 0, 0]
    assert sum(map(bool, printed)) == 1
    assert np.array_equal(segment_features(clip, SPEC), expected)


@pytest.mark.parametrize("damage", [lambda b: b[:500], lambda b: b[:500] + b"junk" + b[504:]])
def test_a_damaged_cache_is_rebuilt(clip, expected, home, damage):
    segment_features(clip, SPEC)
    (table,) = home.rglob("*.npz")
    table.write_bytes(damage(table.read_bytes()))
    (note,) = home.glob("cache/contents/*/*")
    note.write_bytes(b"\xff")
    features, reports = extracted(clip)
    assert reports and np.array_equal(features, expected)
    assert not extracted(clip)[1]


def test_a_full_disk_does_not_cost_the_result(clip, expected, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    monkeypatch.setattr("supfl_core.video.features.SECONDS_BETWEEN_SAVES", 0)
    assert np.array_equal(segment_features(clip, SPEC), expected)
    assert not Extraction(clip, SPEC).is_cached()


def test_saved_models_get_the_rows_that_the_first_release_made():
    folder = ROOT / "tests/fixtures/v1/video"
    (first,) = np.load(folder / "quick.npz").values()
    assert Extraction(folder / "clip.mp4", SPEC).table() == pytest.approx(first, abs=0.03)


def test_a_file_is_read_whole_whatever_its_name(clip, expected, tmp_path):
    shutil.copy(clip, tmp_path / "a.mp4")
    named = shutil.copy(clip, tmp_path / "a.mp4#t=1,2")
    assert probe(named) == probe(clip)
    assert np.array_equal(segment_features(named, SPEC), expected)
    assert probe(Stretch(named, 1, 2)).duration == 1


@given(st.floats(10, 4 * 3600), st.floats(1, 50), st.sampled_from(["dinov2", "quick"]))
def test_defaults_suit_clips_and_long_recordings(typical, longest_by, backbone):
    spec = default_spec([typical, typical, typical * longest_by], backbone)
    assert 50 <= len(spec.windows(frame_count(typical, spec))) <= 1500
    assert len(spec.windows(frame_count(typical * longest_by, spec))) <= MAX_SEGMENTS
    assert spec.segment_frames == 2 * spec.stride_frames


def test_given_settings_are_kept():
    assert default_spec([60], "quick", None, 2, 6, 5) == FeatureSpec(2, 6, 5, "quick")
    assert default_spec([60], segment_frames=6) == FeatureSpec(4, 6, 3, "dinov2")
    assert default_spec([60], stride_frames=3) == FeatureSpec(4, 6, 3, "dinov2")
    assert replace(default_spec([60], "c3d"), backbone=None) == FeatureSpec(15, 16, 8)


def test_bad_settings_are_named(clip):
    with pytest.raises(InputError, match="dinov2, quick, c3d"):
        default_spec([1], "resnet")
    with pytest.raises(InputError, match="stride_frames"):
        default_spec([1], stride_frames=0)
    with pytest.raises(LimitError, match="stride_frames"):
        segment_features(clip, FeatureSpec(10_000, 2, 1, "quick"))
    with pytest.raises(LimitError, match="fps"):
        segment_features(clip, FeatureSpec(1e9, 10**9, 10**9, "quick"))


def test_importing_loads_no_decoder_and_no_network():
    code = (
        "import sys, supfl_core.video, supfl_core.export;"
        "print(*{'av', 'cv2', 'torch', 'transformers', 'filelock'} & sys.modules.keys())"
    )
    assert not subprocess.check_output([sys.executable, "-c", code], cwd=ROOT).strip()

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import supfl_core as sf
from supfl_core.base.limits import MAX_RECORDING_SEGMENTS
from supfl_core.base.video import segment_occurrences


def one_video(labels=None, n_frames=None, **options):
    frames = np.arange(n_frames or len(labels), dtype=float)[:, None]
    labels = {"a": labels} if labels is not None else None
    return sf.Task.from_arrays({"a": frames}, labels, **{"fps": 1, **options}).videos[0]


def test_segments_are_means_of_half_overlapping_windows():
    video = one_video(n_frames=36, fps=15)
    np.testing.assert_allclose(video.times * 15, [[0, 16], [8, 24], [16, 36]])
    np.testing.assert_allclose(video.features[:, 0], [7.5, 15.5, 25.5])
    np.testing.assert_allclose(video.edges * 15, [0, 12, 20, 36])


def test_a_video_shorter_than_a_segment_is_one_segment():
    video = one_video(["a"] * 3, fps=15)
    assert video.times.tolist() == [[0, 0.2]]
    assert video.representatives.tolist() == [0]


def test_each_occurrence_is_represented_by_its_middle_and_background_by_none():
    video = one_video(["SIL"] * 2 + ["cut"] * 5 + ["mix"] * 3 + ["background"] + ["cut"] * 3)
    assert video.representatives.tolist() == [4, 8, 12]
    assert video.representative_names == ("cut", "mix", "cut")
    assert video.labels[[0, 10]].tolist() == ["background", "background"]
    assert video.steps[0] == sf.Step("cut", 2, 7)


def test_a_step_may_be_called_background_if_the_task_says_so():
    video = one_video(["idle", "background", "background", "idle"], background=["idle"])
    assert video.labels.tolist() == ["(no step)", "background", "background", "(no step)"]


@given(
    st.lists(st.integers(1, 9), min_size=1, max_size=8),
    st.integers(1, 7),
    st.integers(1, 7),
    st.sampled_from([1, 3, 29.97]),
)
def test_a_label_is_a_most_frequent_one_of_its_frames(lengths, length, stride, fps):
    labels = np.repeat([f"s{i}" if i % 3 else "background" for i in range(len(lengths))], lengths)
    video = one_video(labels, fps=fps, segment_frames=length, stride_frames=stride)
    for (first, last), label in zip(
        (video.times * fps).round().astype(int), video.labels, strict=True
    ):
        counts = Counter(labels[first:last])
        assert counts[label] == max(counts.values())


def test_a_nested_step_holds_its_own_time():
    times = np.column_stack([np.arange(6.0), np.arange(1.0, 7)])
    steps = [sf.Step("inner", 2, 4), sf.Step("outer", 0, 5)]
    assert segment_occurrences(times, steps).tolist() == [1, 1, 0, 0, 1, -1]


def test_marks_give_representatives_but_no_labels():
    video = one_video(n_frames=10, marks={"a": [7.2, sf.Mark(1.5, "cut")]})
    assert video.representatives.tolist() == [1, 7]
    assert video.representative_names == ("cut", "")
    assert video.labels is None


def test_start_marks_are_represented_from_the_middle_of_their_stretch():
    video = one_video(n_frames=12, marks={"a": [0, 5]}, marks_at="start")
    assert video.representatives.tolist() == [2, 8]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"features": {}}, "at least one video"),
        ({"features": {"a": [[1.0], [np.nan]]}}, "'a' hold NaN .* row 1"),
        ({"features": {"a": [[1e300]]}}, "infinite"),
        ({"features": {"a": [1.0, 2.0]}}, r"shape \(rows, dimensions\)"),
        ({"features": {"a": [["x"]]}}, "not a table of real numbers"),
        ({"features": {"a": [[1.0]], "b": [[1.0, 2.0]]}}, "differ in feature size"),
        ({"features": {"a": [[1.0]]}, "labels": {"a": ["x", "y"]}}, "1 rows of features but 2"),
        ({"features": {"a": [[1.0]]}, "labels": {"b": ["x"]}}, "no features for"),
        ({"features": {"a": [[1.0]]}, "marks": {"a": [5]}}, "has a mark at 5"),
        ({"features": {"a": [[1.0]]}, "fps": 0}, "fps must be a positive"),
        ({"features": {"a": [[1.0]]}, "stride_frames": 0}, "stride_frames must be"),
    ],
)
def test_bad_arrays_are_refused_with_the_cause(arguments, cause):
    with pytest.raises(sf.InputError, match=cause):
        sf.Task.from_arrays(**arguments)


@pytest.mark.parametrize("n_frames", [200_001, 400_001, 400_003, 599_999, 1_000_000])
@pytest.mark.parametrize("stride", [1, 2])
def test_the_stride_that_a_refusal_names_fits(n_frames, stride):
    with pytest.raises(sf.LimitError, match=r"stride_frames = \d+") as refusal:
        sf.FeatureSpec(1, 1, stride).windows(n_frames * stride)
    named = int(str(refusal.value).rstrip(".").split()[-1])
    assert len(sf.FeatureSpec(1, 1, named).windows(n_frames * stride)) <= MAX_RECORDING_SEGMENTS

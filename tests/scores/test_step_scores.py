"""Cases worked on paper."""

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.scores.picks import benchmark_k

#          0    1    2    3    4    5    6    7    8    9
LABELS = ["SIL", "a", "a", "a", "b", "b", "b", "c", "a", "a"]


def video(labels=LABELS, **options):
    labels = {"v": labels} if labels else None
    return sf.Task.from_arrays({"v": np.zeros((10, 1))}, labels, fps=1, **options).videos[0]


def test_a_perfect_assignment():
    result = sf.score(video(), [0, 2, 2, 2, 5, 5, 5, 7, 8, 8])
    assert (result.precision, result.recall, result.f1) == (1, 1, 1)
    # Five stretches, of which the four steps match: 2·4 / (5 + 4).
    assert result.overlap_f1 == pytest.approx(8 / 9)


def test_two_picks_for_three_steps():
    # Segments 0 and 7 are wrong, and c has no pick. The stretches 0-3, 4-7 and 8-9 all match.
    result = sf.score(video(), [2, 2, 2, 2, 5, 5, 5, 5, 2, 2])
    assert result.precision == pytest.approx(0.8)
    assert result.recall == pytest.approx(2 / 3)
    assert result.f1 == pytest.approx(8 / 11)
    assert result.overlap_f1 == pytest.approx(6 / 7)
    assert result.missed == ("c",)


def test_a_pick_in_the_background_finds_no_step():
    result = sf.score(video(), [0] * 10)
    assert (result.precision, result.recall, result.f1, result.overlap_f1) == (0.1, 0, 0, 0)


def test_an_overlap_of_exactly_half_is_no_match():
    half, more = [0] * 10, [0] * 9 + [9]
    steps = video(["a"] * 5 + ["SIL"] * 5)
    assert sf.score(steps, half).overlap_f1 == 0
    assert sf.score(steps, more).overlap_f1 == pytest.approx(2 / 3)


@pytest.mark.parametrize("assignment", [[0] * 9, [10] * 10, [-1] * 10, [0.5] * 10])
def test_a_wrong_assignment_is_refused(assignment):
    with pytest.raises(sf.InputError, match="assignment"):
        sf.score(video(), assignment)


def test_marks_are_matched_one_to_one():
    marked = video(None, marks={"v": [1.5, 4.5, 7.5]})
    # The marks own 0-3, 3-6 and 6-9 s. Picks at 1.5 and 2.5 share the first; 9.5 is past the last.
    result = sf.score_marks(marked, [1, 1, 2, 2, 4, 4, 4, 9, 9, 9])
    assert (result.precision, result.recall) == pytest.approx((2 / 4, 2 / 3))
    assert result.mark_f1 == pytest.approx(4 / 7)
    with pytest.raises(sf.InputError, match="score_marks"):
        sf.score(marked, [0] * 10)


def test_a_start_mark_is_matched_by_a_pick_after_it():
    marked = video(None, marks={"v": [2, 6]}, marks_at="start")
    assert sf.score_marks(marked, [5] * 6 + [9] * 4).mark_f1 == 1
    assert sf.score_marks(marked, [1] * 6 + [9] * 4).mark_f1 == 0.5


def test_methods_are_compared_at_the_number_of_distinct_steps():
    assert benchmark_k([video()]) == 3
    assert benchmark_k([video(None, marks={"v": [1, 4]})]) == 2

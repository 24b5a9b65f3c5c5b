from dataclasses import replace

import numpy as np

import supfl_core as sf
from supfl_core.signals.marked_parts import marked_parts, unmarked_tails

EVERY = list(range(5, 200, 10))


def videos(seconds=200, **marks):
    frames = {name: np.arange(seconds)[:, None] for name in marks}
    return list(sf.Task.from_arrays(frames, marks=marks, fps=1).videos)


def test_a_long_tail_is_left_out_and_a_short_one_is_idle_time():
    whole, rests, quarter = videos(whole=EVERY, rests=EVERY[:-4], quarter=EVERY[:5])
    assert unmarked_tails([whole, rests, quarter]) == {quarter: 50}
    *same, part = marked_parts([whole, rests, quarter])
    assert same == [whole, rests]
    assert (part.features[:, 0].tolist(), part.marked_until) == (list(range(50)), 50)


def test_a_lone_video_is_judged_by_its_own_marks():
    (video,) = videos(a=EVERY[:5])
    assert unmarked_tails([video]) == {video: 50}


def test_what_the_user_says_overrules_the_guess():
    (video,) = videos(a=EVERY[:5])
    to_the_end, less = marked_parts([replace(video, marked_until=t) for t in (200, 30)])
    assert (to_the_end.n_segments, to_the_end.marked_until) == (200, None)
    assert (less.n_segments, len(less.marks)) == (30, 3)
    assert not unmarked_tails([replace(video, idle=((50, 200),))])


def test_time_very_far_from_any_mark_is_left_out():
    (sparse,) = videos(8000, a=[2000, 7990])
    part = marked_parts([*videos(b=EVERY), sparse])[1]
    assert part.n_segments < 500
    assert part.features[part.representatives, 0].tolist() == [2000, 7990]

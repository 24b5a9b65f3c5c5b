import numpy as np
import pytest

import supfl_core as sf
from supfl_core.learning.pointwise import channels
from supfl_core.methods.provenance import Familiarity


def recording(seed, procedure=0, scene=0, moved=0.0):
    """Six steps, each with its own look, in a scene of which each take differs by `moved`."""
    rng = np.random.default_rng([seed, 2])
    looks = np.random.default_rng([procedure, 0]).normal(size=(6, 96))
    backdrop = np.random.default_rng([scene, 1]).normal(0, 2, 96) + rng.normal(0, moved, 96)
    return backdrop + np.repeat(looks, rng.integers(8, 16, 6), axis=0) + rng.normal(0, 0.5, (1, 96))


def noisy(rows):
    return rows + np.random.default_rng(len(rows)).normal(0, 0.3, rows.shape)


def fitted(*recordings):
    arrays = {str(i): noisy(rows) for i, rows in enumerate(recordings)}
    task = sf.Task.from_arrays(arrays, fps=1, segment_frames=1, stride_frames=1)
    return Familiarity.fit(task.videos)


@pytest.mark.parametrize("count", [1, 3, 5])
def test_the_same_steps_in_a_changed_scene_are_familiar_and_another_task_is_not(count):
    known = fitted(*map(recording, range(count)))
    assert known.accepts(noisy(recording(9, moved=1.5)))
    assert not known.accepts(noisy(recording(9, procedure=1, scene=1)))
    assert not known.accepts(0 * recording(9))
    assert not known.accepts(0 * recording(9) + recording(9)[20])
    assert not known.accepts(1000 * recording(9))  # As in another unit.


def test_a_spike_or_one_channel_that_rests_elsewhere_raises_no_alarm():
    known, rows = fitted(*map(recording, range(3))), noisy(recording(9))
    rows[:, 0] += 1000
    rows[5] = 1e9
    assert known.accepts(rows)


def test_three_robot_episodes_in_a_row_vouch_for_the_others(data):
    videos = sf.load_task(data / "robot-lerobot", signals="observation.state").videos
    for first in (0, 6, 13):
        known = Familiarity.fit(videos[first : first + 3])
        assert all(known.accepts(channels(video)) for video in videos)

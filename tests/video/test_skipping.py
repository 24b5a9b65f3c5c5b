"""Frames that no sample needs are not decoded."""

import numpy as np
import pytest

from supfl_core.video.decode import pictures_at, timed_frames
from tests.video.clips import number_in, shown, write_clip


@pytest.mark.parametrize("first", [0.0, 0.99, 1.0])
def test_skipping_groups_of_av1_gives_the_same_pictures_from_fewer_frames(tmp_path, first):
    def short_groups(stream):
        stream.options = {"preset": "12", "g": "2"}

    clip = write_clip(tmp_path / "clip.mp4", fps=30, codec="libsvtav1", setup=short_groups)
    moments = np.arange(first, 3, 1 / 6).tolist()
    every = shown(clip)
    expected = [max(one for one in every if one[0] <= at + 1e-3)[1] for at in moments]
    assert [number_in(picture) for picture in pictures_at(clip, moments, (128, 64))] == expected
    assert len(list(timed_frames(clip, first, moments))) < 0.6 * len(
        list(timed_frames(clip, first))
    )

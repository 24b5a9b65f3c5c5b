from dataclasses import replace

import numpy as np
import pytest

from supfl_core.base.errors import InputError
from supfl_core.base.task import Task
from supfl_core.methods.registry import make_method
from supfl_core.procedure.grid import group_steps
from supfl_core.procedure.priorities import next_to_mark, review_order
from tests.methods.marks import marks_only

CHAPTERS = make_method("chapters")


def recordings(*orders, noise=None):
    """A video for each string, whose letters are its steps."""
    rng = np.random.default_rng(0)
    looks = dict(zip("abcdexyz", 3 * np.eye(8), strict=True))
    features, labels = {}, {}
    for i, order in enumerate(orders):
        labels[f"v{i}"] = np.repeat(list(order), rng.integers(8, 14, len(order)))
        frames = np.array([looks[step] for step in labels[f"v{i}"]])
        features[f"v{i}"] = frames + rng.normal(0, (noise or {}).get(i, 0.1), frames.shape)
    return Task.from_arrays(features, labels, fps=1).videos


def summarized(videos):
    return [CHAPTERS.summarize(video, k=len(video.steps)) for video in videos]


def oddities(grid):
    return {
        (row.video, step): cell.state
        for row in grid.rows
        for step, cell in zip(grid.steps, row.cells, strict=True)
        if cell.state != "usual"
    }


def test_odd_steps_stand_out_without_labels_or_names():
    videos = recordings("abde", "acbde", "abcdea", "bcdea", *["abcde"] * 6)
    unlabelled = [replace(video, steps=None) for video in videos]
    grid = group_steps(CHAPTERS, unlabelled, summarized(videos))
    assert grid.steps == tuple(f"Step {i}" for i in range(1, 6))
    assert grid.rows[1].steps == (0, 2, 1, 3, 4)
    assert oddities(grid) == {
        ("v0", "Step 3"): "not_found",
        ("v1", "Step 2"): "reordered",
        ("v1", "Step 3"): "reordered",
        ("v2", "Step 1"): "repeated",
        ("v3", "Step 1"): "reordered",
    }
    assert sum(cell.seconds for cell in grid.rows[2].cells) == videos[2].duration


def test_steps_with_no_usual_order_are_not_reordered():
    videos = recordings(*["abc", "acb"] * 3)
    assert oddities(group_steps(CHAPTERS, videos, summarized(videos))) == {}


def test_named_marks_name_the_steps_and_true_steps_do_not():
    videos = list(recordings("abc", "abc", "bac"))
    summaries = summarized(videos)
    assert group_steps(CHAPTERS, videos, summaries).steps[0] == "Step 1"
    videos[0] = marks_only(videos[0], named=True)
    grid = group_steps(CHAPTERS, videos, summaries)
    assert [grid.steps[step] for step in grid.rows[2].steps] == ["b", "a", "c"]


def test_a_rare_step_is_not_missed_by_the_others():
    videos = recordings("abc", "abc", "abxc")
    summaries = summarized(videos)
    for i, video in enumerate(videos):
        pairs = zip(summaries[i].chapters, video.steps, strict=True)
        chapters = tuple(replace(chapter, name=f"<{step.name}>") for chapter, step in pairs)
        summaries[i] = replace(summaries[i], chapters=chapters)
    grid = group_steps(CHAPTERS, videos, summaries)
    assert oddities(grid) == {("v0", "<x>"): "absent", ("v1", "<x>"): "absent"}
    assert "&lt;x&gt;" in grid._repr_html_()


def test_doubtful_videos_come_first_with_their_reasons():
    videos = recordings(*["abcde"] * 5, "abde", noise={2: 1.0})
    first, second, *rest = review_order(CHAPTERS, videos, summarized(videos))
    reasons = {concern.video: concern.reasons for concern in (first, second)}
    assert "Not found: Step 3" in reasons["v5"]
    assert "Its picks cover it less well than usual" in reasons["v2"]
    assert "1 not found" in first.brief + second.brief
    assert not any(concern.reasons or concern.brief for concern in rest)


def test_the_next_video_to_mark_is_of_the_commonest_kind_not_yet_marked():
    marked, *unmarked = recordings("abc", "abc", "ze", "xyd", "xyd", "xyd")
    order = next_to_mark(CHAPTERS, unmarked, [marked])
    assert sorted(order) == ["v1", "v2", "v3", "v4", "v5"]
    assert order[0] in ("v3", "v4", "v5")
    assert order[1] == "v2"


def test_no_video_one_video_and_a_mismatch():
    videos = recordings("ab", "ab")
    assert review_order(CHAPTERS, [], []) == next_to_mark(CHAPTERS, [], videos) == []
    assert review_order(CHAPTERS, videos[:1], summarized(videos[:1]))[0].score == 0
    with pytest.raises(InputError, match="same order"):
        group_steps(CHAPTERS, videos, summarized(videos[::-1]))

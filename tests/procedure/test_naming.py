from dataclasses import replace

import numpy as np

from supfl_core.methods.registry import make_method
from supfl_core.procedure.naming import named_alike
from supfl_core.procedure.priorities import next_to_mark
from supfl_core.task import Task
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


def names(summary):
    return [step.name for step in summary.steps]


def test_steps_get_shared_numbers_without_labels_or_names():
    videos = recordings("abde", "acbde", "abcdea", *["abcde"] * 7)
    unlabelled = [replace(video, steps=None) for video in videos]
    named = named_alike(CHAPTERS, unlabelled, summarized(videos))
    for video, summary in zip(videos, named, strict=True):
        assert names(summary) == [f"Step {'_abcde'.index(step.name)}" for step in video.steps]
    assert named_alike(CHAPTERS, unlabelled, named) == named


def test_named_marks_name_the_steps_and_true_steps_do_not():
    videos = list(recordings("abc", "abc", "bac"))
    summaries = summarized(videos)
    assert names(named_alike(CHAPTERS, videos, summaries)[0])[0] == "Step 1"
    videos[0] = marks_only(videos[0], named=True)
    assert names(named_alike(CHAPTERS, videos, summaries)[2]) == ["b", "a", "c"]


def test_a_step_that_a_person_called_chapter_1_keeps_that_name():
    videos = recordings("abc", "abc", "bac")
    first, *others = summarized(videos)
    given = replace(first.steps[0], name="Chapter 1", naming="named", source="person")
    first = replace(first, steps=(given, *first.steps[1:]), finished=True)
    named = named_alike(CHAPTERS, videos, [first, *others])
    assert names(named[2]) == ["Step 2", "Chapter 1", "Step 3"]
    assert not named[0].finished  # Two of its names are guesses.


def test_the_next_video_to_mark_is_of_the_commonest_kind_not_yet_marked():
    marked, *unmarked = recordings("abc", "abc", "ze", "xyd", "xyd", "xyd")
    order = next_to_mark(CHAPTERS, unmarked, [marked])
    assert sorted(order) == ["v1", "v2", "v3", "v4", "v5"]
    assert order[0] in ("v3", "v4", "v5")
    assert order[1] == "v2"
    assert next_to_mark(CHAPTERS, [], [marked]) == []

"""The field's scores, against a frame-by-frame count and cases worked on paper."""

import json
from dataclasses import replace
from functools import cache
from itertools import groupby, permutations

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.base.annotations import steps_from_labels
from supfl_core.base.summary import FoundStep
from supfl_core.export import Item, export
from supfl_core.scores.segmentation import step_tables
from tests.datasets.folders import write
from tests.toy import toy_task

IDLE = "SIL"


def scored(truths, guesses, fps=1, naming="named"):
    names = [f"v{i}" for i in range(len(truths))]
    labels = dict(zip(names, map(list, truths), strict=True))
    features = {name: np.zeros((len(labels[name]), 1)) for name in names}
    videos = sf.Task.from_arrays(features, labels, fps=fps).videos
    summaries = [
        replace(
            sf.make_method("even").summarize(video, k=1),
            steps=tuple(
                FoundStep(s.name, s.start, s.end, None, 0, naming=naming)
                for s in steps_from_labels(guess, fps)
            ),
        )
        for video, guess in zip(videos, guesses, strict=True)
    ]
    return sf.score_steps(videos, summaries)


def stretches(labels, idle):
    groups = groupby(enumerate(labels), key=lambda pair: pair[1])
    return [(name, {frame for frame, _ in run}) for name, run in groups if name != idle]


@cache
def levenshtein(a, b):
    if not a or not b:
        return len(a) + len(b)
    swap = levenshtein(a[1:], b[1:]) + (a[0] != b[0])
    return min(swap, levenshtein(a[1:], b) + 1, levenshtein(a, b[1:]) + 1)


def counted(truths, guesses, idle=IDLE):
    """Sets of frames, one stretch at a time, with true and false positives kept apart."""
    pairs = list(zip(truths, guesses, strict=True))
    frames = [a == b for truth, guess in pairs for a, b in zip(truth, guess, strict=True)]
    orders = [[tuple(name for name, _ in stretches(each, idle)) for each in pair] for pair in pairs]
    edits = [1 - levenshtein(a, b) / max(len(a), len(b), 1) for a, b in orders]
    scores = {"accuracy": np.mean(frames), "edit": np.mean(edits)}
    for percent in (10, 25, 50):
        right = wrong = missed = 0
        for truth, guess in pairs:
            true, taken = stretches(truth, idle), set()
            for name, own in stretches(guess, idle):
                ious = [len(own & f) / len(own | f) * (name == other) for other, f in true] or [0]
                best = ious.index(max(ious))
                if ious[best] >= percent / 100 and best not in taken:
                    taken.add(best)
                else:
                    wrong += 1
            right, missed = right + len(taken), missed + len(true) - len(taken)
        precision, recall = right / (right + wrong), right / (right + missed)
        scores[f"f1_{percent}"] = 2 * precision * recall / (precision + recall) if right else 0
    return scores


def random_labels(rng, names, n):
    return np.repeat(rng.choice([*names, IDLE], n), rng.integers(1, 12, n))[:n].tolist()


@pytest.mark.parametrize("fps", [1, 7.5, 29.97])
def test_the_scores_are_those_counted_frame_by_frame(fps):
    rng = np.random.default_rng(0)
    for _ in range(20):
        lengths = rng.integers(20, 90, 3)
        truths, guesses = ([random_labels(rng, own, n) for n in lengths] for own in ("ab", "abc"))
        result = scored(truths, guesses, fps)
        assert result.as_dict() == pytest.approx(counted(truths, guesses))
        assert result.naming == "own"


def test_a_case_worked_on_paper():
    # The first "a" overlaps by exactly half, the second claims the same step, and "b" by a third.
    result = scored([[*"aaaabbb", IDLE]], [["a", "a", IDLE, "a", "b", IDLE, IDLE, IDLE]])
    assert list(result.as_dict().values()) == pytest.approx([5 / 8, 2 / 3, 4 / 5, 4 / 5, 2 / 5])


@pytest.mark.parametrize(
    ("first", "last"), [("SIL", "SIL"), ("action_start", "action_end"), ("background",) * 2]
)
def test_a_benchmark_is_scored_as_ms_tcn_scores_the_exported_frames(tmp_path, first, last):
    """Its script leaves out only the label "background"."""
    rng, truths = np.random.default_rng(2), {}
    for name in "uvw":
        inner = np.repeat(rng.choice(list("abc"), 6), rng.integers(8, 20, 6)).tolist()
        truths[name] = [first] * 9 + inner + [last] * 12
        files = {f"features/{name}.npy": np.ones((len(truths[name]), 3)), "task.toml": "fps = 2"}
        write(tmp_path / "task", files | {f"groundTruth/{name}.txt": "\n".join(truths[name])})
    videos, items = sf.load_task(tmp_path / "task").videos, []
    for video in videos:
        moved = [(s.name, s.start + rng.uniform(0, 2), s.end) for s in video.steps]
        steps = tuple(FoundStep(*step, None, 0) for step in moved)
        items.append(Item(video, replace(sf.make_method("even").summarize(video), steps=steps)))
    files = export(items, tmp_path / "found", format="frames")
    guesses = [file.read_text().split("\n")[1].split() for file in files]
    expected = counted(list(truths.values()), guesses, idle="background")
    scores = sf.score_steps(videos, [item.summary for item in items])
    assert scores.as_dict() == pytest.approx(expected)
    assert (first in scores.by_step.index) == (first != "background")


def test_each_steps_scores_and_the_confusion_worked_on_paper():
    truths = [[*"aaaabbb", IDLE], [*"aacc"]]
    scores = scored(truths, [["a", "a", IDLE, "a", "b", IDLE, IDLE, IDLE], [*"aaxx"]], fps=2)
    names = [*"abcx", "(idle)"]
    assert list(scores.confusion.index) == list(scores.confusion.columns) == names
    assert scores.confusion.to_numpy().tolist() == [
        [2.5, 0, 0, 0, 0.5],
        [0, 0.5, 0, 0, 1],
        [0, 0, 0, 1, 0],
        [0, 0, 0, 0, 0],
        [0, 0, 0, 0, 0.5],
    ]
    table = scores.by_step
    assert list(table.index) == names[:-1]
    assert table["taken_for"].tolist() == ["(idle)", "(idle)", "x", ""]
    columns = ["true", "found", "seconds", "precision", "recall", "f1_25", "f1_50"]
    expected = [
        [2, 3, 3, 1, 5 / 6, 4 / 5, 4 / 5],
        [1, 1, 1.5, 1, 1 / 3, 1, 0],
        [1, 0, 1, np.nan, 0, 0, 0],
        [0, 1, 0, 0, np.nan, 0, 0],
    ]
    np.testing.assert_allclose(table[columns], expected)
    assert step_tables(json.loads(json.dumps(scores.tallies)))[0].equals(table)


def test_the_tables_hold_matched_names_and_may_be_empty():
    scores = scored(["aaabbb"], [["1", "1", "1", "2", "2", "3"]], naming="numbered")
    assert list(scores.by_step.index) == ["a", "b", "3 (unmatched)"]
    by_step, confusion = step_tables([{"steps": [], "time": [["(idle)", "(idle)", 2.0]]}])
    assert by_step.empty and confusion.to_numpy().tolist() == [[2]]


def test_wrong_names_are_not_matched_and_finding_nothing_scores_nothing():
    assert set(scored(["aabb"], ["xxyy"]).as_dict().values()) == {0}
    assert set(scored(["aabb"], [[IDLE] * 4]).as_dict().values()) == {0}


def test_numbered_steps_get_the_best_matching_that_holds_for_all_videos():
    rng, numbers = np.random.default_rng(1), [f"Step {i}" for i in range(1, 5)]
    for _ in range(10):
        truths, guesses = ([random_labels(rng, own, 60) for _ in "123"] for own in ("abc", numbers))
        renamings = [dict(zip(numbers, names, strict=True)) for names in permutations("abcx")]
        options = [
            counted(truths, [[new.get(name, name) for name in guess] for guess in guesses])
            for new in renamings
        ]
        result = scored(truths, guesses, naming="numbered")
        assert result.accuracy == pytest.approx(max(option["accuracy"] for option in options))
        assert any(result.as_dict() == pytest.approx(option) for option in options)
        assert result.naming == "matched"


def test_how_a_name_reads_does_not_decide_whether_it_is_matched():
    truth, guess = [["Step 1", "Step 2"]], [["Step 2", "Step 1"]]
    assert scored(truth, guess, naming="numbered").accuracy == 1
    assert scored(truth, guess).accuracy == scored(["ab"], guess).accuracy == 0


def test_with_the_method_chapters_are_grouped_by_their_looks():
    orders = {"a": "xyz", "b": "xyz", "c": "yzx"}
    labels = {name: np.repeat(list(order), 6) for name, order in orders.items()}
    features = {name: own[:, None] == np.array(list("xyz")) for name, own in labels.items()}
    videos = sf.Task.from_arrays({n: 1.0 * f for n, f in features.items()}, labels, fps=1).videos
    method = sf.make_method("chapters")
    summaries = [method.summarize(video, k=3) for video in videos]
    assert sf.score_steps(videos, summaries).accuracy == pytest.approx(2 / 3)
    grouped = sf.score_steps(videos, summaries, method)
    assert (grouped.accuracy, grouped.naming) == (1, "grouped")


def test_what_cannot_be_scored_is_refused():
    videos = toy_task(2).videos
    summaries = [sf.make_method("even").summarize(video) for video in videos]
    for arguments in ((videos, summaries[::-1]), (videos[:1], summaries[0]), ([], [])):
        with pytest.raises(sf.InputError, match="one summary for each"):
            sf.score_steps(*arguments)
    with pytest.raises(sf.InputError, match="no true steps"):
        sf.score_steps([replace(videos[0], steps=None)], summaries[:1])


def test_the_confusion_is_drawn_in_percent_of_each_true_step():
    figure = sf.plots.confusion_matrix(scored([["<b>"] * 4], [["<b>", "x", "x", "x"]]).confusion)
    assert figure.data[0].z.tolist() == [[25, 75, 0]]
    assert figure.layout.xaxis.ticktext == ("&lt;b&gt;", "x", "(idle)")

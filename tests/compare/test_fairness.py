"""A comparison can be trusted: the same conditions for all, and no choice made on test videos."""

from dataclasses import replace

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.compare.experiment import Experiment
from supfl_core.compare.store import Design
from supfl_core.compare.studies import folds_of, splits_of
from supfl_core.task import Split
from tests.toy import toy_task

SPLIT = Split(("v0", "v1", "v2", "v3"), ("v4", "v5"), ("v6", "v7"))
LEARNED = [
    name for name, entry in sf.METHODS.items() if entry.learns_from != "labels" and entry.learns
]


def published(task, split=SPLIT):
    return replace(task, splits={1: split})


def scrambled(task, names):
    """Other boundaries, and more step names than the task has, on the named videos."""
    rng = np.random.default_rng(0)

    def scramble(video):
        cuts = np.sort(rng.uniform(0, video.duration, 8))
        steps = tuple(sf.Step(f"other {i}", cuts[i], cuts[i + 1]) for i in range(7))
        return replace(video, steps=steps)

    return replace(task, videos=tuple(scramble(v) if v.name in names else v for v in task.videos))


@pytest.mark.parametrize("method", LEARNED)
def test_scrambling_the_test_labels_changes_scores_and_nothing_else(method):
    task = published(toy_task(noise=1.5))
    options = {"workers": 1, "settings": {method: {"epochs": 2}}}
    true, false = (
        Experiment(version, **options).benchmark([method])
        for version in (task, scrambled(task, SPLIT.test))
    )
    assert not true.failures
    assert true.record.folds[0].k == false.record.folds[0].k == 4
    assert not true.outcomes.keys() & false.outcomes.keys(), "nothing came from the store"
    assert sum(cell.method == method for cell in true.record.cells) == 2
    for ours, theirs in zip(true.record.cells, false.record.cells, strict=True):
        one, other = true.outcomes[ours.key], false.outcomes[theirs.key]
        assert (one.validation, one.stretches) == (other.validation, other.stretches)
        assert one.test != other.test
    assert true.row(method).chosen == false.row(method).chosen


def with_people(task, people="AABBBCCC"):
    videos = (
        replace(v, attributes={"person": p}) for v, p in zip(task.videos, people, strict=True)
    )
    return replace(task, videos=tuple(videos))


def test_each_group_is_scored_by_models_that_saw_none_of_it(probe):
    task = with_people(toy_task(noise=2))
    results = Experiment(task, hold_out="person", tuning=1, workers=1).benchmark("probe")
    seen = [{v.attributes["person"] for v in train + held} for _, _, train, held in probe.fits]
    assert seen == [{"B", "C"}, {"A", "C"}, {"A", "B"}]
    rows = [row for row in results.groups if row.method == "ufl"]
    assert [(row.group, row.n_videos) for row in rows] == [("A", 2), ("B", 3), ("C", 3)]
    by_hand = [sf.score(v, sf.make_method("ufl").summarize(v, k=4)).f1 for v in task.videos[2:5]]
    assert rows[1].scores["f1"].mean == pytest.approx(np.mean(by_hand))
    assert results.tables("f1")[1].rows[1][:4:3] == ["B", f"{100 * np.mean(by_hand):.1f}"]
    assert set(results.frame().group) == {"", "A", "B", "C"}


def test_loose_marks_lie_anywhere_in_the_true_steps_and_are_all_that_is_given(probe):
    task, options = published(toy_task()), {"loose_marks": True, "seeds": 2, "workers": 1}
    results = Experiment(task, **options).benchmark(["probe", "lda"])
    given = [(seed, train + held) for seed, _, train, held in probe.fits]
    places = []
    for video in (video for _, videos in given for video in videos):
        assert video.steps is None
        for mark, step in zip(video.marks, task.video(video.name).steps, strict=True):
            assert mark.name == step.name
            places.append((mark.time - step.start) / (step.end - step.start))
    assert 0 <= min(places) < 0.1 and 0.9 < max(places) < 1
    assert len({(seed, videos[0].marks) for seed, videos in given}) == 2
    assert len({videos[0].marks for _, videos in given}) == 2
    assert results.row("probe").supervision == "loose marks, no names"
    assert results.row("lda").supervision == "every frame's label"


def test_tuning_follows_validation_even_when_the_test_videos_disagree(probe):
    task = toy_task()
    # All the test videos' steps lie near the start, which suits the squeezed picks.
    early = tuple(sf.Step(name, 1.5 * i, 1.5 * i + 1.5) for i, name in enumerate(task.steps[:2]))
    videos = tuple(replace(v, steps=early) if v.name in SPLIT.test else v for v in task.videos)
    results = Experiment(published(replace(task, videos=videos)), workers=1).benchmark("probe")
    squeezed, spread = (
        results.outcomes[c.key] for c in results.record.cells if c.method == "probe"
    )
    assert squeezed.test["v6"]["f1"] > spread.test["v6"]["f1"]
    assert results.row("probe").chosen == [{"squeeze": 1.0}]
    expected = np.mean([scores["f1"] for scores in spread.test.values()])
    assert results.row("probe").scores["f1"].mean == pytest.approx(expected)


def test_a_model_refitted_on_the_validation_videos_is_not_judged_on_them():
    task = published(toy_task(noise=2.5))
    options = {"settings": {"supfl-time": {"epochs": 3}}, "tuning": 1}
    found = Experiment(task, **options).benchmark("supfl-time").row("supfl-time").validation["f1"]
    train, validation, _ = task.split()
    method = sf.make_method("supfl-time", epochs=3).fit(train, validation)
    held_out = [e.validation["f1"] for e in method.history if e.number == 3 and e.validation]
    learned = [sf.score(video, method.summarize(video, k=4)).f1 for video in validation]
    assert found == pytest.approx(np.mean(held_out))
    assert found != pytest.approx(np.mean(learned))


def test_a_method_is_never_shown_the_labels_of_a_video_that_it_summarizes(probe):
    Experiment(published(toy_task()), workers=1).benchmark("probe")
    for _, _, train, validation in probe.fits:
        assert tuple(v.name for v in train + validation) == SPLIT.train + SPLIT.validation
    assert {(v.steps, v.marks, k) for v, k in probe.summarized} == {(None, (), 4), (None, (), None)}


@pytest.mark.parametrize(
    ("tuning", "settings", "tried"),
    [(1, {}, [0.2]), (2, {}, [0.2, 1.0]), (9, {}, [0.2, 1.0, 0.5]), (3, {"squeeze": 0.7}, [0.7])],
)
def test_the_budget_counts_distinct_settings(probe, tuning, settings, tried):
    task = published(toy_task())
    Experiment(task, tuning=tuning, settings={"probe": settings}, workers=1).benchmark("probe")
    assert [fit[1].squeeze for fit in probe.fits] == tried


def test_every_learned_method_can_use_the_same_budget():
    planned = Experiment(published(toy_task()), tuning=4, seeds=2).plan("benchmark")
    counts = {name: sum(c.method == name for c in planned.record.cells) for name in sf.METHODS}
    usual = {name: 8 if name in LEARNED else 1 for name in sf.METHODS}
    assert counts == usual | {"lda": 0, "ms-tcn": 0}


def test_a_small_task_is_cross_validated_so_that_each_video_is_tested_once():
    task = toy_task(16)
    splits = list(splits_of(task, Design()).values())
    names = sorted(video.name for video in task.videos)
    assert sorted(name for split in splits for name in split.test) == names
    for split in splits:
        assert sorted(split.train + split.validation + split.test) == names
        assert (len(split.train), len(split.validation), len(split.test)) == (10, 2, 4)


@pytest.mark.parametrize(
    ("design", "sizes"),
    [(Design(), (28, 6, 6)), (Design(fractions=(60, 20, 20)), (24, 8, 8))],
)
def test_a_large_task_is_dealt_out_as_in_the_paper(design, sizes):
    (fold,) = folds_of(toy_task(40), design)
    assert (len(fold.train), len(fold.validation), len(fold.test)) == sizes


def test_a_numbered_split_is_the_one_that_training_uses():
    task = toy_task()
    (fold,) = folds_of(task, Design(splits=(2,)))
    assert list(fold.test) == [video.name for video in task.split(2)[2]]


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        (published(toy_task(), Split(("v0", "v1"), ("v2",), ("v1",))), {}, "both training and"),
        (published(toy_task(), Split(("v0", "v1"))), {}, "to test on"),
        (published(toy_task()), {"split": 3}, "no split 3"),
        (toy_task(1), {}, "at least two videos"),
        (toy_task(3), {"folds": 4}, "too few"),
        (toy_task(), {"folds": 3, "split": 4}, "from 1 to 3"),
        (toy_task(), {"folds": 3, "fractions": (60, 20, 20)}, "not both"),
        (with_people(toy_task()), {"hold_out": "person", "folds": 3}, "not both"),
        (with_people(toy_task()), {"hold_out": "who"}, "no column 'who'.*person"),
        (with_people(toy_task(), "A" * 8), {"hold_out": "person"}, "the same person"),
        (with_people(toy_task(), [*"AABBBCC", ""]), {"hold_out": "person"}, "no person for 'v7'"),
        (toy_task(), {"seeds": 0}, "number of seeds"),
        (toy_task(), {"seeds": [0, -1]}, "seed"),
        (toy_task(), {"tuning": 0}, "tuning budget"),
        (toy_task(), {"workers": 0}, "workers"),
        (toy_task(), {"settings": {"ufl": {"epochs": 1}}}, "no setting"),
        ("demo", {}, "load_task"),
    ],
)
def test_an_unsound_design_is_refused_at_once(task, options, message):
    with pytest.raises(sf.InputError, match=message):
        Experiment(task, **options)

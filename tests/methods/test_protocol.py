"""What every method promises, checked on each one in the registry."""

from dataclasses import fields, replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.methods.protocol import capabilities
from supfl_core.methods.registry import method_class
from tests.toy import toy_task

TRAIN, VALIDATION, (VIDEO,) = toy_task().split()
LEARNERS = [name for name, entry in sf.METHODS.items() if entry.learns]
every_method = pytest.mark.parametrize("name", sf.METHODS)


def quick(name):
    has_epochs = "epochs" in {field.name for field in fields(method_class(name).settings_type)}
    return sf.make_method(name, seed=3, **({"epochs": 2} if has_epochs else {}))


@cache
def fitted(name):
    return quick(name).fit(TRAIN, VALIDATION)


def check_summary(video, summary):
    picks = summary.representatives
    assert np.all(np.diff(picks) > 0)
    assert set(summary.assignment) == set(picks)
    assert summary.assignment[picks].tolist() == picks.tolist()
    assert [chapter.representative for chapter in summary.chapters] == picks.tolist()
    assert (summary.chapters[0].start, summary.chapters[-1].end) == (0, video.duration)
    assert all(one.end == other.start for one, other in pairwise(summary.chapters))
    assert all(c.start <= video.centres[c.representative] < c.end for c in summary.chapters)


@every_method
def test_the_registry_describes_the_class(name):
    assert (method_class(name).name, method_class(name).learns) == (name, sf.METHODS[name].learns)


@every_method
@pytest.mark.parametrize("k", [None, 1, 4, VIDEO.n_segments])
def test_exactly_k_picks_and_chapters_that_cover_the_video(name, k):
    summary = fitted(name).summarize(VIDEO, k=k)
    check_summary(VIDEO, summary)
    assert k in (None, summary.k)


@every_method
@pytest.mark.parametrize(("n_frames", "k"), [(40, 5), (1, 1), (1, None)])
def test_constant_features_and_a_single_frame(name, n_frames, k):
    video = sf.Task.from_arrays({"flat": np.ones((n_frames, 12))}, fps=4).videos[0]
    summary = fitted(name).summarize(video, k=k)
    check_summary(video, summary)
    assert summary.k == (k or 1)


@every_method
def test_a_saved_model_gives_the_same_answers(name, tmp_path):
    method = fitted(name)
    loaded = sf.load_method(method.save(tmp_path / "m.supfl"))
    np.testing.assert_array_equal(loaded.embed(VIDEO), method.embed(VIDEO))
    assert loaded.summarize(VIDEO).chapters == method.summarize(VIDEO).chapters
    for attribute in ("settings", "spec", "lam", "k", "history", "trained_on"):
        assert getattr(loaded, attribute) == getattr(method, attribute)


@every_method
def test_a_summary_does_not_look_at_the_videos_labels(name):
    blind = replace(VIDEO, steps=None)
    assert fitted(name).summarize(blind).chapters == fitted(name).summarize(VIDEO).chapters


@every_method
@pytest.mark.parametrize(("k", "seconds"), [(None, 6.2), (4, 4), (None, 99)])
def test_every_chapter_and_step_has_the_least_length(name, k, seconds):
    summary = fitted(name).summarize(VIDEO, k=k, min_length=seconds)
    check_summary(VIDEO, summary)
    assert k in (None, summary.k)
    lengths = [each.end - each.start for each in summary.chapters + summary.steps]
    assert min(lengths) >= min(seconds, VIDEO.duration) - 1e-9
    assert all(one.end <= other.start for one, other in pairwise(summary.steps))


def test_a_least_length_gives_the_best_cut_and_keeps_other_methods_picks():
    levels = np.repeat([0, 9, 1, 20], [5, 1, 4, 6])[:, None]
    video = sf.Task.from_arrays({"a": levels}, fps=1).videos[0]
    chapters = sf.make_method("chapters")
    assert [c.end for c in chapters.summarize(video, lam=1).chapters] == [5, 6, 10, 16]
    assert [c.end for c in chapters.summarize(video, lam=1, min_length=3).chapters] == [5, 10, 16]
    drawn = fitted("uniform").summarize(VIDEO).representatives
    assert set(fitted("uniform").summarize(VIDEO, min_length=6).representatives) < set(drawn)


def test_a_least_length_that_cannot_be_met_is_refused():
    video = sf.Task.from_arrays({"a": np.eye(10)}, fps=1).videos[0]
    method = sf.make_method("ufl")
    assert method.summarize(video, k=5, min_length=2).k == 5
    with pytest.raises(sf.InputError, match=r"at most 3 steps of 2\.5 s, not 4"):
        method.summarize(video, k=4, min_length=2.5)
    with pytest.raises(sf.InputError, match="not 3"):
        method.summarize(replace(video, order=("a", "b", "c")), min_length=4)
    with pytest.raises(sf.InputError, match="min_length must be"):
        method.summarize(video, min_length=-1)


def test_double_greedy_finds_clear_steps_in_an_order_that_the_seed_decides():
    summaries = [sf.make_method("double-greedy", seed).summarize(VIDEO, k=5) for seed in (0, 0, 1)]
    first, again, other = (summary.representatives.tolist() for summary in summaries)
    assert first == again != other
    assert all(sf.score(VIDEO, summary).recall == 1 for summary in summaries)


@every_method
def test_k_above_n_names_both(name):
    with pytest.raises(sf.InputError, match=f"1 to {VIDEO.n_segments}.*got 999"):
        fitted(name).summarize(VIDEO, k=999)


@pytest.mark.parametrize("name", LEARNERS)
def test_an_untrained_model_and_other_features_are_refused(name):
    with pytest.raises(sf.ModelError, match="not trained"):
        quick(name).summarize(VIDEO)
    with pytest.raises(sf.ModelError, match=r"size 12.*size 5"):
        fitted(name).summarize(toy_task(1, dimensions=5).videos[0])
    with pytest.raises(sf.InputError, match="steps or marks"):
        quick(name).fit([replace(VIDEO, steps=None)])


def test_wrong_names_and_arguments_say_what_is_right():
    with pytest.raises(sf.InputError, match="Choose from uniform"):
        sf.make_method("supfl")
    with pytest.raises(sf.InputError, match=r"no setting 'epoch'.*epochs"):
        sf.make_method("supfl-linear", epoch=3)
    with pytest.raises(sf.InputError, match="has no λ"):
        sf.make_method("even").summarize(VIDEO, lam=1)
    with pytest.raises(sf.InputError, match="not both"):
        sf.make_method("ufl").summarize(VIDEO, k=1, lam=1)


def test_even_picks_the_middles_of_equal_parts():
    video = sf.Task.from_arrays({"a": np.ones((9, 1))}, fps=1).videos[0]
    assert sf.make_method("even").summarize(video, k=3).assignment.tolist() == [
        1,
        1,
        1,
        4,
        4,
        4,
        7,
        7,
        7,
    ]


def test_a_calibrated_lam_gives_a_new_video_about_its_number_of_steps():
    assert fitted("chapters").summarize(VIDEO).k in (4, 5)


@cache
def opened_in(frames):
    """Four recordings of four steps, in segments of so many frames."""
    rng = np.random.default_rng(0)
    looks = rng.normal(size=(5, 6))
    labels = {name: np.repeat([1, 2, 3, 4], 8 * rng.integers(8, 13, 4)) for name in "abcd"}
    features = {name: looks[x] + rng.normal(0, 0.8, (len(x), 6)) for name, x in labels.items()}
    task = sf.Task.from_arrays(features, labels, fps=8, segment_frames=frames, stride_frames=frames)
    return task.videos


@pytest.mark.parametrize("name", ["supfl-time", "ms-tcn", "discovered"])
def test_a_step_model_reads_in_its_own_segments_however_the_video_was_opened(name):
    (*train, own), fine = opened_in(8), opened_in(2)[-1]
    method = sf.discover_steps(train, 4) if name == "discovered" else quick(name).fit(train)

    def between(rows):
        return np.transpose([np.interp(fine.centres, own.centres, x) for x in np.transpose(rows)])

    chances = method.probabilities(own).to_numpy()
    np.testing.assert_allclose(method.probabilities(fine), between(chances), atol=1e-5)
    if name != "discovered":  # Its embedding is a map of single segments.
        np.testing.assert_allclose(method.embed(fine), between(method.embed(own)), atol=1e-5)
    # What is summed over four times as many segments costs the same.
    coarse, finer = method.evidence(own), method.evidence(fine)
    assert finer.length == pytest.approx(4 * coarse.length)
    assert finer.boundary.sum() == pytest.approx(coarse.boundary.sum(), rel=1e-4)
    assert finer.opening.mean() == pytest.approx(4 * coarse.opening.mean(), rel=1e-4)


def test_a_least_length_holds_for_supfl_time_without_intervals():
    method = sf.make_method("supfl-time", epochs=2, intervals=False).fit(TRAIN[:2])
    for k in None, 2:
        steps = method.summarize(VIDEO, k=k, min_length=7.5).steps
        assert k in (None, len(steps)) and min(step.end - step.start for step in steps) >= 7.5


def test_capabilities_are_none_or_empty_where_a_method_lacks_them():
    offers = {name: capabilities(fitted(name)) for name in sf.METHODS}
    assert all(bool(each.problem) == each.has_lam for each in offers.values())
    assert {name for name in offers if offers[name].kernel} == {"dpp-mle", "dpp-lme", "dpplstm"}
    assert not offers["even"].signal_worth
    with pytest.raises(sf.InputError, match="Expected a method"):
        capabilities("even")

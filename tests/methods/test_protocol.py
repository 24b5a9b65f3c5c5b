"""What every method promises, checked on each one in the registry."""

from dataclasses import fields, replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

import supfl_core as sf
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

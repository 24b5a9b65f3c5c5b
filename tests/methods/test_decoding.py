"""One decoder gives a model's steps, whatever is asked of it."""

from dataclasses import replace

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.methods.decoding import StepProblem
from supfl_core.system.bundled import DEMO_MODEL


@pytest.fixture(scope="module")
def model():
    return sf.load_method(DEMO_MODEL)


@pytest.fixture(scope="module")
def videos():
    return sf.load_task("demo").videos


def test_its_own_k_and_its_own_lam_give_its_own_steps(model, videos):
    for video in videos:
        own = model.summarize(video)
        assert model.summarize(video, k=own.k).steps == own.steps
        assert model.summarize(video, lam=own.lam).steps == own.steps
        piece = model.problem(video).path(24).at(own.lam)
        assert piece.representatives.tolist() == own.representatives.tolist()


def test_a_low_price_and_its_count_agree_where_segments_are_joined_into_blocks(model, videos):
    problem = StepProblem(replace(model.evidence(videos[0]), finest=5, one_run=False), model.habits)
    for lam in 0, 2, 4:
        priced = problem.solve(lam=lam)
        assert problem.solve(k=priced.k).steps == priced.steps
    for k in range(1, videos[0].n_segments // 2, 4):
        assert len(problem.solve(k=k).steps) == len(problem.solve(k=k, min_size=2).steps) == k
        assert len(problem.solve(k=k, forbidden=range(10, 50)).steps) == k


def test_a_higher_price_gives_fewer_steps_and_any_count_can_be_had(model, videos):
    video = videos[0]
    counts = [model.summarize(video, lam=lam).k for lam in (0, 6, 12, 26, 1000)]
    assert counts == sorted(counts, reverse=True) and counts[0] > 6 > counts[-1] == 1
    for k in (1, 2, 3, 7, 30, video.n_segments):
        assert len(model.summarize(video, k=k).steps) == k
    steps = model.summarize(video, k=5, min_length=5).steps
    assert len(steps) == 5 and min(step.end - step.start for step in steps) >= 5


def test_pins_are_picked_and_forbidden_segments_are_not(model, videos):
    problem = model.problem(videos[0])
    own = problem.solve().representatives.tolist()
    picks = problem.solve(pinned=[own[0] + 1, own[0] + 2], forbidden=own).representatives.tolist()
    assert {own[0] + 1, own[0] + 2} <= set(picks) and not set(picks) & set(own)
    with pytest.raises(sf.InputError, match=r"from 2 to \d+, not 1.* 2 pinned"):
        problem.solve(k=1, pinned=[3, 9])


def test_renaming_merging_and_dropping_move_nothing_else(model, videos, tmp_path):
    names = {"Add flour": "Mix", "Crack eggs": "Mix", "Whisk": None, "Fry": "Bake", "Stray": "x"}
    changed = sf.load_method(model.with_names(names).save(tmp_path / "m.supfl"))
    assert set(changed.step_names) == {"Mix", "Pour milk", "Add berries", "Bake"}
    for video in videos:
        times = np.arange(0, video.duration, 0.1)
        before, after = (
            [next((s.name for s in steps if s.start <= t < s.end), None) for t in times]
            for steps in (model.summarize(video).steps, changed.summarize(video).steps)
        )
        assert after == [names.get(name, name) for name in before]
    assert len(steps := changed.summarize(videos[0], k=8).steps) == 8
    assert {step.name for step in steps} <= set(changed.step_names)


def test_a_training_video_is_known_by_its_content(videos, tmp_path):
    trained = sf.make_method("supfl-linear", epochs=1).fit(videos[:2])
    method = sf.load_method(trained.save(tmp_path / "m.supfl"))
    assert method.learned_from(replace(videos[0], name="renamed"))
    assert not method.learned_from(replace(videos[5], name=videos[0].name))

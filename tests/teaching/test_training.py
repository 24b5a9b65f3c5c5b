from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from supfl_core.base.errors import InputError
from supfl_core.methods.registry import make_method
from supfl_core.plots.theory import training_in_plane
from supfl_core.selection import distances, select
from supfl_core.teaching.training import (
    check_embedding,
    check_video,
    train_in_plane,
    train_separable,
)
from supfl_core.theory import CONDITIONS, check_conditions
from tests.theory.oracles import inequalities
from tests.toy import toy_task


@pytest.mark.parametrize("losses", [c for n in range(4) for c in combinations(CONDITIONS, n)])
def test_each_loss_mends_its_own_condition_and_no_other(losses):
    run = train_in_plane(losses)
    assert all(run.conditions[0].violated.values())
    assert tuple(name for name in CONDITIONS if getattr(run.conditions[-1], name)) == losses
    assert run.recovery.recovered or len(losses) < 3


def test_the_film_of_training_has_a_frame_for_each_epoch():
    run = train_in_plane()
    frames = training_in_plane(run.points, run.conditions).frames
    assert len(frames) == len(run.points)
    assert [trace.text[0] for trace in frames[0].data[-3:]] == ["<b>broken</b>"] * 3
    assert [trace.text[0] for trace in frames[-1].data[-3:]] == ["<b>holds</b>"] * 3


def test_an_unknown_loss_is_named():
    with pytest.raises(InputError, match="no loss 'outer'"):
        train_in_plane(["outer"])


def test_in_64_dimensions_training_makes_all_three_conditions_hold():
    outcomes = train_separable()
    assert not any(o.check.raw.holds or o.recovered_before for o in outcomes)
    for outcome in [o for o in outcomes if o.trained_on]:
        marks, lam = outcome.check.video.representatives.tolist(), outcome.check.learned.lam
        D = distances(outcome.embedding)
        assert all(holds for cases in inequalities(D, marks, lam).values() for holds, _ in cases)
        assert outcome.check.learned.holds and outcome.recovered_after
        assert select(D, lam=lam).representatives.tolist() == marks
    new = [o.check.learned.violated.values() for o in outcomes if not o.trained_on]
    assert len(new) == 4 and max(map(max, new)) < 0.05


def test_a_change_of_scale_is_not_mistaken_for_learning():
    video = toy_task().videos[0]
    check = check_embedding(video, 8 * video.features, video.representatives, lam=100)
    assert check.raw.violated == check.learned.violated and any(check.raw.violated.values())


def test_a_model_is_checked_in_its_embedding_at_its_training_lam():
    *train, video = toy_task(4).videos
    method = make_method("supfl-linear", epochs=1, lam=3.0).fit(train[:2], train[2:])
    expected = check_conditions(distances(method.embed(video)), video.representatives, 3.0)
    assert np.array_equal(check_video(method, video).learned.slack, expected.slack)


def test_without_marks_or_an_embedding_the_picks_are_checked_on_raw_features():
    video, method = replace(toy_task().videos[0], steps=None), make_method("ufl")
    check = check_video(method, video)
    picks = [cluster.representative for cluster in check.conditions.clusters]
    assert check.learned is None and picks == method.summarize(video).representatives.tolist()
    assert select(distances(video.features), lam=check.raw.lam).k == len(picks)

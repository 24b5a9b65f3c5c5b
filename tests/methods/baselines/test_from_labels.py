"""The methods that learn from every frame's label: `ms-tcn` and `lda`."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.linalg import subspace_angles
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import supfl_core as sf
from supfl_core.methods.baselines.mstcn import Layer, MultiStage, stage_losses
from tests.toy import toy_task

*TRAIN, VIDEO = toy_task(4).videos


def test_the_network_has_the_published_size():
    """Counted by hand, for I3D's 2,048 features and the 19 labels of 50 Salads."""
    dilated, mix, dual_mix, last = 3 * 64 * 64 + 64, 64 * 64 + 64, 128 * 64 + 64, 64 * 19 + 19
    prediction = 2049 * 64 + 11 * (2 * dilated + dual_mix) + last
    refinement = 20 * 64 + 10 * (dilated + mix) + last
    with torch.device("meta"):
        network = MultiStage(2048, 19)
    assert sum(weights.numel() for weights in network.parameters()) == prediction + 3 * refinement


def test_dropout_halves_what_a_layer_adds_and_keeps_its_mean():
    torch.manual_seed(0)
    layer, hidden = Layer(1, 4), torch.randn(1, 64, 200)
    with torch.no_grad():
        dropped, whole = layer.train()(hidden) - hidden, layer.eval()(hidden) - hidden
    kept = dropped != 0
    assert kept.float().mean().item() == pytest.approx(0.5, abs=0.02)
    np.testing.assert_allclose(dropped[kept], 2 * whole[kept], atol=1e-5)


def test_the_losses_are_the_papers():
    chances = np.array([[0.5, 0.9, 0.001], [0.5, 0.1, 0.999]])
    wrong, changes = stage_losses(torch.tensor(np.log([chances] * 2)), torch.tensor([0, 0, 1]))
    assert wrong.item() == pytest.approx(-2 * np.log([0.5, 0.9, 0.999]).mean())
    jumps = [np.log(0.9 / 0.5), 4, np.log(0.5 / 0.1), np.log(0.999 / 0.1)]
    assert changes.item() == pytest.approx(2 * np.square(jumps).sum() / 6)


def test_it_learns_named_steps_and_idle_time_and_reports_each_segments_likeliest():
    method = sf.make_method("ms-tcn", epochs=12, learning_rate=2e-3).fit(TRAIN)
    summary = method.summarize(VIDEO)
    assert sf.score_steps([VIDEO], [summary]).accuracy > 0.85
    names = np.array([*method.step_names, ""])[method.evidence(VIDEO).chances.argmax(axis=1)]
    shown = [
        next((step.name for step in summary.steps if step.start <= time < step.end), "")
        for time in VIDEO.centres
    ]
    assert shown == names.tolist() and summary.lam is None  # No price played a part.
    edited = method.with_names({"crack": None, "pour": "whisk"}).summarize(VIDEO)
    assert {step.name for step in edited.steps} == {"whisk", "flip"}


def test_lda_spans_the_discriminants_that_scikit_learn_finds():
    features, labels = (
        np.concatenate([getattr(v, a) for v in TRAIN]) for a in ("features", "labels")
    )
    theirs = LinearDiscriminantAnalysis().fit(features, labels).transform(VIDEO.features)
    ours = sf.make_method("lda").fit(TRAIN).embed(VIDEO)
    assert ours.shape == theirs.shape
    assert subspace_angles(ours, theirs - theirs.mean(axis=0)).max() < 0.02


@pytest.mark.parametrize("name", ["ms-tcn", "lda"])
def test_marks_alone_are_refused_with_the_way_out(name):
    with pytest.raises(sf.InputError, match=r"every frame's label.*steps\.csv"):
        sf.make_method(name).fit([replace(VIDEO, steps=None, marks=(sf.Mark(3.0, "crack"),))])

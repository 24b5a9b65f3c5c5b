import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import supfl_core as sf
from supfl_core.learning.algorithm import algorithm_one
from supfl_core.learning.settings import Settings

CENTRES = np.array([[0, 0], [6, 0], [0, 6]])
GROUPS = np.repeat([0, 1, 2], 8)
STORED = Path(__file__).parents[2] / "fixtures" / "v2" / "arrays.supfl"


def examples(count, seed):
    """Three groups in two dimensions, hidden by four louder ones. Rows 0, 8, 16 are the centres."""
    rng, datasets = np.random.default_rng(seed), []
    for _ in range(count):
        spread = rng.normal(0, 0.5, (24, 2))
        spread[::8] = 0
        datasets.append(np.hstack([CENTRES[GROUPS] + spread, rng.normal(0, 5, (24, 4))]))
    return datasets, [[0, 8, 16]] * count


TRAIN, VALIDATION, (NEW, _) = examples(7, 0), examples(4, 1), examples(6, 2)


def module():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(6, 16), nn.BatchNorm1d(16), nn.Dropout(0.05), nn.Linear(16, 4))


def purity(select):
    """The share of new points that are represented by one of their own group."""
    return np.mean([GROUPS[select(X).assignment] == GROUPS for X in NEW])


@pytest.mark.parametrize("network", ["linear", "net", "module"])
def test_learns_to_ignore_loud_dimensions_and_survives_saving(network, tmp_path):
    own = module() if network == "module" else None
    model = sf.SupFL(own or network, epochs=35).fit(*TRAIN, VALIDATION)
    assert purity(lambda X: sf.select(sf.distances(X), k=3)) < 0.7
    assert purity(lambda X: model.select(X, k=3)) > 0.95
    assert np.median([model.select(X).k for X in NEW]) == 3

    loaded = sf.SupFL.load(model.save(tmp_path / "model.supfl"), own)
    assert np.array_equal(loaded.transform(NEW[0]), model.transform(NEW[0]))
    for name in ("lam_", "best_epoch_", "history_", "settings"):
        assert getattr(loaded, name) == getattr(model, name)


def test_is_algorithm_one():
    *_, last = algorithm_one(*TRAIN, Settings(epochs=2, batch_videos=3), network=True, seed=4)
    model = sf.SupFL("net", seed=4, epochs=2, batch_size=3).fit(*TRAIN)
    assert model.transform(NEW[0]) == pytest.approx(last.transformation(NEW[0]), abs=1e-4)


def test_training_is_repeatable_and_leaves_the_users_module_and_generator_alone():
    own = module()
    own[0].bias.requires_grad_(False)
    before = torch.get_rng_state()
    first, second = (sf.SupFL(own, epochs=2).fit(*TRAIN) for _ in range(2))
    assert torch.equal(before, torch.get_rng_state()) and own.training
    assert np.array_equal(first.transform(NEW[0]), second.transform(NEW[0]))
    assert all(torch.equal(own.state_dict()[n], v) for n, v in module().state_dict().items())
    assert not torch.equal(first.network_[0].weight, own[0].weight)
    assert torch.equal(first.network_[0].bias, own[0].bias)
    assert first.network_[1].num_batches_tracked == 2 * 7


def test_a_lazy_convolutional_network_takes_pictures(tmp_path):
    pictures = [torch.tensor(X).reshape(24, 1, 2, 3) for X in TRAIN[0]]
    own = nn.Sequential(nn.ReLU(inplace=True), nn.LazyConv2d(3, 2))
    model = sf.SupFL(own, epochs=1).fit(pictures, TRAIN[1])
    loaded = sf.SupFL.load(model.save(tmp_path / "model.supfl"), own)
    assert model.transform(pictures[0]).shape == (24, 6)
    assert np.array_equal(loaded.transform(pictures[0]), model.transform(pictures[0]))


def test_stops_early_and_keeps_the_best_epochs_weights():
    model = sf.SupFL(module(), epochs=200, patience=10).fit(*TRAIN, VALIDATION)
    merits = [sum(epoch.validation.values()) for epoch in model.history_]
    assert 0 < model.best_epoch_ == np.argmax(merits) == len(merits) - 11
    stopped = sf.SupFL(module()).fit(*TRAIN, on_epoch=lambda e: e.number == model.best_epoch_)
    assert np.array_equal(stopped.transform(NEW[0]), model.transform(NEW[0]))


def test_a_stored_model_selects_without_torch():
    script = (
        "import sys, supfl_core as sf\n"
        f"model = sf.SupFL.load({str(STORED)!r})\n"
        "print(model.select([[0, 5], [1, 0], [2, -5], [20, 5], [21, 0], [22, -5]]).assignment)\n"
        "print('torch' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.splitlines() == ["[1 1 1 4 4 4]", "False"]


def test_a_file_says_how_it_is_to_be_loaded_and_other_files_are_kept(tmp_path):
    model = sf.SupFL(module(), epochs=0).fit(*TRAIN)
    path, for_videos = model.save(tmp_path / "a.supfl"), tmp_path / "b.supfl"
    sf.make_method("ufl").save(for_videos)
    for load, message in [
        (lambda: sf.SupFL.load(path), "Pass one like it"),
        (lambda: sf.SupFL.load(path, nn.Linear(6, 2)), "do not fit"),
        (lambda: sf.SupFL.load(STORED, module()), "without a network"),
        (lambda: sf.SupFL.load(for_videos), "load_method"),
        (lambda: sf.load_method(path), r"SupFL\.load"),
    ]:
        with pytest.raises(sf.ModelError, match=message):
            load()
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(sf.InputError, match="force"):
        model.save(tmp_path / "notes.txt")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sf.SupFL(nn.Linear), "torch.nn.Module"),
        (lambda: sf.SupFL(epoch=3), "no setting 'epoch'"),
        (lambda: sf.SupFL(batch_size=0), "batch_size"),
        (lambda: sf.SupFL().select(NEW[0]), "not trained"),
        (lambda: sf.SupFL().fit(NEW[0], GROUPS), r"\[X\] and \[rows\]"),
        (lambda: sf.SupFL().fit(NEW, [[0]]), "6 datasets, and representatives for 1"),
        (lambda: sf.SupFL().fit(NEW[:2], [[0], [24]]), "dataset 1 must be.* from 0 to 23"),
        (lambda: sf.SupFL().fit([NEW[0] * np.nan], [[0]]), "dataset 0 hold NaN"),
        (lambda: sf.SupFL().fit(*TRAIN, NEW), "a pair"),
        (lambda: sf.SupFL().fit(*TRAIN, ([CENTRES], [[0]])), r"validation dataset 0 has shape"),
        (lambda: sf.SupFL().fit([np.zeros((20_001, 1))], [[0]]), "20,001 points"),
        (lambda: sf.SupFL(nn.Linear(5, 2)).fit(*TRAIN), r"failed on points of shape \(24, 6\)"),
        (lambda: sf.SupFL(nn.LSTM(6, 2)).fit(*TRAIN), "each of 24 points, not tuple"),
        (lambda: sf.SupFL(nn.Identity()).fit(*TRAIN), "no parameters"),
        (lambda: sf.SupFL.load(STORED).select(CENTRES, k=4), "1 to 3, not 4"),
        (lambda: sf.SupFL.load(STORED).select(NEW[0]), r"shape \(6,\), and those of training"),
    ],
)
def test_refusals_name_the_cause_and_speak_of_points(call, message):
    with pytest.raises(sf.InputError, match=message) as error:
        call()
    assert not any(word in str(error.value).lower() for word in ("video", "segment", "stride"))


def test_a_method_for_videos_points_to_the_estimators():
    with pytest.raises(sf.InputError, match=r"FacilityLocation.*SupFL"):
        sf.make_method("supfl-linear").fit(NEW[0], GROUPS)

"""A model remembers its signals."""

import numpy as np
import pytest

import supfl_core as sf
from supfl_core.base.errors import InputError, ModelError
from supfl_core.methods.protocol import capabilities
from tests.datasets.folders import frames

LABELS = ["cut"] * 20 + ["mix"] * 20


def rows(name, video):
    return frames(40, seed=ord(name[0]) + video) + 3 * (np.arange(40) >= 20)[:, None]


def videos(*names):
    features = {f"v{i}": {name: rows(name, i) for name in names} for i in range(3)}
    return sf.Task.from_arrays(features, dict.fromkeys(features, LABELS), fps=2).videos


@pytest.fixture(scope="module", params=["supfl-linear", "supfl-time"])
def model(request, tmp_path_factory):
    trained = sf.make_method(request.param, epochs=1).fit(videos("joints", "audio"))
    return sf.load_method(trained.save(tmp_path_factory.mktemp("model") / "a.supfl"))


def test_a_model_picks_its_signals_out_of_a_video_that_has_more(model):
    own, more = videos("audio", "joints")[0], videos("noise", "joints", "audio")[0]
    assert model.spec.signals == ("audio", "joints")
    assert model.summarize(more).steps == model.summarize(own).steps
    np.testing.assert_array_equal(model.embed(more), model.embed(own))
    problem = capabilities(model).problem
    np.testing.assert_array_equal(problem(more).D, problem(own).D)


def test_a_model_names_the_missing_signal_though_the_sizes_fit(model):
    with pytest.raises(ModelError, match="needs the signal 'joints', which video 'v0' lacks"):
        model.summarize(videos("audio", "noise")[0])
    with pytest.raises(ModelError, match="'audio', 'joints'"):
        model.summarize(sf.Task.from_arrays({"a": frames(40, 8)}).videos[0])


def test_a_model_of_unnamed_features_reads_them_unscaled_among_signals():
    plain = sf.Task.from_arrays({"v0": rows("features", 0)}, {"v0": LABELS}, fps=2).videos
    model = sf.make_method("supfl-linear", epochs=1).fit(plain)
    among = videos("joints", "features")[0]
    np.testing.assert_allclose(model.embed(among), model.embed(plain[0]), atol=1e-5)
    with pytest.raises(ModelError, match="Set `signals`"):
        model.embed(videos("joints", "audio")[0])


def test_training_videos_must_have_the_same_signals():
    with pytest.raises(InputError, match="differ in their signals"):
        sf.make_method("supfl-linear").fit([videos("audio")[0], videos("joints")[1]])

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

import supfl_core as sf
from tests.toy import toy_task

TASK = toy_task()
VIDEO = TASK.videos[0]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    method = sf.make_method("supfl-linear", epochs=1).fit(TASK.videos[:2], TASK.videos[2:3])
    return method.save(tmp_path_factory.mktemp("model") / "m.supfl").read_bytes()


def test_damage_anywhere_is_refused(model, tmp_path):
    path = tmp_path / "m.supfl"
    places = np.random.default_rng(0).integers(len(model), size=150)
    flipped = [model[:i] + bytes([model[i] ^ 1]) + model[i + 1 :] for i in places]
    for damaged in [b"", model[:7], model[:-1], *flipped]:
        path.write_bytes(damaged)
        with pytest.raises(sf.ModelError, match=r"m\.supfl"):
            sf.load_method(path)


def test_a_newer_model_says_so(tmp_path):
    document = json.dumps({"format": "supfl-model", "version": 99})
    save_file({}, tmp_path / "m.supfl", {"supfl": document})
    with pytest.raises(sf.ModelError, match="version 99, from a newer SupFL"):
        sf.load_method(tmp_path / "m.supfl")


def test_a_pickle_is_not_run(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    (tmp_path / "m.supfl").write_bytes(pickle.dumps(Touch()))
    with pytest.raises(sf.ModelError, match="not a SupFL model"):
        sf.load_method(tmp_path / "m.supfl")
    assert not (tmp_path / "ran").exists()


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(sf.ModelError, match="no model file at"):
        sf.load_method(tmp_path / "absent.supfl")


def test_embeddings_from_elsewhere_stand_in_for_a_model(tmp_path):
    one_hot = (VIDEO.labels[:, None] == np.array(TASK.steps)).astype(float)
    np.savez(tmp_path / "e.npz", v0=one_hot)
    method = sf.load_method(sf.load_embeddings(tmp_path / "e.npz").save(tmp_path / "e.supfl"))
    assert sf.score(VIDEO, method.summarize(VIDEO, lam=0.1)).f1 == 1
    with pytest.raises(sf.ModelError, match="no array for video 'v1'"):
        method.embed(TASK.videos[1])


def test_embeddings_per_frame_are_pooled_like_features():
    frames = np.random.default_rng(0).normal(size=(50, 3))
    video = sf.Task.from_arrays({"a": frames}).videos[0]
    np.testing.assert_array_equal(sf.load_embeddings({"a": frames}).embed(video), video.features)
    with pytest.raises(sf.ModelError, match="5 segments and 50 frames"):
        sf.load_embeddings({"a": frames[:9]}).embed(video)

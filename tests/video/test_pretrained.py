"""Image models from a folder or the hub's cache. They are tiny, with random weights."""

import json
import shutil

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers as tf
from PIL import Image

import supfl_core as sf
from supfl_core.base.errors import NetworkError
from supfl_core.base.segments import FeatureSpec
from supfl_core.project.opening import load_source, source_for_model
from supfl_core.video import probe, segment_features
from supfl_core.video.backbones.dinov2 import DINOV2_REVISION
from supfl_core.video.decode import pictures_at
from supfl_core.video.features import Extraction
from tests.app.test_pages import visit, words
from tests.video.clips import write_clip
from tests.video.test_backbones import cosines

TINY = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
SEEING = {**TINY, "image_size": 32, "patch_size": 8, "initializer_range": 0.5}
PREPROCESSING = {
    "image_processor_type": "ViTImageProcessor",
    "size": 32,
    "image_mean": [0.2, 0.5, 0.7],
    "image_std": [0.3, 0.5, 0.1],
}
MODELS = {
    "vit": (
        lambda: tf.ViTForImageClassification(tf.ViTConfig(**SEEING)),
        lambda model, pixels: model.vit(pixels).last_hidden_state[:, 0],
    ),
    "resnet": (
        lambda: tf.ResNetForImageClassification(
            tf.ResNetConfig(embedding_size=4, hidden_sizes=[16], depths=[1])
        ),
        lambda model, pixels: model.resnet(pixels).last_hidden_state.mean((2, 3)),
    ),
    "clip": (
        lambda: tf.CLIPModel(tf.CLIPConfig(text_config=TINY, vision_config=SEEING)),
        lambda model, pixels: model.visual_projection(model.vision_model(pixels).pooler_output),
    ),
}


def save_model(folder, kind="vit", seed=0):
    torch.manual_seed(seed)
    model = MODELS[kind][0]().eval()
    model.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps(PREPROCESSING))
    return model


@pytest.fixture
def task(tmp_path):
    (tmp_path / "task").mkdir()
    return write_clip(tmp_path / "task" / "clip.mp4", seconds=2.4).parent


@pytest.fixture(autouse=True)
def download(tmp_path, monkeypatch):
    """The hub is out of reach. This puts a revision of lab/tiny into its cache, as the newest."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))

    def download(seed):
        repository, revision = tmp_path / "hub" / "models--lab--tiny", str(seed) * 40
        save_model(repository / "snapshots" / revision, seed=seed)
        (repository / "refs").mkdir(exist_ok=True)
        (repository / "refs" / "main").write_text(revision)
        return revision

    return download


@pytest.mark.parametrize("kind", MODELS)
def test_a_model_in_a_folder_gets_its_own_preprocessing(kind, task, tmp_path):
    model, clip = save_model(tmp_path / kind, kind), task / "clip.mp4"
    (task / "task.toml").write_text(f'backbone = "../{kind}"\nfps = 1\nsegment_frames = 1')
    features = sf.load_task(task).videos[0].signals["video"]

    size = probe(clip).width, probe(clip).height
    pictures = map(Image.fromarray, pictures_at(clip, [0.5, 1.5, 2.5], size, as_players=False))
    pixels = np.array([one.resize((32, 32), Image.Resampling.BILINEAR) for one in pictures]) / 255
    pixels = (pixels - PREPROCESSING["image_mean"]) / PREPROCESSING["image_std"]
    with torch.no_grad():
        expected = MODELS[kind][1](model, torch.tensor(pixels).float().permute(0, 3, 1, 2))
    assert cosines(features, expected).min() > 0.999
    moved = shutil.move(tmp_path / kind, tmp_path / "moved")
    assert Extraction(clip, sf.load_task(task, backbone=moved).spec).is_cached()


def test_a_model_keeps_the_revision_that_it_was_trained_on(task, tmp_path, download):
    with pytest.raises(NetworkError, match="lab/tiny"):
        sf.load_task(task, backbone="lab/tiny")
    (task / "task.toml").write_text('backbone = "lab/tiny"')
    (task / "marks.csv").write_text("video,time,step\nclip,0.5,lift\nclip,2,drop")
    first = download(1)
    before = sf.load_task(task).videos[0]
    path = sf.make_method("chapters").fit([before]).save(tmp_path / "model.supfl")
    second, spec = download(2), sf.load_method(path).spec

    after = sf.load_task(task).videos[0]
    assert (spec.revision, after.spec.revision) == (first, second)
    assert not np.allclose(after.features, before.features)
    elsewhere = sf.Workspace(tmp_path / "elsewhere")
    source = source_for_model({"path": task}, spec, lambda one: load_source(one, elsewhere))
    assert np.array_equal(load_source(source, elsewhere).videos[0].features, before.features)


def test_dinov2_opens_offline_at_its_usual_revision(task):
    clip, usual = task / "clip.mp4", FeatureSpec(1, 1, 1, "dinov2", revision=DINOV2_REVISION)
    Extraction(clip, usual).store(np.ones((3, 384), np.float32))
    video = sf.load_task(task, spec=FeatureSpec(1, 1, 1, "dinov2")).videos[0]
    assert video.spec.revision == DINOV2_REVISION and video.features.shape == (3, 384)
    assert not Extraction(clip, FeatureSpec(1, 1, 1, "dinov2", revision="1" * 40)).is_cached()


def test_pickles_code_and_other_weights_are_refused(task, tmp_path):
    folder, clip = tmp_path / "model", task / "clip.mp4"
    spec, weights = FeatureSpec(1, 1, 1, str(folder)), folder / "model.safetensors"
    torch.save(save_model(folder).state_dict(), folder / "pytorch_model.bin")
    weights.unlink()
    with pytest.raises(sf.InputError, match=r"has no model\.safetensors"):
        segment_features(clip, spec)
    save_model(tmp_path / "other", "resnet")
    shutil.copy(tmp_path / "other" / weights.name, weights)
    with pytest.raises(sf.ModelError, match="does not fit"):
        segment_features(clip, spec)
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Own", "AutoModel": "own.Own"}}
    (folder / "config.json").write_text(json.dumps(own))
    with pytest.raises(sf.ModelError, match="code of its own"):
        segment_features(clip, spec)
    assert not (tmp_path / "ran").exists()
    with pytest.raises(sf.InputError, match="outside the folders"):
        sf.load_task(task, backbone=folder, within=task)


def test_a_shared_app_offers_only_what_its_owner_lists(task, monkeypatch, download):
    download(1)
    monkeypatch.setenv("SUPFL_ROOT", str(task))
    refusal = "'lab/tiny' is not offered here, only dinov2, quick, c3d"
    assert refusal in words(visit("home", task=task, backbone="lab/tiny").error)
    (task / "task.toml").write_text('backbone = "lab/tiny"')
    assert refusal in words(visit("home", task=task).error)
    with pytest.raises(sf.ModelError, match="not offered"):
        sf.load_task(task, spec=FeatureSpec(backbone="lab/other"), backbones=["lab/tiny"])

    (task / "task.toml").write_text("")
    monkeypatch.setenv("SUPFL_BACKBONES", "lab/tiny")
    app = visit("home", task=task)
    (box,) = (box for box in app.selectbox if box.label == "Backbone")
    assert box.options == ["lab/tiny"] and "from the lab/tiny backbone" in words(app.markdown)
    assert not any("quick" in button.label for button in app.button)

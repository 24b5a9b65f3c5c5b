import json
import os

import huggingface_hub
import numpy as np
import pytest
import torch
from torch import nn

from supfl_core.base.errors import InputError, ModelError, NetworkError
from supfl_core.base.segments import FeatureSpec
from supfl_core.learning import runtime
from supfl_core.system.gpu import has_usable_gpu
from supfl_core.video import default_spec, segment_features
from supfl_core.video.backbones import fetched_weights
from supfl_core.video.backbones.protocol import fastest_setting
from supfl_core.video.backbones.quick import Quick
from supfl_core.video.decode import pictures_at
from supfl_core.video.features import Extraction
from tests.video.clips import write_clip


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clips") / "clip.mp4", seconds=2.4)


def cosines(first, second):
    return torch.cosine_similarity(torch.as_tensor(first), torch.as_tensor(second)).numpy()


def test_quick_tells_colour_layout_and_motion_apart():
    left = np.full((48, 64, 3), 128, np.uint8)
    left[16:32, 8:24] = (255, 0, 0)
    right, green = left[:, ::-1], left[..., [1, 0, 2]]
    clips = np.array([[left, left], [right, right], [green, green], [right, left]])
    still, *others = Quick().describe(clips)
    changed = [
        [bool(block.any()) for block in np.split(other != still, [72, 240])] for other in others
    ]
    assert changed == [[False, True, False], [True, True, False], [False, False, True]]


def test_dinov2_from_the_hub_or_a_folder_matches_the_plain_model(clip):
    from transformers import AutoModel

    spec = FeatureSpec(1, 1, 1, "dinov2")
    try:
        features = segment_features(clip, spec)
    except NetworkError:
        pytest.skip("needs DINOv2, from the model hub")
    folder = fetched_weights(spec)
    pixels = torch.tensor(np.array(list(pictures_at(clip, [0.5, 1.5, 2.5], (210, 98))))) / 255
    pixels = (pixels - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
    with torch.no_grad():
        tokens = AutoModel.from_pretrained(folder)(pixels.permute(0, 3, 1, 2)).last_hidden_state
    assert features.shape == (3, 384)
    assert (
        cosines(features, tokens[:, 0]).min() > 0.995 > cosines(features[1:], features[:-1]).max()
    )
    assert np.array_equal(
        segment_features(clip, FeatureSpec(1, 1, 1, "dinov2", str(folder))), features
    )


def test_offline_dinov2_points_to_the_quick_backbone(clip, tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(NetworkError, match="`quick` backbone"):
        segment_features(clip, FeatureSpec(1, 1, 1, "dinov2"))


def test_a_folder_without_dinov2_is_refused(clip, tmp_path):
    from safetensors.numpy import save_file

    spec = default_spec([2], "dinov2", tmp_path)
    with pytest.raises(InputError, match=r"model\.safetensors"):
        segment_features(clip, spec)
    tiny = {"model_type": "dinov2", "hidden_size": 12, "num_hidden_layers": 1}
    (tmp_path / "config.json").write_text(json.dumps(tiny))
    (tmp_path / "model.safetensors").write_text("half a download")
    with pytest.raises(ModelError, match="damaged"):
        segment_features(clip, spec)
    save_file({"other": np.zeros(1, np.float32)}, tmp_path / "model.safetensors")
    with pytest.raises(ModelError, match="another model"):
        segment_features(clip, spec)


@pytest.mark.parametrize(
    ("gpu", "amx", "expected"),
    [
        (False, False, ("cpu", torch.float32)),
        (False, True, ("cpu", torch.bfloat16)),
        (True, True, ("cuda", torch.float32)),
    ],
)
def test_the_hardware_decides_device_and_precision(monkeypatch, gpu, amx, expected):
    monkeypatch.setattr("supfl_core.video.backbones.protocol.has_usable_gpu", lambda: gpu)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch.cpu, "_is_amx_tile_supported", lambda: amx)
    monkeypatch.setattr(torch.cpu, "_init_amx", lambda: amx)
    device, precision = fastest_setting()
    assert (device.type, precision) == expected


def test_a_gpu_that_the_build_has_no_kernels_for_is_passed_over(monkeypatch):
    def no_kernel(*shape, device):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    has_usable_gpu.cache_clear()
    assert fastest_setting()[0].type != "cuda" and runtime.device().type == "cpu"
    has_usable_gpu.cache_clear()


def narrow_c3d(seed):
    """C3D up to fc6, as its paper draws it, with two channels a layer and random weights."""
    torch.manual_seed(seed)
    network, channels = nn.Sequential(), 3
    for name in ("1", "2", "3a", "3b", "4a", "4b", "5a", "5b"):
        network.add_module(f"conv{name}", nn.Conv3d(channels, channels := 2, 3, padding=1))
        nn.init.uniform_(network[-1].weight, -0.1, 0.15)
        network.add_module(f"relu{name}", nn.ReLU())
        if not name.endswith("a"):
            size, padding = (1, 2, 2) if name == "1" else 2, (0, 1, 1) if name == "5b" else 0
            network.add_module(f"pool{name}", nn.MaxPool3d(size, size, padding))
    network.add_module("flatten", nn.Flatten())
    network.add_module("fc6", nn.Linear(32, 20))
    return network.append(nn.ReLU())


def test_c3d_describes_each_segment_by_its_sixteen_frames(clip, tmp_path):
    network, weights = narrow_c3d(0), tmp_path / "c3d.pickle"
    torch.save(network.state_dict() | {"fc7.weight": torch.zeros(1)}, weights)
    spec = default_spec([2.4], "c3d", weights, fps=10)
    features = segment_features(clip, spec)

    frames = np.array(list(pictures_at(clip, np.arange(0.05, 2.4, 0.1), (171, 128))))
    bgr = torch.tensor(frames[:, 8:120, 29:141, [2, 1, 0]]) - torch.tensor([90.0, 98.0, 102.0])
    with torch.no_grad():
        expected = network(torch.stack([bgr[:16], bgr[8:]]).permute(0, 4, 1, 2, 3)).numpy()
    exact = fastest_setting() == (torch.device("cpu"), torch.float32)
    assert features == pytest.approx(
        expected, abs=(1e-5 if exact else 0.03) * expected.max().item()
    )
    assert abs(expected[0] - expected[1]).max() > 1e-3 * expected.max()

    other_cut = default_spec([2.4], "c3d", weights, fps=10, stride_frames=4)
    assert not Extraction(clip, other_cut).is_cached()
    torch.save({"state_dict": nn.DataParallel(narrow_c3d(1)).state_dict()}, weights)
    assert not np.allclose(segment_features(clip, spec), features)


def test_c3d_takes_the_names_of_other_ports(clip, tmp_path):
    def features(name, state):
        torch.save(state, tmp_path / name)
        return segment_features(clip, default_spec([2.4], "c3d", tmp_path / name, fps=5))

    network = narrow_c3d(0)
    mmaction = {}
    for key, value in network.state_dict().items():
        layer, part = key.replace("1.", "1a.").replace("2.", "2a.").split(".")
        mmaction[f"backbone.{layer}{'' if layer == 'fc6' else '.conv'}.{part}"] = value
    layers = list(network)
    numbered = nn.ModuleDict(
        {"features": nn.Sequential(*layers[:-3]), "classifier": nn.Sequential(layers[-2])}
    )
    expected = features("plain.pth", network.state_dict())
    assert np.array_equal(features("mmaction.pth", {"state_dict": mmaction}), expected)
    assert np.array_equal(features("numbered.pth", numbered.state_dict()), expected)


def test_c3d_refuses_other_files_and_runs_no_code(clip, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    with pytest.raises(InputError, match="needs `weights`"):
        segment_features(clip, default_spec([2], "c3d"))
    weights, state = tmp_path / "c3d.pth", narrow_c3d(0).state_dict()
    for saved, cause in [
        (Trap(), "would run code"),
        ([1, 2], "layer conv1"),
        (state | {"fc6.weight": torch.zeros(20, 31)}, "layer fc6"),
    ]:
        torch.save(saved, weights)
        with pytest.raises(ModelError, match=cause):
            segment_features(clip, default_spec([2], "c3d", weights))
    assert not (tmp_path / "sprung").exists()

"""DINOv2 in 8-bit integers, and who goes on getting float32."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from threadpoolctl import threadpool_limits

import supfl_core as sf
from supfl_core.base.errors import NetworkError
from supfl_core.video import default_spec
from supfl_core.video.backbones import fetched_weights
from supfl_core.video.backbones.dinov2 import Dinov2, Dinov2Int8
from supfl_core.video.decode import pictures_at
from supfl_core.video.features import Extraction
from tests.video.clips import write_clip
from tests.video.test_backbones import cosines


@pytest.fixture(scope="module")
def networks():
    try:
        folder = fetched_weights(default_spec([1]))
    except NetworkError:
        pytest.skip("needs DINOv2, from the model hub")
    return Dinov2(folder), Dinov2Int8(folder)


@pytest.mark.parametrize("size", [(168, 126), (84, 196)])
def test_int8_stays_near_pytorch_and_a_row_ignores_its_batch(networks, size):
    video = sf.load_task("demo").videos[0].path
    clips = np.array(list(pictures_at(video, np.arange(1, 25, 3), size)))[:, None]
    exact, rounded = (network.describe(clips) for network in networks)
    assert cosines(exact, rounded).mean() > 0.97
    assert np.corrcoef(pdist(exact), pdist(rounded))[0, 1] > 0.97
    assert np.array_equal(networks[1].describe(clips[3:4]), rounded[3:4])


def test_int8_rows_do_not_depend_on_the_threads_of_a_worker(networks):
    clips = np.array(list(pictures_at(sf.load_task("demo").videos[0].path, [1, 9], (168, 126))))
    rows = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            rows.append(networks[1].describe(clips[:, None]))
    assert np.array_equal(*rows)


@pytest.fixture
def folder(tmp_path):
    """One marked clip, whose cached features differ by their precision."""
    clip = write_clip(tmp_path / "clip.mp4", seconds=4)
    (tmp_path / "marks.csv").write_text("video,time,step\nclip,1,a\nclip,3,b\n")
    for seed, precision in enumerate(("float32", "int8")):
        table = np.random.default_rng(seed).normal(size=(24, 384)).astype(np.float32)
        Extraction(clip, default_spec([4], precision=precision)).store(table)
    return tmp_path


@pytest.mark.parametrize("trained, opened", [("float32", None), ("int8", "float32")])
def test_a_model_gets_the_precision_that_it_was_trained_on(folder, tmp_path, trained, opened):
    own = sf.load_task(folder, precision=trained).videos[0]
    other = sf.load_task(folder, precision=opened).videos[0]
    assert not np.allclose(own.features, other.features)
    path = sf.make_method("supfl-linear", epochs=1).fit([own]).save(tmp_path / "model.supfl")
    model = sf.load_method(path)
    assert np.array_equal(model.embed(other), model.embed(own))
    assert np.array_equal(sf.load_task(folder, spec=model.spec).videos[0].features, own.features)


def test_int8_is_the_default_only_for_dinov2_with_its_published_weights(folder):
    assert sf.load_task(folder).spec.precision == "int8"
    assert sf.load_task(folder, backbone="quick").spec.precision == "float32"
    assert default_spec([4], "dinov2", folder).precision == "float32"
    (folder / "task.toml").write_text('precision = "float32"')
    assert sf.load_task(folder).spec.precision == "float32"
    with pytest.raises(sf.InputError, match="Only dinov2 runs in int8"):
        sf.load_task(folder, backbone="quick", precision="int8")

import numpy as np
from sklearn.manifold import trustworthiness

import supfl_core as sf
from supfl_core.plots.maps import demo_map, request_map
from supfl_core.system.bundled import DEMO_FOLDER, DEMO_MODEL
from supfl_core.teaching.demo_assets import demo_summary


def test_the_summary_on_home_is_the_demo_models_on_a_video_it_never_saw():
    stored, model = demo_summary(), sf.load_method(DEMO_MODEL)
    fresh = model.summarize(sf.load_task("demo").video(stored.video))
    assert stored.chapters == fresh.chapters
    assert stored.assignment.tolist() == fresh.assignment.tolist()
    assert stored.video not in model.trained_on


def test_the_assets_stay_under_5_mb():
    assert sum(path.stat().st_size for path in DEMO_FOLDER.parent.rglob("*.*")) < 5e6


def test_every_map_of_the_demo_ships_and_is_found_despite_rounding():
    model, noise = sf.load_method(DEMO_MODEL), np.random.default_rng(0).normal
    for video in sf.load_task("demo").videos:
        for rows in (video.features, model.embed(video)):
            points = demo_map(rows * noise(1, 1e-5, rows.shape))
            assert points is not None, "The maps are out of date: run `make assets`."
            assert trustworthiness(rows, points) > 0.9
            np.testing.assert_array_equal(sf.plots.project(rows, "umap"), points)
            np.testing.assert_array_equal(request_map(rows, sf.Workspace.default()), points)
            assert demo_map(rows[::-1]) is None
            assert demo_map(rows + noise(0, 0.05 * rows.std(), rows.shape)) is None

import time

import numpy as np

import supfl_core as sf
from supfl_core.plots.maps import request_map


def test_a_map_comes_back_from_the_workers_process_and_is_cached(tmp_path):
    # Too few rows for UMAP, which is slow to compile: the worker answers with PCA.
    embedding = np.random.default_rng(0).normal(size=(6, 3)).astype(np.float32)
    workspace, deadline = sf.Workspace(tmp_path), time.monotonic() + 120
    assert request_map(embedding, workspace) is None
    while (points := request_map(embedding, workspace)) is None and time.monotonic() < deadline:
        time.sleep(0.05)
    np.testing.assert_allclose(points, sf.plots.project(embedding), atol=1e-5)
    np.testing.assert_array_equal(request_map(embedding, sf.Workspace(tmp_path)), points)

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from supfl_core.selection import METRICS, distances


@pytest.mark.parametrize("metric", METRICS)
def test_distances_agree_with_scipy(metric):
    E = np.random.default_rng(0).normal(size=(600, 7))
    E[400] = E[3]
    expected = cdist(E, E, metric.replace("manhattan", "cityblock"))
    D = distances(E, metric)
    assert D.dtype == np.float32
    assert np.allclose(D, expected, rtol=1e-6, atol=1e-12)
    assert np.array_equal(D, D.T)
    assert not D.diagonal().any()
    assert D[3, 400] == 0
    assert np.allclose(distances(E[5:300], metric, to=E), expected[5:300], rtol=1e-6, atol=1e-12)


def test_small_differences_survive_far_from_the_origin_and_from_the_mean():
    E = np.random.default_rng(0).normal(size=(40, 5)) * 1e-3
    E[:20] += 1e8
    assert np.allclose(distances(E), cdist(E, E), rtol=1e-6, atol=0)


def test_rows_of_zeros_have_a_cosine_distance():
    assert np.allclose(distances([[0, 0], [0, 0], [3, 4]], "cosine")[0], [0, 0, 1])

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from supfl_core.base.errors import InputError
from supfl_core.learning.losses import euclidean, sample_clusters, sampled_losses, supfl_losses


def terms_by_loop(D, clusters, lam, sizes=None):
    """The brackets of eq. (6), term by term as the paper prints them."""
    medoid, inter, intra = [], [], []
    for i, group in clusters.items():
        margin = lam / (sizes[i] if sizes else len(group))
        for other in range(len(D)):
            if other in group:
                medoid.append(sum(D[i, j] for j in group) - sum(D[other, j] for j in group))
                intra += [D[other, j] - D[i, j] - margin for j in group]
            else:
                inter += [margin + D[i, j] - D[other, j] for j in group]
    return [np.array(terms) for terms in (medoid, inter, intra)]


def clusters_by_loop(D, picks):
    clusters = {i: [] for i in picks}
    for j in range(len(D)):
        clusters[j if j in picks else min(sorted(picks), key=lambda i: D[i, j])].append(j)
    return clusters


@given(st.integers(0, 10**6), st.integers(1, 12), st.floats(0, 20), st.booleans())
def test_losses_match_a_plain_loop(seed, n, lam, with_ties):
    rng = np.random.default_rng(seed)
    D = rng.integers(0, 3, (n, n)).astype(float) if with_ties else rng.random((n, n))
    np.fill_diagonal(D, 0)
    picks = rng.choice(n, rng.integers(1, n + 1), replace=False).tolist()
    expected = [t.clip(min=0).sum() for t in terms_by_loop(D, clusters_by_loop(D, picks), lam)]
    assert [float(x) for x in supfl_losses(torch.tensor(D), picks, lam)] == pytest.approx(expected)


def test_sampled_losses_keep_the_full_margins():
    points = np.random.default_rng(0).normal(size=(30, 3))
    assignment = np.repeat([4, 17, 29], [12, 16, 2])
    chosen = sample_clusters(assignment, 5, np.random.default_rng(1))
    assert np.bincount(assignment[chosen])[[4, 17, 29]].tolist() == [6, 6, 2]
    place = {int(point): i for i, point in enumerate(chosen)}
    clusters = {place[i]: np.flatnonzero(assignment[chosen] == i).tolist() for i in (4, 17, 29)}
    D = np.linalg.norm(points[chosen, None] - points[chosen], axis=2)
    terms = terms_by_loop(D, clusters, 6.0, dict(zip(clusters, (12, 16, 2), strict=True)))

    losses, shares = sampled_losses(
        torch.tensor(points), assignment, 6.0, 5, np.random.default_rng(1)
    )
    assert [float(x) for x in losses] == pytest.approx([t.clip(min=0).sum() for t in terms])
    assert float(shares.inter) == pytest.approx(np.mean(terms[1] > 0))
    assert float(shares.intra) == pytest.approx(np.mean(terms[2] > 0))


@pytest.mark.parametrize("copies", [2, 20])
def test_gradients_are_finite_on_duplicates(copies):
    points = torch.tensor([[0.0, 0], [1, 0], [5, 5]]).repeat(copies, 1).requires_grad_()
    sum(supfl_losses(euclidean(points), [0, 2, 3], lam=4.0)).backward()
    assert points.grad.isfinite().all()
    assert points.grad.abs().sum() > 0


def test_gradients_match_finite_differences():
    points = torch.tensor(np.random.default_rng(2).normal(size=(9, 2)), requires_grad=True)
    assert torch.autograd.gradcheck(lambda x: supfl_losses(euclidean(x), [1, 5], 2.0), points)


@pytest.mark.parametrize(
    ("D", "picks", "lam", "cause"),
    [
        (np.ones((2, 3)), [0], 1, "square"),
        (np.full((2, 2), np.nan), [0], 1, "NaN"),
        (np.ones((2, 2)), [2], 1, "from 0 to 1"),
        (np.ones((2, 2)), [], 1, "at least one"),
        (np.ones((2, 2)), [0], -1, "negative"),
    ],
)
def test_bad_input_is_named(D, picks, lam, cause):
    with pytest.raises(InputError, match=cause):
        supfl_losses(D, picks, lam)

from itertools import product

import numpy as np
import pytest
import torch

from supfl_core.base.errors import InputError
from supfl_core.dpp import Examples, KernelParameters, base_similarities, fit_kernel, sample
from supfl_core.dpp.kernel import JITTER, margin_loss, mean_loss, softmax_term
from supfl_core.dpp.losses import dpp_margin_loss


def random_kernel(n, seed=0):
    B = np.random.default_rng(seed).normal(size=(n, n))
    return B @ B.T / n


@pytest.mark.parametrize("omega", [1 / 8, 1, 8])
@pytest.mark.parametrize("items", [[], [1, 4], [0, 1, 2, 3, 4, 5]])
def test_softmax_term_and_loss_equal_a_sum_over_all_subsets(omega, items):
    L, truth = random_kernel(6), np.isin(range(6), items)
    masks = np.array(list(product([False, True], repeat=6)))
    P = np.array([np.linalg.det(L[np.ix_(y, y)]) for y in masks])
    P /= P.sum()
    A = np.log(P @ ((masks & ~truth).sum(axis=1) + omega * (~masks & truth).sum(axis=1)))
    expected = max(-np.log(P[(masks == truth).all(axis=1)][0]) + 2 * A, 0)
    assert softmax_term(L, np.linalg.inv(L + np.eye(6)), truth, omega)[0] == pytest.approx(A)
    assert margin_loss(L, truth, omega, 2)[0] == pytest.approx(expected)
    assert dpp_margin_loss(torch.tensor(L), items, omega, 2).item() == pytest.approx(expected)


@pytest.mark.parametrize(("omega", "tradeoff"), [(1, 0), (1, 1), (4, 3), (0.25, 16)])
def test_analytic_gradients_equal_autograd(omega, tradeoff):
    rng = np.random.default_rng(1)
    X, phi, subsets = (
        rng.normal(size=(5, 7, 3)),
        rng.normal(size=(5, 7, 4)),
        rng.random((5, 7)) < 0.4,
    )
    parameters = KernelParameters(rng.normal(size=3) / 2, np.array([0.5, 0.2, 0.3]))
    data = [Examples(X, base_similarities(phi, [1, 3]), subsets)]
    loss, d_theta, d_weights = mean_loss(parameters, data, omega, tradeoff)

    theta = torch.tensor(parameters.theta, requires_grad=True)
    w = torch.tensor(parameters.weights, requires_grad=True)
    total = 0
    for x, p, y in zip(torch.tensor(X), torch.tensor(phi), subsets, strict=True):
        q, d2 = torch.exp(x @ theta), torch.cdist(p, p) ** 2
        S = w[0] * torch.exp(-d2) + w[1] * torch.exp(-d2 / 9) + w[2] * p @ p.T
        L = torch.outer(q, q) * (S + JITTER * torch.eye(7, dtype=torch.float64))
        total = total + dpp_margin_loss(L, y, omega, tradeoff) / 5
    total.backward()
    assert loss == pytest.approx(total.item())
    np.testing.assert_allclose(d_theta, theta.grad, rtol=1e-7)
    np.testing.assert_allclose(d_weights, w.grad, rtol=1e-7)


def test_autograd_equals_finite_differences():
    L = torch.tensor(random_kernel(5), requires_grad=True)
    assert torch.autograd.gradcheck(lambda L: dpp_margin_loss(L, torch.tensor([0, 3]), 2.0), L)


def test_the_hinge_is_flat_once_the_margin_is_met():
    L = np.diag([100, 0.01, 0.01])
    loss, gradient = margin_loss(L, np.array([True, False, False]))
    assert loss == 0 and not gradient.any()
    assert dpp_margin_loss(torch.tensor(L), {0}) == 0


def test_likelihood_recovers_the_parameters_behind_samples():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 8, 2))
    bases = base_similarities(X, [0.2, 3], linear=False)
    truth = KernelParameters(np.array([0.8, -0.4]), np.array([0.25, 0.75]))
    draws = [sample(L, seed=i)[0] for i, L in enumerate(truth.kernel(X, bases))]
    subsets = np.array([np.isin(range(8), draw) for draw in draws])
    fitted, _ = fit_kernel([Examples(X, bases, subsets)], tradeoff=0)
    np.testing.assert_allclose(fitted.theta, truth.theta, atol=0.06)
    np.testing.assert_allclose(fitted.weights, truth.weights, atol=0.06)


def test_loss_is_stable_at_2000_items_where_determinants_overflow():
    B = np.random.default_rng(0).normal(size=(2000, 40))
    L = torch.tensor(B @ B.T + 3 * np.eye(2000), dtype=torch.float32)
    whole = np.linalg.slogdet(B.T @ B / 4 + np.eye(40))[1] + 2000 * np.log(4)
    part = np.linalg.slogdet(B[:20] @ B[:20].T + 3 * np.eye(20))[1]
    loss = dpp_margin_loss(L, range(20), tradeoff=0)
    assert loss.dtype == torch.float32 and loss.item() == pytest.approx(whole - part, rel=1e-5)


@pytest.mark.parametrize(
    ("L", "subset", "settings", "cause"),
    [
        (np.eye(2), [0], {}, "torch.Tensor"),
        (torch.ones(2, 3), [0], {}, "shape"),
        (torch.eye(2) * torch.nan, [0], {}, "NaN"),
        (torch.tensor([[1.0, 1], [0, 1]]), [0], {}, "symmetric"),
        (torch.tensor([[1.0, 5], [5, 1]]), [0], {}, "semidefinite"),
        (torch.ones(2, 2), [0, 1], {}, "probability 0"),
        (torch.eye(2), [2], {}, "from 0 to 1"),
        (torch.eye(2), [-1], {}, "from 0 to 1"),
        (torch.eye(2), [0.5], {}, "whole numbers"),
        (torch.eye(2), 1, {}, "list of whole numbers"),
        (torch.eye(2), [1, 1], {}, "more than once"),
        (torch.eye(2), [0], {"omega": 0}, "omega"),
        (torch.eye(2), [0], {"tradeoff": -1}, "tradeoff"),
    ],
)
def test_bad_input_names_its_cause(L, subset, settings, cause):
    with pytest.raises(InputError, match=cause):
        dpp_margin_loss(L, subset, **settings)

"""The DPP's analytic gradients against autograd, and inference at 2,000 segments."""

import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from supfl_core import dpp
from supfl_core.dpp.kernel import JITTER, mean_loss
from supfl_core.methods.baselines.dpp import WIDTHS

FEATURES, MARKS = 45, 17


def video_like(n: int) -> tuple[dpp.Examples, dpp.KernelParameters]:
    """A random walk, so that neighbours are near-duplicates, as in a video."""
    walk = np.random.default_rng(0).normal(size=(n, FEATURES)).cumsum(axis=0)
    X = (walk - walk.mean(axis=0)) / np.sqrt(walk.var(axis=0).sum())
    marked = np.isin(np.arange(n), np.linspace(0, n - 1, MARKS).astype(int))
    start = dpp.KernelParameters.neutral(FEATURES, len(WIDTHS) + 1)
    return dpp.Examples(X, dpp.base_similarities(X, WIDTHS), marked), start


def by_autograd(examples: dpp.Examples, start: dpp.KernelParameters) -> np.ndarray:
    """The same loss without the input checks of `dpp_margin_loss`, which would slow it."""
    theta = torch.tensor(start.theta, requires_grad=True)
    weights = torch.tensor(start.weights, requires_grad=True)
    inside, identity = torch.from_numpy(examples.subsets), torch.eye(len(examples.X))
    q = torch.exp(torch.from_numpy(examples.X) @ theta)
    S = torch.tensordot(weights, torch.from_numpy(examples.bases), 1) + JITTER * identity
    L = torch.outer(q, q) * S
    factor = torch.linalg.cholesky(L + identity)
    excluded = torch.cholesky_inverse(factor).diagonal()
    surprise = 2 * factor.diagonal().log().sum() - torch.logdet(L[inside][:, inside])
    loss = surprise + torch.where(inside, excluded, 1 - excluded).sum().log()
    return torch.autograd.grad(loss, (theta, weights))[0].numpy()


def milliseconds(call: Callable[[], object], repeat: int) -> float:
    return 1000 * min(timeit.repeat(call, number=1, repeat=repeat))


def main() -> None:
    print("| Segments | Analytic (ms) | Autograd (ms) | Speed-up |\n" + "|---" * 4 + "|")
    for n, repeat in ((113, 50), (300, 10), (2000, 2)):
        examples, start = video_like(n)
        analytic = partial(mean_loss, start, [examples], 1.0, 1.0)
        autograd = partial(by_autograd, examples, start)
        np.testing.assert_allclose(analytic()[1], autograd(), rtol=1e-4, atol=1e-6)
        ours, theirs = milliseconds(analytic, repeat), milliseconds(autograd, repeat)
        print(f"| {n:,} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f}× |")

    L = start.kernel(examples.X, examples.bases)
    calls = {
        "Marginals": partial(dpp.marginals, L),
        f"Greedy MAP, k = {MARKS}": partial(dpp.greedy_map, L, MARKS),
        "Minimum Bayes risk, 200 samples": partial(dpp.minimum_bayes_risk, L),
    }
    print(f"\n| At {len(L):,} segments | ms |\n|---|---|")
    for title, call in calls.items():
        print(f"| {title} | {milliseconds(call, 1):.0f} |")


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        main()

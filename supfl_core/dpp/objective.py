"""The large-margin objective and its analytic gradient with respect to the kernel.

Kernels have shape (..., n, n) and subsets are masks of shape (..., n). The same loss for
autograd is in `losses`.
"""

import numpy as np

from supfl_core.base.arrays import Bools, Floats
from supfl_core.dpp.probability import log_determinant


def margin_loss(
    L: Floats, subsets: Bools, omega: float = 1.0, tradeoff: float = 1.0
) -> tuple[Floats, Floats]:
    """The hinge [−log P(y) + t·A]₊ (...) and a subgradient. t = 0 is maximum likelihood."""
    inverse = np.linalg.inv(L + np.eye(L.shape[-1]))
    likelihood, d_likelihood = log_likelihood(L, inverse, subsets)
    loss, gradient = -likelihood, -d_likelihood
    if tradeoff:
        softmax, d_softmax = softmax_term(L, inverse, subsets, omega)
        loss, gradient = loss + tradeoff * softmax, gradient + tradeoff * d_softmax
    return np.maximum(loss, 0), gradient * (loss > 0)[..., None, None]


def log_likelihood(L: Floats, inverse: Floats, subsets: Bools) -> tuple[Floats, Floats]:
    """log P(y), eq. (25), and its gradient, eq. (29). `inverse` is (L + I)⁻¹."""
    n, largest = L.shape[-1], int(subsets.sum(axis=-1).max())
    members = np.argsort(~subsets, axis=-1, kind="stable")[..., :largest]
    # One row per member. Smaller subsets are padded with rows of zeros, which L_y gets as I.
    selector = ((members[..., None] == np.arange(n)) & subsets[..., None, :]).astype(L.dtype)
    L_y = selector @ L @ selector.mT + np.eye(largest) - selector @ selector.mT
    value = log_determinant(L_y) - log_determinant(L + np.eye(n))
    return value, selector.mT @ np.linalg.inv(L_y) @ selector - inverse


def softmax_term(L: Floats, inverse: Floats, subsets: Bools, omega: float) -> tuple[Floats, Floats]:
    """A, the log of the expected loss of a sample, eq. (26), and its gradient, eqs. (30) to (34).

    A wrong item costs 1 and a missed one costs ω. `inverse` is (L + I)⁻¹.
    """
    included = np.sum(L * inverse, axis=-1)
    excluded = np.einsum("...ii->...i", inverse)
    expected = np.where(subsets, omega * excluded, included).sum(axis=-1)
    signs = np.where(subsets, -omega, 1.0)
    # Eq. (34) is only the bracket of eq. (30), so it is still to be divided by exp(A).
    bracket = (inverse * signs[..., None, :]) @ inverse
    return np.log(expected), bracket / expected[..., None, None]

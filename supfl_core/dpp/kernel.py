"""The quality-diversity kernel, Lᵢⱼ = qᵢ qⱼ Sᵢⱼ, and fitting it by likelihood or by large margin.

Arrays may have leading batch dimensions, written `...` in the shapes. The objective has an analytic
gradient. The same loss for autograd is in `losses`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from supfl_core.base.arrays import Bools, Floats
from supfl_core.base.errors import InputError
from supfl_core.dpp.inference import log_determinant

JITTER = 1e-3
"""Added to the diagonal of S. Without it a subset larger than S's rank has probability 0."""
_MAX_LOG_QUALITY = 30.0


def base_similarities(phi: Floats, widths: Sequence[float], linear: bool = True) -> Floats:
    """Compute the similarities that a kernel mixes.

    Args:
        phi: (..., n, d) the items' similarity features φ.
        widths: Each width σ gives exp(−‖φᵢ − φⱼ‖²/σ²). They have the unit of φ.
        linear: Whether φᵢ·φⱼ follows, as the last.

    Returns:
        (..., bases, n, n) one matrix for each base kernel.
    """
    phi = np.asarray(phi, dtype=np.float64)
    products = phi @ phi.mT
    norms = np.einsum("...ii->...i", products)
    squared = np.maximum(norms[..., :, None] + norms[..., None, :] - 2 * products, 0)
    bases = [np.exp(-squared / width**2) for width in widths]
    return np.stack([*bases, products] if linear else bases, axis=-3)


@dataclass(frozen=True, eq=False)
class KernelParameters:
    """What is learned of the kernel Lᵢⱼ = qᵢ qⱼ Sᵢⱼ.

    Attributes:
        theta: (f,) gives the quality qᵢ = exp(θ·xᵢ).
        weights: (bases,) mix the base kernels into S. They are the paper's α, followed by β, are
            non-negative and add up to 1.
    """

    theta: Floats
    weights: Floats

    @classmethod
    def neutral(cls, n_features: int, n_bases: int) -> KernelParameters:
        """Make the parameters from which fitting starts.

        Args:
            n_features: The number f of quality features.
            n_bases: The number of base kernels.

        Returns:
            Parameters under which every item has quality 1, and every base the same weight.
        """
        return cls(np.zeros(n_features), np.full(n_bases, 1 / n_bases))

    def _quality(self, X: Floats) -> Floats:
        """(..., n) each item's exp(θ·x), kept between exp(−30) and exp(30)."""
        return np.exp(np.clip(X @ self.theta, -_MAX_LOG_QUALITY, _MAX_LOG_QUALITY))

    def kernel(self, X: Floats, bases: Floats) -> Floats:
        """Compute the kernel L, with `JITTER` added to the diagonal of S.

        Args:
            X: (..., n, f) the quality features.
            bases: (..., bases, n, n) from `base_similarities`.

        Returns:
            (..., n, n) the kernel.
        """
        S = np.einsum("k,...kij->...ij", self.weights, bases) + JITTER * np.eye(X.shape[-2])
        return np.asarray(outer(self._quality(X)) * S)

    def gradients(self, X: Floats, bases: Floats, L: Floats, dL: Floats) -> tuple[Floats, Floats]:
        """Carry a symmetric gradient `dL` with respect to L back to θ and the weights.

        These are eqs. (27) and (28), summed over the batch. The linear base kernel gives
        ∂L/∂β = qqᵀ ∘ ΦΦᵀ, which (28) leaves out.

        Args:
            X: (..., n, f) the quality features.
            bases: (..., bases, n, n) from `base_similarities`.
            L: (..., n, n) the `kernel` of those two.
            dL: (..., n, n) the gradient with respect to L.

        Returns:
            The gradients with respect to θ, (f,), and to the weights, (bases,).
        """
        by_item = 2 * np.sum(dL * L, axis=-1)
        by_pair = (dL * outer(self._quality(X))).reshape(*L.shape[:-2], -1, 1)
        by_base = bases.reshape(*bases.shape[:-2], -1) @ by_pair
        d_theta = by_item.ravel() @ X.reshape(-1, len(self.theta))
        return d_theta, by_base.reshape(-1, len(self.weights)).sum(axis=0)


def outer(q: Floats) -> Floats:
    """qqᵀ, (..., n) to (..., n, n)."""
    return q[..., :, None] * q[..., None, :]


@dataclass(frozen=True, eq=False)
class Examples:
    """One ground set with its true subset, or a batch of ground sets of one size.

    Attributes:
        X: (..., n, f) the quality features.
        bases: (..., bases, n, n) from `base_similarities`.
        subsets: (..., n) True for the items to select.
        counts: (..., n) in a thinned ground set, how many near-duplicates each item stands for.
    """

    X: Floats
    bases: Floats
    subsets: Bools
    counts: Floats | None = None


def mean_loss(
    parameters: KernelParameters, data: Sequence[Examples], omega: float, tradeoff: float
) -> tuple[float, Floats, Floats]:
    """The hinge loss per ground set, and its gradients with respect to θ and the weights."""
    total, count = 0.0, 0
    d_theta, d_weights = np.zeros_like(parameters.theta), np.zeros_like(parameters.weights)
    for examples in data:
        L = parameters.kernel(examples.X, examples.bases)
        scale = 1.0 if examples.counts is None else outer(np.sqrt(examples.counts))
        losses, dL = margin_loss(scale * L, examples.subsets, omega, tradeoff)
        gradients = parameters.gradients(examples.X, examples.bases, L, scale * dL)
        d_theta, d_weights = d_theta + gradients[0], d_weights + gradients[1]
        total, count = total + float(losses.sum()), count + losses.size
    return total / count, d_theta / count, d_weights / count


def fit_kernel(
    data: Sequence[Examples],
    start: KernelParameters | None = None,
    *,
    omega: float = 1.0,
    tradeoff: float = 1.0,
    decay: float = 0.0,
    iterations: int = 50,
) -> tuple[KernelParameters, float]:
    """Learn a kernel: minimise the mean hinge loss plus decay·‖θ‖² by L-BFGS.

    Args:
        data: The ground sets with their true subsets. They share f and the number of bases.
        start: Where to begin. By default `KernelParameters.neutral`.
        omega: The cost of a missed item, where a wrong one costs 1. Above 1 it favours recall.
        tradeoff: The weight of the margin term. 0 gives maximum likelihood.
        decay: The weight of ‖θ‖².
        iterations: The most steps of L-BFGS.

    Returns:
        The parameters, and the value of the objective there.

    Raises:
        InputError: `omega` is not positive, or `tradeoff` is negative.

    Examples:
        >>> from supfl_core.dpp import greedy_map
        >>> X, wanted = np.array([[1.0], [-1.0], [1.0]]), np.array([True, False, True])
        >>> bases = base_similarities(np.eye(3), widths=[])
        >>> parameters, _ = fit_kernel([Examples(X, bases, wanted)], decay=0.1)
        >>> greedy_map(parameters.kernel(X, bases)).tolist()
        [0, 2]
    """
    from scipy.optimize import minimize
    from scipy.special import softmax

    check_margin(omega, tradeoff)
    n_features, n_bases = data[0].X.shape[-1], data[0].bases.shape[-3]
    start = start or KernelParameters.neutral(n_features, n_bases)

    whitener = _whitener(data, decay)
    first_logits = np.log(np.maximum(start.weights, 1e-12))

    # The weights are the softmax of free numbers, which keeps them on the simplex.
    def unpack(move: Floats) -> KernelParameters:
        theta = start.theta + whitener @ move[:n_features]
        return KernelParameters(theta, softmax(first_logits + move[n_features:]))

    def objective(move: Floats) -> tuple[float, Floats]:
        parameters = unpack(move)
        theta, weights = parameters.theta, parameters.weights
        loss, d_theta, d_weights = mean_loss(parameters, data, omega, tradeoff)
        d_move = (d_theta + 2 * decay * theta) @ whitener
        d_logits = weights * (d_weights - weights @ d_weights)
        return loss + decay * float(theta @ theta), np.append(d_move, d_logits)

    options = {"maxiter": iterations, "maxfun": 2 * iterations + 2, "ftol": 1e-7}
    still = np.zeros(n_features + n_bases)
    result = minimize(objective, still, jac=True, method="L-BFGS-B", options=options)
    return unpack(result.x), float(result.fun)


def check_margin(omega: object, tradeoff: object) -> None:
    if not isinstance(omega, Real) or not 0 < float(omega) < math.inf:
        raise InputError(f"omega must be a positive number, not {omega!r}.")
    if not isinstance(tradeoff, Real) or not 0 <= float(tradeoff) < math.inf:
        raise InputError(f"tradeoff must be a number from 0 up, not {tradeoff!r}.")


def _whitener(data: Sequence[Examples], decay: float) -> Floats:
    """The inverse root of a rough Hessian in θ. Without it, θ's steep slopes stall the weights."""
    X = np.concatenate([examples.X.reshape(-1, examples.X.shape[-1]) for examples in data])
    size = np.mean([examples.subsets.sum(axis=-1).mean() for examples in data])
    values, vectors = np.linalg.eigh(4 * size * X.T @ X / len(X))
    return np.asarray(vectors / np.sqrt(np.maximum(values, 0) + 2 * decay + 1e-3))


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

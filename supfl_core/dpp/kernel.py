"""The quality-diversity kernel, Lᵢⱼ = qᵢ qⱼ Sᵢⱼ, and the gradients of its parameters.

Arrays may have leading batch dimensions, written `...` in the shapes.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from supfl_core.base.arrays import Floats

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

    def quality(self, X: Floats) -> Floats:
        """Compute each item's quality, exp(θ·x).

        Args:
            X: (..., n, f) the quality features.

        Returns:
            (..., n) the qualities, kept between exp(−30) and exp(30).
        """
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
        return np.asarray(outer(self.quality(X)) * S)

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
        by_pair = (dL * outer(self.quality(X))).reshape(*L.shape[:-2], -1, 1)
        by_base = bases.reshape(*bases.shape[:-2], -1) @ by_pair
        d_theta = by_item.ravel() @ X.reshape(-1, len(self.theta))
        return d_theta, by_base.reshape(-1, len(self.weights)).sum(axis=0)


def outer(q: Floats) -> Floats:
    """qqᵀ, (..., n) to (..., n, n)."""
    return q[..., :, None] * q[..., None, :]

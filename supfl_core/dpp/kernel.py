"""The quality-diversity kernel, Lᵢⱼ = qᵢ qⱼ Sᵢⱼ, and the gradients of its parameters.

Arrays may have leading batch dimensions, written `...` in the shapes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from supfl_core.base.arrays import Floats

JITTER = 1e-3
"""Added to the diagonal of S. Without it a subset larger than S's rank has probability 0."""
_MAX_LOG_QUALITY = 30.0


def base_similarities(phi: Floats, widths: Sequence[float], linear: bool = True) -> Floats:
    """exp(−‖φᵢ − φⱼ‖²/σ²) for each width σ, then φᵢ·φⱼ: (..., n, d) to (..., bases, n, n)."""
    phi = np.asarray(phi, dtype=np.float64)
    products = phi @ phi.mT
    norms = np.einsum("...ii->...i", products)
    squared = np.maximum(norms[..., :, None] + norms[..., None, :] - 2 * products, 0)
    bases = [np.exp(-squared / width**2) for width in widths]
    return np.stack([*bases, products] if linear else bases, axis=-3)


@dataclass(frozen=True, eq=False)
class KernelParameters:
    """`theta` (f,) gives the quality qᵢ = exp(θ·xᵢ). `weights` (bases,) mix the base kernels.

    The weights are the paper's α, followed by β. They are non-negative and add up to 1.
    """

    theta: Floats
    weights: Floats

    @classmethod
    def neutral(cls, n_features: int, n_bases: int) -> "KernelParameters":
        """Every item has quality 1, and every base kernel the same weight."""
        return cls(np.zeros(n_features), np.full(n_bases, 1 / n_bases))

    def quality(self, X: Floats) -> Floats:
        """q (..., n) from quality features X (..., n, f)."""
        return np.exp(np.clip(X @ self.theta, -_MAX_LOG_QUALITY, _MAX_LOG_QUALITY))

    def kernel(self, X: Floats, bases: Floats) -> Floats:
        """L (..., n, n) from quality features X (..., n, f) and `base_similarities`."""
        S = np.einsum("k,...kij->...ij", self.weights, bases) + JITTER * np.eye(X.shape[-2])
        return np.asarray(outer(self.quality(X)) * S)

    def gradients(self, X: Floats, bases: Floats, L: Floats, dL: Floats) -> tuple[Floats, Floats]:
        """Carry a symmetric gradient `dL` with respect to L back to θ and the weights.

        These are eqs. (27) and (28), summed over the batch. The linear base kernel gives
        ∂L/∂β = qqᵀ ∘ ΦΦᵀ, which (28) leaves out.
        """
        by_item = 2 * np.sum(dL * L, axis=-1)
        by_pair = (dL * outer(self.quality(X))).reshape(*L.shape[:-2], -1, 1)
        by_base = bases.reshape(*bases.shape[:-2], -1) @ by_pair
        d_theta = by_item.ravel() @ X.reshape(-1, len(self.theta))
        return d_theta, by_base.reshape(-1, len(self.weights)).sum(axis=0)


def outer(q: Floats) -> Floats:
    """qqᵀ, (..., n) to (..., n, n)."""
    return q[..., :, None] * q[..., None, :]

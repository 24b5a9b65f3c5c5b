"""Facility location as a linear or an integer programme for SciPy. The tests use it too."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linprog, milp

from supfl_core.base.arrays import Floats


class Programme:
    """Minimise Σ dᵢⱼ zᵢⱼ + Σ priceᵢ yᵢ, with Σᵢ zᵢⱼ = 1 and 0 ≤ zᵢⱼ ≤ yᵢ ≤ 1: eq. (3) for p = ∞."""

    def __init__(
        self,
        D: Floats,
        lam: float = 0.0,
        k: int | None = None,
        opening: Floats | float = 0.0,
        pinned: Sequence[int] = (),
        forbidden: Sequence[int] = (),
    ) -> None:
        n = len(D)
        self._is_y = np.arange(n + n * n) < n
        self._costs = np.concatenate([np.full(n, lam) + opening, np.ravel(D)], dtype=np.float64)
        self._bounds = np.tile([0.0, 1.0], (n + n * n, 1))
        self._bounds[list(pinned), 0], self._bounds[list(forbidden), 1] = 1, 0
        eye, ones = sparse.eye(n), np.ones((n, 1))
        self._links = sparse.hstack([-sparse.kron(eye, ones), sparse.eye(n * n)], "csr")
        self._sums = sparse.hstack([sparse.csr_matrix((n, n)), sparse.kron(ones.T, eye)], "csr")
        self._totals = np.ones(n)
        if k is not None:
            self._sums = sparse.vstack([self._sums, self._is_y[None].astype(float)], "csr")
            self._totals = np.append(self._totals, k)

    def relaxed(self) -> float:
        """The optimum of the relaxation, by HiGHS."""
        zeros = np.zeros(self._links.shape[0])
        result = linprog(self._costs, self._links, zeros, self._sums, self._totals, self._bounds)
        return float(result.fun)

    def exact(self) -> float:
        """The optimum with every yᵢ at 0 or 1, by HiGHS's branch and bound."""
        result = milp(
            self._costs,
            integrality=self._is_y,
            bounds=Bounds(*self._bounds.T),
            constraints=[
                LinearConstraint(self._links, ub=0),
                LinearConstraint(self._sums, self._totals, self._totals),
            ],
            options={"mip_rel_gap": 1e-9},
        )
        return float(result.fun)

"""Determinantal point processes on arrays, and their large-margin estimation.

A kernel L (n, n) gives each subset y of n items a probability in proportion to det L_y, which
favours items that are good and unlike each other. Start with `log_probability`, `marginals` and
`sample`. `greedy_map`, `exhaustive_map` and `minimum_bayes_risk` choose one subset.
`KernelParameters` builds L from features, and `fit_kernel` learns it from `Examples`.

Equation numbers are those of the supplement to Chao, Gong, Grauman and Sha (UAI 2015). Only
`losses` needs PyTorch.
"""

from supfl_core.dpp.inference import (
    exhaustive_map,
    greedy_map,
    log_probability,
    marginals,
    minimum_bayes_risk,
    sample,
)
from supfl_core.dpp.kernel import Examples, KernelParameters, base_similarities, fit_kernel

__all__ = [
    "Examples",
    "KernelParameters",
    "base_similarities",
    "exhaustive_map",
    "fit_kernel",
    "greedy_map",
    "log_probability",
    "marginals",
    "minimum_bayes_risk",
    "sample",
]

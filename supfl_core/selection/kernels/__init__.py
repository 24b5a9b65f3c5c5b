"""The solvers' inner loops. Numba is imported, and a kernel compiled, on first use.

A kernel that reads D takes it read-only and in C order, as float32 or float64, and sums in
float64. Index arrays are int64. Keeping to that keeps each kernel to one signature per precision.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""Moved to `supfl_core.datasets.align.lengths`."""

from supfl_core.datasets.align.lengths import fit_lengths

__all__ = ["fit_lengths"]

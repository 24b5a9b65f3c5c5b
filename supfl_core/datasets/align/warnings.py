"""Moved to `supfl_core.datasets.align.steps`."""

from supfl_core.datasets.align.steps import renewed_notes

__all__ = ["renewed_notes"]

"""Moved to `supfl_core.datasets.folder.files`."""

from supfl_core.datasets.folder.files import is_clutter

__all__ = ["is_clutter"]

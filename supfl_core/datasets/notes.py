"""Moved to `supfl_core.base.notes`."""

from supfl_core.base.notes import Notes

__all__ = ["Notes"]

"""The synthetic task that ships with SupFL: a dozen drawn videos of making pancakes."""

from supfl_core.datasets.demo.build import build_demo

__all__ = ["build_demo"]

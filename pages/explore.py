"""Explore: move λ, and see what is picked and why."""

from supfl_ui.explore import explorer
from supfl_ui.frame.shell import page

with page("Explore", "What did it pick here, and why?") as context:
    context.require_features()
    explorer(context)

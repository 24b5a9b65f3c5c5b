"""The steps' names: the task's own, and those that the chosen model found without marks."""

from typing import TYPE_CHECKING

from supfl_ui.frame.context import Context

if TYPE_CHECKING:
    from supfl_core.methods.discovery.method import DiscoveredSteps


def discovered(context: Context) -> "DiscoveredSteps | None":
    """The chosen model, if its steps were found without marks."""
    if not context.model.modified:  # Home should not wait for methods that it does not need.
        return None
    from supfl_core.methods.discovery.method import DiscoveredSteps

    return context.method if isinstance(context.method, DiscoveredSteps) else None


def step_names(context: Context) -> list[str]:
    """In the order that gives them their colours."""
    method = discovered(context)
    return list(dict.fromkeys([*context.task.steps, *(method.steps if method else ())]))

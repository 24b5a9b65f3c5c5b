"""A figure that is redrawn in place as its data grows, without blinking."""

import plotly.graph_objects as go

from supfl_core.views.view import View


def live_chart(figure: go.Figure, key: str) -> View:
    """Show a figure, keeping the zoom and the hidden lines that the user chose.

    Args:
        figure: The figure as it is now. Its layout must have a height.
        key: The user's choices are kept for as long as this stays the same.

    Returns:
        The view.
    """
    return View("live_chart", go.Figure(figure).update_layout(uirevision=key).to_json())

"""A figure that is redrawn in place. `st.plotly_chart` starts afresh on new data, and blinks."""

from pathlib import Path

import plotly.graph_objects as go

from supfl_ui.server.components import component


def live_chart(figure: go.Figure, key: str) -> None:
    """Draw `figure`, keeping the zoom and the hidden lines that the visitor chose under `key`."""
    steady = go.Figure(figure).update_layout(uirevision=key)
    component("live_chart", Path(__file__).parent)(key=key, data=steady.to_json())

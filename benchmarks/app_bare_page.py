"""The yardstick for `benchmarks.app`: a slider and precomputed figures, and nothing else."""

import os
from pathlib import Path

import plotly.graph_objects as go
import plotly.io as pio
import streamlit as st

FOLDER = Path(os.environ["SUPFL_FIGURES"])


@st.cache_resource
def figure(name: str) -> go.Figure:
    return pio.read_json(FOLDER / f"{name}.json")


st.set_page_config(layout="wide")
position = st.slider("λ", 0, len(list(FOLDER.glob("timeline-*"))) - 1)
st.plotly_chart(figure(f"timeline-{position}"), theme=None, key="timeline")
st.plotly_chart(figure(f"map-{position}"), theme=None, key="map")

"""The UMAP worker of the running app."""

import streamlit as st

from supfl_core.base.workspace import Workspace
from supfl_core.plots.umap_worker import UmapWorker


def umap_worker(workspace: Workspace) -> UmapWorker:
    """The one worker that all visitors share."""
    return _worker(Workspace(workspace.root))


@st.cache_resource(show_spinner=False)
def _worker(workspace: Workspace) -> UmapWorker:
    return UmapWorker(workspace)

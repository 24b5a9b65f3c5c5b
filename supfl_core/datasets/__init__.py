"""Users' files in, a `Task` out. `reading.py` has the steps of loading in order."""

from supfl_core.datasets.embeddings import read_embeddings
from supfl_core.datasets.extraction import pending, prepare
from supfl_core.datasets.load import load_task
from supfl_core.datasets.published import DOWNLOADS
from supfl_core.datasets.published.fetching import fetch, is_fetched
from supfl_core.datasets.sources import check_features

__all__ = [
    "DOWNLOADS",
    "check_features",
    "fetch",
    "is_fetched",
    "load_task",
    "pending",
    "prepare",
    "read_embeddings",
]

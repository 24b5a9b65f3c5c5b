"""Users' files in, a `Task` out.

`load.py` has the steps of loading in order. `folder/` finds which file is for what, `formats/`
reads annotations and `arrays` reads features. `align/` lays both on one time axis and cuts it into
segments. `published/` downloads public data sets, and `demo/` draws the task that ships with SupFL.
"""

from supfl_core.datasets.embeddings import read_embeddings
from supfl_core.datasets.load import load_task
from supfl_core.datasets.published import DOWNLOADS
from supfl_core.datasets.published.fetching import fetch, is_fetched
from supfl_core.signals.extraction import pending, prepare
from supfl_core.signals.features import check_features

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

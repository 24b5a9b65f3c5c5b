"""Users' files in, a `Task` out.

`load.py` has the steps of loading in order. `folder/` finds which file is for what, `formats/`
reads annotations, and `signals/` opens cameras, tables and `arrays/`. `align/` lays both on one
time axis, in the segments that `request.py` asks for. `published/` downloads public data sets, and
`demo/` draws the task that ships with SupFL.
"""

from supfl_core.datasets.embeddings import read_embeddings
from supfl_core.datasets.load import check_features, load_task
from supfl_core.datasets.published import DOWNLOADS, fetch, is_fetched
from supfl_core.signals.cameras import pending, prepare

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

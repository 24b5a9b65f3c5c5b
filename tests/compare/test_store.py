import importlib
import inspect
from pathlib import Path

import grimp

from supfl_core.compare import cells, store


def test_the_code_fingerprint_covers_every_method_and_all_that_a_cell_runs():
    graph = grimp.build_graph("supfl_core", cache_dir=None)
    used = {cells.__name__, *graph.find_descendants("supfl_core.methods")}
    used |= {module for name in used for module in graph.find_upstream_modules(name)}
    # What reads videos is covered by the data's own fingerprint.
    data = ("datasets", "signals", "video", "processes")
    deciding = {name for name in used if "." in name and name.split(".")[1] not in data}
    files = {Path(inspect.getfile(importlib.import_module(name))) for name in deciding}
    assert len(files) > 30
    assert files <= set(store.deciding_files())

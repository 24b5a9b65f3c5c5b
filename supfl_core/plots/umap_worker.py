"""UMAP in a process that stays alive, so that nobody waits for it to import and compile."""

import threading
from concurrent.futures import Executor, Future
from functools import cache

from supfl_core.base.arrays import Floats
from supfl_core.base.content import fingerprint
from supfl_core.base.errors import SupFLError
from supfl_core.plots.projection import demo_map, project
from supfl_core.system.workspace import Workspace

_lock = threading.Lock()
_asked: dict[str, Future[Floats]] = {}


def request_map(embedding: Floats, workspace: Workspace) -> Floats | None:
    """The map if it is ready, and otherwise None: ask again later. Maps are cached on disk.

    There is no queue: whoever still wants a map asks again, so no map is made for nobody.
    """
    if (shipped := demo_map(embedding)) is not None:
        return shipped
    key = fingerprint(embedding)
    with _lock:
        for done in [each for each, work in _asked.items() if work.done()]:
            work = _asked.pop(done)
            if not work.exception():
                workspace.cache.write("umap", done, work.result())
            elif done == key:
                raise SupFLError("UMAP failed on this video, so the map stays with PCA.")
        points = workspace.cache.read("umap", key)
        if points is None and not _asked:
            _asked[key] = _worker().submit(project, embedding, "umap")
    return points


@cache
def _worker() -> Executor:
    from supfl_core.system.executors import LocalProcesses

    return LocalProcesses(1, niceness=19)

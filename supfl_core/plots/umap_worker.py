"""UMAP in a process that stays alive, so that nobody waits for it to import and compile."""

import os
import signal
import subprocess
import sys
import threading
from functools import cache

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.content import fingerprint
from supfl_core.base.errors import StorageError, SupFLError
from supfl_core.plots.projection import demo_map, project
from supfl_core.system.launch import end_with, start_process
from supfl_core.system.workspace import Workspace


class UmapWorker:
    """Computes one map at a time in the background, and caches it on disk.

    There is no queue: whoever still wants a map asks again, so no map is made for nobody.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._failed: set[str] = set()
        self._busy = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def request(self, embedding: Floats) -> Floats | None:
        """The map if it is ready. Otherwise None: ask again later."""
        if (shipped := demo_map(embedding)) is not None:
            return shipped
        key = fingerprint(embedding)
        if key in self._failed:
            self._failed.discard(key)
            raise SupFLError("UMAP failed on this video, so the map stays with PCA.")
        points = self._workspace.cache.read("umap", key)
        if points is None and self._busy.acquire(blocking=False):
            threading.Thread(target=self._compute, args=(key, embedding), daemon=True).start()
        return points

    def _compute(self, key: str, embedding: Floats) -> None:
        try:
            self._workspace.cache.write("umap", key, self._ask(embedding))
        except (OSError, ValueError, StorageError):
            self._failed.add(key)
        finally:
            self._busy.release()

    def _ask(self, embedding: Floats) -> Floats:
        if self._process is None or self._process.poll() is not None:
            self._process = start_process(
                _answer_requests,
                str(os.getpid()),
                niceness=19,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        requests.write(b"%d %d\n" % embedding.shape + embedding.astype(np.float32).tobytes())
        requests.flush()
        points = np.frombuffer(replies.read(8 * len(embedding)), np.float32)
        return points.reshape(len(embedding), 2)


def umap_worker(workspace: Workspace) -> UmapWorker | None:
    """The one worker that all users of a workspace share, unless `SUPFL_NO_UMAP` turns it off."""
    return None if os.environ.get("SUPFL_NO_UMAP") else _shared(Workspace(workspace.root))


_shared = cache(UmapWorker)


def _answer_requests(parent: str) -> None:
    end_with(int(parent))
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C ends the parent, and so this process.
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    while header := requests.readline():
        n, e = map(int, header.split())
        embedding = np.frombuffer(requests.read(4 * n * e), np.float32).reshape(n, e).copy()
        replies.write(project(embedding, "umap").tobytes())
        replies.flush()

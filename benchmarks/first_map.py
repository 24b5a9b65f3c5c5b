"""The first UMAP map after installing, against plain umap-learn: `python -m benchmarks.first_map`.

Each is made in a new process with an empty Numba cache. Plain umap-learn takes minutes.
"""

import os
import subprocess
import sys
import tempfile
import time

ROWS = "import numpy as np; rows = np.random.default_rng(0).random((300, 64), np.float32)"
OURS = "import supfl_core as sf; sf.plots.project(rows, 'umap')"
PLAIN = "import umap; umap.UMAP(min_dist=0.5, random_state=0, n_jobs=1).fit_transform(rows)"


def seconds(code: str, cache: str) -> float:
    began = time.perf_counter()
    env = os.environ | {"NUMBA_CACHE_DIR": cache}
    subprocess.run([sys.executable, "-c", f"{ROWS}; {code}"], env=env, check=True)
    return time.perf_counter() - began


def main() -> None:
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        first, later = seconds(OURS, ours), seconds(OURS, ours)
        print(f"SupFL: {first:.0f} s, and {later:.0f} s in a later process", flush=True)
        plain = seconds(PLAIN, theirs)
    print(f"Plain umap-learn: {plain:.0f} s. Ratio: {first / plain:.2f}×")


if __name__ == "__main__":
    main()

"""How long `supfl-time` trains beside `supfl-linear`, on 40 salad videos.

SUPFL_DATA=folder python -m benchmarks.time_aware_speed
"""

import os
import time
from pathlib import Path

import supfl_core as sf


def main() -> None:
    task = sf.load_task(Path(os.environ["SUPFL_DATA"]) / "salads-video-1")
    train, validation, _ = task.split()
    seconds = {}
    for name in ("supfl-linear", "supfl-time"):
        # Imports, compiled kernels and reading the features are no part of training.
        sf.make_method(name, epochs=1).fit(train, validation)
        start = time.perf_counter()
        method = sf.make_method(name).fit(train, validation)
        seconds[name] = time.perf_counter() - start
        print(f"{name}: {len(method.history)} epochs in {seconds[name]:.1f} s")
    ratio = seconds["supfl-time"] / seconds["supfl-linear"]
    print(f"supfl-time takes {ratio:.1f} times as long as supfl-linear")


if __name__ == "__main__":
    main()

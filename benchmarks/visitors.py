"""The server's memory as classes of ten come, move λ and go, while a model trains.

python -m benchmarks.visitors [CLASSES]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from tests.browser.crowd import all_move, crowd, training
from tests.browser.driver import running_app, running_browser

MOVES = 10


def main(classes: int) -> None:
    shares, sizes = np.random.default_rng(0), []
    with (
        TemporaryDirectory() as home,
        running_app(home) as (address, server),
        running_browser() as browser,
        training(Path(home)),
    ):
        print("| Visitors so far | Memory | Against the first ten |\n|---|---|---|")
        for number in range(1, classes + 1):
            with crowd(browser, address) as explorers:
                for share in shares.random(MOVES):
                    all_move(explorers, share)
                sizes.append(psutil.Process(server.pid).memory_info().rss)
            row = f"| {10 * number} | {sizes[-1] / 1e6:.0f} MB | {sizes[-1] / sizes[0]:.2f}× |"
            print(row, flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 6)

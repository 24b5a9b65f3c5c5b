"""What `supfl-linear` gains over the paper's own baseline, for results.md.

    SUPFL_DATA=folder python -m benchmarks.double_greedy --write

It takes a few minutes of one core. Nothing is stored.
"""

import argparse
import os
from pathlib import Path

import numpy as np

import supfl_core as sf
from benchmarks.results import PAGE, with_sections
from supfl_core.base.text import ResultTable
from supfl_core.compare.estimates import Estimate, paired_difference
from supfl_core.compare.tables import difference_text, to_markdown
from supfl_core.scores.picks import benchmark_k
from supfl_core.system.storage import write_atomically

TASKS = ("salads-video-1", "salads-video-2", "salads-video-3")
ORDERS = 5
PAIRS = (
    ("supfl-linear", "double-greedy"),
    ("admm", "double-greedy"),
    ("supfl-linear", "admm"),
    ("supfl-linear", "ufl"),
)


def f1_by_video(task: sf.Task) -> dict[str, np.ndarray]:
    """Each method's F1 on each test video. "admm" is SupFL's solver on the raw features."""
    train, validation, test = task.split()
    k = benchmark_k(train + validation)

    def scores(method: sf.Method) -> list[float]:
        return [sf.score(video, method.summarize(video, k=k)).f1 for video in test]

    shuffled = [scores(sf.make_method("double-greedy", seed)) for seed in range(ORDERS)]
    solved = [sf.score(v, sf.select(sf.distances(v.features), k=k).assignment).f1 for v in test]
    return {
        "double-greedy": np.mean(shuffled, axis=0),
        "ufl": np.array(scores(sf.make_method("ufl"))),
        "admm": np.array(solved),
        "supfl-linear": np.array(scores(sf.make_method("supfl-linear").fit(train, validation))),
    }


def gain_text(differences: list[np.ndarray]) -> str:
    return difference_text(Estimate(0, None, *paired_difference(differences)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="update the page's table")
    write = parser.parse_args().write
    folds = [f1_by_video(sf.load_task(Path(os.environ["SUPFL_DATA"]) / name)) for name in TASKS]
    rows = []
    for name in folds[0]:
        means = [fold[name].mean() for fold in folds]
        rows.append([name, *(f"{100 * mean:.1f}" for mean in (*means, np.mean(means)))])
    for one, other in PAIRS:
        gains = [fold[one] - fold[other] for fold in folds]
        rows.append([f"{one} − {other}", *(gain_text([each]) for each in gains), gain_text(gains)])
    text = to_markdown(
        ResultTable("F1 (%), and its differences", ["Method", *TASKS, "Average"], rows)
    )
    print(text)
    if write:
        write_atomically(PAGE, with_sections(PAGE.read_text(encoding="utf-8"), {"greedy": text}))


if __name__ == "__main__":
    main()

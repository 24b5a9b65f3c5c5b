"""`FacilityLocation` against apricot's greedy and FasterPAM, on scikit-learn's 1,797 digits.

python -m benchmarks.digits [REPEATS]

Each is timed from the pixels to the picks, on one thread. All costs are then measured alike, as the
sum of each digit's Euclidean distance to its nearest pick, in float64.
"""

import sys
from functools import partial

import kmedoids
import numpy as np
from apricot import FacilityLocationSelection
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.metrics import pairwise_distances
from threadpoolctl import threadpool_limits

import supfl_core as sf
from benchmarks.selection import timed
from supfl_core.base.arrays import Floats, Ints

SIZES = (10, 30, 100)
SEEDS = range(10)


def fasterpam(X: Floats, k: int, seed: int) -> Ints:
    return kmedoids.fasterpam(pairwise_distances(X), k, random_state=seed, n_cpu=1).medoids


def apricot(X: Floats, k: int) -> Ints:
    # Its own "euclidean" squares the distances, which would be another objective.
    D = pairwise_distances(X)
    return FacilityLocationSelection(k, "precomputed", optimizer="lazy").fit(D.max() - D).ranking


def cost(X: Floats, picks: Ints) -> float:
    return float(cdist(X[picks], X).min(axis=0).sum())


def row(X: Floats, k: int, repeats: int) -> list[str]:
    ours, model = timed(partial(sf.FacilityLocation(k).fit, X), repeats)
    greedy, ranking = timed(partial(apricot, X, k), repeats)
    runs = [timed(partial(fasterpam, X, k, seed), 1) for seed in SEEDS]
    costs = [cost(X, picks) for _, picks in runs]
    return [
        str(k),
        f"{model.lower_bound_:,.1f}",
        f"{cost(X, model.representatives_):,.1f} in {ours:.2f} s",
        f"{cost(X, ranking):,.1f} in {greedy:.2f} s",
        f"{np.median(costs):,.1f} in {np.median([seconds for seconds, _ in runs]):.2f} s",
        f"{min(costs):,.1f}",
    ]


def main(repeats: int = 3) -> None:
    X = load_digits().data
    peers = f"apricot's greedy | FasterPAM, median of {len(SEEDS)} seeds | FasterPAM's best"
    print(f"| k | Lower bound | `FacilityLocation` | {peers} |\n{'|---' * 6}|")
    with threadpool_limits(1):
        sf.FacilityLocation(10).fit(X[:200])  # Loads the compiled kernels.
        for k in SIZES:
            print(f"| {' | '.join(row(X, k, repeats))} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""The paper's synthetic study: likelihood against large margin, when the similarity is wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from supfl_core.base.arrays import Bools, Floats, as_whole
from supfl_core.base.errors import InputError
from supfl_core.base.progress import Progress
from supfl_core.dpp.inference import f_score, likeliest
from supfl_core.dpp.kernel import Examples, KernelParameters, base_similarities, fit_kernel
from supfl_core.system.progress_bar import progress_bar

ITEMS, DIMENSIONS, FLIP = 10, 5, 0.1
SIMILARITIES = {"true": None, "narrow": 2.0, "too wide": 160.0}
"""What the learner takes S to be: x·x, as the labels do, or exp(−d²/σ²) with this σ²."""
TRADEOFFS = (1.0, 4.0, 16.0)
OMEGAS = (1 / 64, 1 / 16, 1 / 4, 1.0, 4.0, 16.0, 64.0)
_TRAIN, _VALIDATION, _TEST = slice(200), slice(200, 300), slice(300, 400)


@dataclass(frozen=True)
class Trial:
    """Test F-scores, from 0 to 1, for one seed and one similarity.

    Attributes:
        similarity: What the learner took S to be: "true", "narrow" or "too wide".
        seed: The seed of the data.
        likelihood: The score of maximum likelihood.
        margin: The score of large-margin estimation.
        tradeoff: The weight of the margin term that validation chose.
        noiseless: The score of the labels before they were flipped, which no learner can expect
            to beat.
    """

    similarity: str
    seed: int
    likelihood: float
    margin: float
    tradeoff: float
    noiseless: float


@dataclass(frozen=True)
class OperatingPoint:
    """How one fit trades precision against recall.

    Attributes:
        omega: The cost of a missed item. None for maximum likelihood.
        precision: The share of the picks that are right.
        recall: The share of the true items that are picked.
        picks: The mean number of picks.
    """

    omega: float | None
    precision: float
    recall: float
    picks: float


def synthetic_study(seeds: int = 4, progress: Progress | None = None) -> list[Trial]:
    """Repeat the paper's synthetic study of likelihood against large margin.

    Under each similarity, θ is learned both ways on 200 sets of ten items. The trade-off is chosen
    on 100 more, and both are scored on another 100.

    Args:
        seeds: How many times to repeat it, with new data each time.
        progress: Called before each trial with the trials done, their number, and a few words.

    Returns:
        A trial for each seed and similarity.

    Raises:
        InputError: `seeds` is no whole number from 1 up.
    """
    as_whole(seeds, "seeds")
    trials: list[Trial] = []
    report = progress or progress_bar("Synthetic study")
    for seed in range(seeds):
        X, clean, labels = _draw(seed)
        noiseless = _mean_f(clean[_TEST], labels[_TEST])
        for similarity in SIMILARITIES:
            report(len(trials), seeds * len(SIMILARITIES), f"Seed {seed}, {similarity} S")
            sets = Examples(X, _bases(X, similarity), labels)
            answers = {t: _learn_and_answer(sets, 1.0, t) for t in (0, *TRADEOFFS)}
            valid = [_mean_f(answers[t][_VALIDATION], labels[_VALIDATION]) for t in TRADEOFFS]
            tradeoff = TRADEOFFS[int(np.argmax(valid))]
            likelihood, margin = (_mean_f(answers[t][_TEST], labels[_TEST]) for t in (0, tradeoff))
            trials.append(Trial(similarity, seed, likelihood, margin, tradeoff, noiseless))
    return trials


def synthetic_omega_sweep(
    omegas: Sequence[float] = OMEGAS, similarity: str = "true", tradeoff: float = 4.0, seed: int = 0
) -> list[OperatingPoint]:
    """Test precision and recall by likelihood, and then by large margin at each ω.

    Here the quality has a constant feature as well. Without one, no θ can favour larger sets.

    Args:
        omegas: Costs of a missed item, where a wrong one costs 1.
        similarity: What the learner takes S to be: "true", "narrow" or "too wide".
        tradeoff: The weight of the margin term.
        seed: The seed of the data.

    Returns:
        The point of maximum likelihood, and then one for each of `omegas`.

    Raises:
        InputError: The similarity is unknown, an ω is not positive, or a number is negative.
    """
    as_whole(seed, "seed", least=0)
    X, _, labels = _draw(seed)
    with_constant = np.concatenate([X, np.ones((*labels.shape, 1))], axis=-1)
    sets, points = Examples(with_constant, _bases(X, similarity), labels), []
    for omega in (None, *omegas):
        margin = (1.0, 0.0) if omega is None else (omega, tradeoff)
        picks, truth = _learn_and_answer(sets, *margin)[_TEST], labels[_TEST]
        shared = np.sum(picks & truth)
        precision, recall = float(shared / max(picks.sum(), 1)), float(shared / truth.sum())
        points.append(OperatingPoint(omega, precision, recall, float(picks.sum(axis=1).mean())))
    return points


def _draw(seed: int) -> tuple[Floats, Bools, Bools]:
    """The items of all sets, each set's MAP subset, and that subset with some items flipped."""
    rng = np.random.default_rng(seed)
    truth = KernelParameters(rng.normal(size=DIMENSIONS), np.ones(1))
    X = rng.normal(size=(_TEST.stop, ITEMS, DIMENSIONS))
    clean = likeliest(truth.kernel(X, _bases(X, "true")))
    return X, clean, clean ^ (rng.random(clean.shape) < FLIP)


def _bases(X: Floats, similarity: str) -> Floats:
    if similarity not in SIMILARITIES:
        raise InputError(f"The similarity is one of {list(SIMILARITIES)}, not {similarity!r}.")
    variance = SIMILARITIES[similarity]
    return base_similarities(X, [variance**0.5] if variance else [], linear=not variance)


def _learn_and_answer(sets: Examples, omega: float, tradeoff: float) -> Bools:
    train = Examples(sets.X[_TRAIN], sets.bases[_TRAIN], sets.subsets[_TRAIN])
    parameters, _ = fit_kernel([train], omega=omega, tradeoff=tradeoff)
    return likeliest(parameters.kernel(sets.X, sets.bases))


def _mean_f(picks: Bools, truth: Bools) -> float:
    return float(f_score(np.sum(picks & truth, 1), picks.sum(axis=1), truth.sum(axis=1)).mean())

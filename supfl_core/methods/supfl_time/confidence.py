"""How often a step that was found is right.

The signs of a right step and their weights are the same for all tasks. A model's held-out marks
set only the level, so a few of them can never turn the ranking round.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from supfl_core.base.arrays import Bools, Floats
from supfl_core.methods.decoding import Habits
from supfl_core.methods.supfl_time.ensemble import Prediction
from supfl_core.selection.labelled import Interval

# By logistic regression, on training recordings of the five-marked benchmark.
USUAL = np.array([1.8, 1.1, -2.6, -0.6])
FIRMNESS = 2.0  # How firmly the level is drawn towards the usual: a few videos hold few mistakes.
SUREST = 0.99


def signs(prediction: Prediction, habits: Habits, steps: Sequence[Interval]) -> Floats:
    """(steps, 4) for each step: a constant, and what speaks for its name and for its boundaries.

    Those are the log-odds of its mean chance; that chance just outside it, on the worse side; and
    how unusual its length is.
    """
    rows = []
    for label, first, end in steps:
        chances, reach = prediction.steps[:, label], max((end - first) // 2, 1)
        inside = logit(chances[first:end].mean().clip(0.01, 0.99))
        beside = max(chances[max(first - reach, 0) : first].sum(), chances[end : end + reach].sum())
        length = np.log((end - first) / prediction.length) - habits.log_lengths[label]
        rows.append((1, inside, beside / reach, min(abs(length) / habits.log_spreads[label], 3)))
    return np.array(rows, float)


def calibrate(rows: Floats, right: Bools) -> Floats:
    """The usual coefficients, with the level that fits `right`, by bounded Newton."""
    shift = 0.0
    for _ in range(100):
        gradient = (right - expit(rows @ USUAL + shift)).sum() - FIRMNESS * shift
        shift += gradient / (len(rows) / 4 + FIRMNESS)
    return np.asarray(USUAL + shift * np.eye(len(USUAL))[0])


def confidences(rows: Floats, coefficients: Sequence[float]) -> Floats:
    """(steps,) the chance that each is named right."""
    return np.asarray(expit(rows @ coefficients).clip(max=SUREST))

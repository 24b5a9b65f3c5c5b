"""How often a step that was found is named right, measured on held-out videos."""

from collections.abc import Sequence

import numpy as np

from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.methods.supfl_time.ensemble import Prediction
from supfl_core.selection.labelled import Interval

# What the coefficients are drawn towards, and how firmly: a few videos hold few mistakes.
USUAL = np.array([1.0, 1.0])
FIRMNESS = 2.0
SUREST = 0.99


def evidence(prediction: Prediction, steps: Sequence[Interval]) -> Floats:
    """(steps, 2) a constant, and the log-odds of each step's mean chance for its name."""
    chances = np.array([prediction.steps[a:b, label].mean() for label, a, b in steps])
    chances = chances.clip(0.01, 0.99)
    return np.column_stack([np.ones(len(steps)), np.log(chances / (1 - chances))])


def named_right(truth: Ints, steps: Sequence[Interval]) -> Bools:
    """Whether each step's label is the commonest one in its stretch of `truth`, (n,)."""
    return np.array([np.bincount(truth[a:b]).argmax() == label for label, a, b in steps])


def calibrate(rows: Floats, right: Bools) -> Floats:
    """Logistic regression of `right` on rows of `evidence` (Platt scaling), by bounded Newton."""
    coefficients = USUAL.copy()
    curvature = rows.T @ rows / 4 + FIRMNESS * np.eye(len(USUAL))
    for _ in range(200):
        errors = right - 1 / (1 + np.exp(-rows @ coefficients))
        gradient = rows.T @ errors - FIRMNESS * (coefficients - USUAL)
        coefficients += np.linalg.solve(curvature, gradient)
    return coefficients


def confidences(rows: Floats, coefficients: Floats) -> Floats:
    """(steps,) the chance that each is named right."""
    return np.asarray((1 / (1 + np.exp(-rows @ coefficients))).clip(max=SUREST))

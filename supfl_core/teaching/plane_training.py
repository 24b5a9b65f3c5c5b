"""Algorithm 1 on points in the plane, where its work can be watched."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.learning.settings import Settings
from supfl_core.selection import distances
from supfl_core.theory import CONDITIONS, Conditions, Recovery, check_conditions, check_recovery

_CENTRES = ((-1.0, -0.45), (1.0, -0.45), (0.0, 0.9))
_SIZES = (9, 8, 5)
_LAM, _EPOCHS = 3.5, 80


@dataclass(frozen=True, eq=False)
class PlaneTraining:
    """The course of `train_in_plane`, from epoch 0.

    Attributes:
        points: (n, 2) where the network puts the points, at each epoch.
        conditions: Theorem 1 for those points, at each epoch.
        recovery: ADMM's answer after the last epoch.
    """

    points: tuple[Floats, ...]
    conditions: tuple[Conditions, ...]
    recovery: Recovery


def train_in_plane(losses: Collection[str] = tuple(CONDITIONS)) -> PlaneTraining:
    """Train a small network on three loose clusters, with only the named losses of eq. (6).

    Training ends when their conditions hold, or after 80 epochs.

    Args:
        losses: Any of "medoid", "inter" and "intra". Leaving one out is the paper's ablation
            (Table 3).

    Returns:
        The points and their conditions at each epoch, and whether ADMM recovers them in the end.

    Raises:
        InputError: A loss is unknown.
    """
    from supfl_core.learning.algorithm import algorithm_one

    if unknown := sorted(set(losses) - set(CONDITIONS)):
        raise InputError(f"There is no loss {unknown[0]!r}. Choose from {', '.join(CONDITIONS)}.")
    start = np.repeat(_CENTRES, _SIZES, axis=0)
    start += np.random.default_rng(0).normal(0, 0.36, start.shape)
    stars = np.cumsum([0, *_SIZES[:-1]])
    settings = Settings(
        epochs=_EPOCHS,
        lam=_LAM,
        rho_medoid=1.0 * ("medoid" in losses),
        rho_inter=0.3 * ("inter" in losses),
        rho_intra=0.3 * ("intra" in losses),
        learning_rate=0.004,
        hidden=128,
        # Nothing but the chosen losses may move the points.
        samples=0,
        weight_decay=0,
        normalize=False,
    )
    points, conditions = [], []
    for state in algorithm_one([start], [stars], settings, network=True):
        points.append(state.transformation(start))
        conditions.append(check_conditions(distances(points[-1]), stars, _LAM))
        if all(getattr(conditions[-1], name) for name in losses):
            break
    recovery = check_recovery(distances(points[-1]), stars, _LAM)
    return PlaneTraining(tuple(points), tuple(conditions), recovery)

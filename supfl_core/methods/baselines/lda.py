"""`lda`: what a linear map of single segments gives when it is told every label.

Algorithm 1 sees one unnamed mark in each step. Where this map gains nothing over the raw features,
more labels are unlikely to help. That makes it a ceiling in practice, though it proves no bound.
"""

import numpy as np
from scipy.linalg import eigh

from supfl_core.base.arrays import Floats
from supfl_core.base.progress import OnEpoch
from supfl_core.base.video import Video
from supfl_core.learning.pointwise import Projection, Transformation
from supfl_core.methods.baselines.common import true_labels
from supfl_core.methods.facility import FacilityMethod
from supfl_core.methods.model_file import State
from supfl_core.methods.protocol import NoSettings

WIDTH = 128  # The principal axes that it starts from, as `supfl-linear` does.
RIDGE = 0.01  # Of the mean variance within a step. It keeps a channel that never moves from ruling.


class Lda(FacilityMethod[NoSettings]):
    """Eq. (1), solved as by `ufl`, on Fisher's linear discriminants of the steps and idle time."""

    name = "lda"
    learns = True
    solver = "greedy"
    _map: Transformation

    def state(self) -> State:
        return State(self._map.arrays())

    def restore(self, state: State) -> None:
        self._map = Transformation.from_arrays(state.arrays, normalize=True)

    def _embed(self, video: Video) -> Floats:
        return self._map(video.features)

    def _fit(self, train: list[Video], validation: list[Video], on_epoch: OnEpoch) -> None:
        _, truth = true_labels(train, self.name)
        projection = Projection.fit([video.features for video in truth], WIDTH)
        points = np.concatenate([projection(video.features) for video in truth], dtype=float)
        kinds, labels = np.unique(np.concatenate(list(truth.values())), return_inverse=True)
        means = np.array([points[labels == i].mean(axis=0) for i in range(len(kinds))])[labels]
        between, within = (rows.T @ rows / len(rows) for rows in (means, points - means))
        ridge = RIDGE * within.diagonal().mean() + 1e-9
        axes = eigh(between, within + ridge * np.eye(len(within)))[1]
        best = axes[:, -max(len(kinds) - 1, 1) :].astype(np.float32)
        self._map = Transformation(projection, {"linear": best}, normalize=True)
        self.calibrate(train + validation)

"""Algorithm 1 of the paper on plain arrays, and the maps f_Θ that it can train.

Those are the paper's two, and any PyTorch module.
"""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import InputError, ModelError
from supfl_core.learning.losses import ConditionLosses, sampled_losses
from supfl_core.learning.pointwise import (
    UNCHANGED,
    Projection,
    Transformation,
    forward,
    initial_weights,
    unit_radius,
)
from supfl_core.learning.runtime import as_arrays, as_parameters, as_tensor, device
from supfl_core.learning.settings import Settings
from supfl_core.selection import assign, distances


@dataclass(frozen=True, eq=False)
class Round:
    """The state of Algorithm 1 after one epoch.

    Attributes:
        number: The epoch. Round 0 comes before any update.
        transformation: f_Θ so far. Call it on (n, d) points to get their (n, e) embedding.
        losses: The "medoid", "inter" and "intra" losses of eq. (6), as means over the datasets.
        violated: For the same three conditions, the mean share of inequalities that fail.
    """

    number: int
    transformation: Transformation
    losses: Mapping[str, float]
    violated: Mapping[str, float]


def algorithm_one(
    datasets: Sequence[Floats],
    representatives: Sequence[Ints],
    settings: Settings | None = None,
    *,
    network: bool | nn.Module = False,
    seed: int = 0,
) -> Iterator[Round]:
    """Alternate between the clusters of eq. (5) and an epoch of Adam on eq. (7).

    Eq. (7) is the weighted sum of the losses of eq. (6), for which see `supfl_losses`.

    Args:
        datasets: Arrays of shape (n, d), each with its own n.
        representatives: For each dataset, the sorted indices of its true representatives.
        settings: How to train. By default `Settings()`.
        network: Whether to learn SupFL(N), a network, and not SupFL(L), a linear map. Or a module
            of your own, a copy of which is trained.
        seed: Decides the built-in maps' starting weights, the batches and the samples.

    Yields:
        Round 0, before any update, and then one for each epoch. Stop iterating to stop training.

    Raises:
        InputError: If training diverges, or the module cannot embed the points.

    Examples:
        >>> points = np.random.default_rng(0).normal(size=(20, 3))
        >>> *_, last = algorithm_one([points], [np.array([4, 15])], Settings(epochs=2))
        >>> last.number, last.transformation(points).shape
        (2, (20, 3))
    """
    rng = np.random.default_rng(seed)
    plan = (settings or Settings()).resolved(datasets[0][0].size, len(datasets))
    f: BuiltInMap | ModuleMap
    if isinstance(network, nn.Module):
        f = ModuleMap(datasets, plan, network)
    else:
        f = BuiltInMap(datasets, plan, network, rng)
    inputs, transformation = [as_tensor(points) for points in f.inputs], f.frozen()
    rho = as_tensor([plan.rho_medoid, plan.rho_inter, plan.rho_intra])
    optimizer = torch.optim.Adam(
        f.parameters.values(), plan.learning_rate, weight_decay=plan.weight_decay
    )
    for number in range(plan.epochs + 1):
        clusters = [
            nearest_clusters(transformation.of_projected(points), np.asarray(picks))
            for points, picks in zip(f.inputs, representatives, strict=True)
        ]
        records = []
        for batch in batches(len(datasets), plan.batch_videos, rng):
            optimizer.zero_grad()
            for i in batch:
                with torch.set_grad_enabled(number > 0):
                    losses, shares = sampled_losses(
                        f(inputs[i]), clusters[i], plan.lam, plan.samples, rng
                    )
                    if number > 0:
                        (rho @ torch.stack(losses)).backward()
                records.append([value.item() for value in (*losses, *shares)])
            optimizer.step()
        check_finite(as_arrays(f.parameters))
        transformation = f.frozen()
        yield Round(number, transformation, *by_condition(records))


def nearest_clusters(embedding: Floats, representatives: Ints) -> Ints:
    """Eq. (5): the representative of each point."""
    return assign(distances(embedding[representatives], to=embedding), representatives)


def batches(n: int, size: int, rng: np.random.Generator) -> list[Ints]:
    """The numbers below `n`, shuffled, in batches of at most `size`."""
    return np.array_split(rng.permutation(n), -(-n // size))


def by_condition(records: Sequence[Sequence[float]]) -> tuple[dict[str, float], dict[str, float]]:
    """Average rows of three losses and three violated shares, and name them."""
    losses, shares = np.mean(records, axis=0).reshape(2, 3).tolist()
    names = ConditionLosses._fields
    return dict(zip(names, losses, strict=True)), dict(zip(names, shares, strict=True))


def check_finite(weights: Mapping[str, Floats]) -> None:
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise InputError("Training diverged. Lower the learning rate, λ or the losses' weights.")


class BuiltInMap:
    """SupFL(L) or SupFL(N) in training. `inputs` are the datasets as the map takes them."""

    def __init__(
        self, datasets: Sequence[Floats], plan: Any, network: bool, rng: np.random.Generator
    ) -> None:
        width = plan.width if plan.identity_start else datasets[0].shape[1]
        self._projection, self._normalize = Projection.fit(datasets, width), plan.normalize
        self.inputs = [self._projection(points) for points in datasets]
        sizes = self.inputs[0].shape[1], plan.hidden if network else 0, plan.width
        weights = initial_weights(*sizes, identity=plan.identity_start, rng=rng)
        self.parameters = as_parameters(weights)

    def __call__(self, inputs: Tensor) -> Tensor:
        return forward(self.parameters, inputs, self._normalize)

    def frozen(self) -> Transformation:
        """The map as it is now, which further training leaves alone."""
        return Transformation(self._projection, as_arrays(self.parameters), self._normalize)


class ModuleMap:
    """A copy of a user's module in training, with the members of `BuiltInMap`."""

    def __init__(self, datasets: Sequence[Floats], plan: Any, module: nn.Module) -> None:
        self._module, self._normalize = _copy(module), plan.normalize
        self.inputs = list(datasets)
        with torch.no_grad():  # A lazy module makes its parameters in its first call.
            self(as_tensor(datasets[0]))
        self.parameters = {n: p for n, p in self._module.named_parameters() if p.requires_grad}
        if not self.parameters:
            raise InputError("The network has no parameters to train.")

    def __call__(self, inputs: Tensor) -> Tensor:
        # Dropout and batch statistics act only in the passes that lead to an update.
        return _embed(self._module.train(torch.is_grad_enabled()), inputs, self._normalize)

    def frozen(self) -> Transformation:
        return ModuleTransformation.of(_copy(self._module), self._normalize)


@dataclass(frozen=True, eq=False)
class ModuleTransformation(Transformation):
    """A trained `module`, which takes the points as they are. `weights` is its state."""

    module: nn.Module

    @classmethod
    def of(cls, module: nn.Module, normalize: bool) -> Self:
        return cls(UNCHANGED, as_arrays(module.state_dict()), normalize, module)

    @classmethod
    def restored(cls, like: nn.Module, weights: Mapping[str, Floats], normalize: bool) -> Self:
        module = _copy(like)
        try:
            module.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})
        except RuntimeError as error:
            raise ModelError(f"The saved weights do not fit this network. {error}") from error
        return cls.of(module, normalize)

    def of_projected(self, inputs: Floats) -> Floats:
        with torch.no_grad():
            return _embed(self.module.eval(), as_tensor(inputs), self.normalize).cpu().numpy()


def _copy(module: nn.Module) -> nn.Module:
    return deepcopy(module).to(device(), torch.float32).eval()


def _embed(module: nn.Module, points: Tensor, normalize: bool) -> Tensor:
    try:
        # A module may begin with a layer that works in place, and the points are needed again.
        output = module(points.clone())
    except RuntimeError as error:
        shape = tuple(points.shape)
        raise InputError(f"The network failed on points of shape {shape}: {error}") from error
    if not isinstance(output, Tensor) or output.shape[:1] != points.shape[:1]:
        found = tuple(output.shape) if isinstance(output, Tensor) else type(output).__name__
        raise InputError(
            f"The network must return a tensor with a row for each of {len(points)} points, "
            f"not {found}."
        )
    embedding = output.reshape(len(points), -1)
    return unit_radius(embedding) if normalize else embedding

"""The maps f_Θ that Algorithm 1 can train: the paper's two, and any PyTorch module."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError, ModelError
from supfl_core.learning.inputs import Projection
from supfl_core.learning.pointwise import Transformation, forward, initial_weights, unit_radius
from supfl_core.learning.runtime import as_arrays, as_parameters, as_tensor, device

_UNCHANGED = Projection(np.zeros((), np.float32), np.ones((), np.float32))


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
        return cls(_UNCHANGED, as_arrays(module.state_dict()), normalize, module)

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

"""Where PyTorch computes, and how it is made repeatable."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import torch
from numpy.typing import ArrayLike

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.system.gpu import has_usable_gpu


def device() -> torch.device:
    """The GPU if there is one that works, else the CPU."""
    return torch.device("cuda" if has_usable_gpu() else "cpu")


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed PyTorch's generators inside the block, and give the caller's back after it.

    On a GPU a seed fixes the random draws, but not the order of sums, so results may still differ.
    """
    gpus = range(torch.cuda.device_count() if has_usable_gpu() else 0)
    with torch.random.fork_rng(devices=gpus):
        torch.manual_seed(seed)
        yield


def as_tensor(values: ArrayLike) -> torch.Tensor:
    """A float32 copy on the training device."""
    return torch.tensor(values, dtype=torch.float32, device=device())


def as_parameters(weights: Mapping[str, Floats]) -> dict[str, torch.Tensor]:
    """Trainable copies of `weights` on the training device."""
    return {name: as_tensor(array).requires_grad_() for name, array in weights.items()}


def as_arrays(parameters: Mapping[str, torch.Tensor]) -> dict[str, Floats]:
    """Copies of `parameters` that further training leaves alone."""
    return {name: value.detach().cpu().numpy().copy() for name, value in parameters.items()}


def check_finite(weights: Mapping[str, Floats]) -> None:
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise InputError("Training diverged. Lower the learning rate, λ or the losses' weights.")

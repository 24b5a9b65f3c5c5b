"""Algorithm 1 of the paper, on plain arrays."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import InputError
from supfl_core.learning.losses import Losses, sampled_losses
from supfl_core.learning.maps import BuiltInMap, ModuleMap
from supfl_core.learning.pointwise import Transformation
from supfl_core.learning.runtime import as_arrays, as_tensor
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
    network: bool | torch.nn.Module = False,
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
    if isinstance(network, torch.nn.Module):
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
    names = Losses._fields
    return dict(zip(names, losses, strict=True)), dict(zip(names, shares, strict=True))


def check_finite(weights: Mapping[str, Floats]) -> None:
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise InputError("Training diverged. Lower the learning rate, λ or the losses' weights.")

"""Algorithm 1 of the paper on plain arrays, the maps f_Θ that it trains, and which epoch to keep.

The maps are the paper's two, and any PyTorch module. `SupFL` on arrays and the methods on videos
both train through `learn_map`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.errors import InputError, ModelError
from supfl_core.base.progress import Epoch
from supfl_core.learning.losses import by_condition, sampled_losses
from supfl_core.learning.pointwise import (
    UNCHANGED,
    Projection,
    Transformation,
    forward,
    initial_weights,
    unit_radius,
)
from supfl_core.learning.runtime import (
    as_arrays,
    as_parameters,
    as_tensor,
    check_finite,
    device,
    seeded,
)
from supfl_core.learning.settings import Settings
from supfl_core.learning.validation import Scores
from supfl_core.scores.picks import mean_scores
from supfl_core.selection import assign, distances, select

Example: TypeAlias = tuple[Floats, Ints, Callable[[Floats], Scores]]
"""Points (n, d), the rows of their true representatives, and what scores an embedding of them."""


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
    if isinstance(network, nn.Module):
        f: PaperMap | ModuleMap = ModuleMap(datasets, plan, network)
    else:
        f = PaperMap(datasets, plan, network, rng)
    inputs, transformation = [as_tensor(points) for points in f.inputs], f.frozen()
    rho = as_tensor([plan.rho_medoid, plan.rho_inter, plan.rho_intra])
    optimizer = torch.optim.Adam(
        f.parameters.values(), plan.learning_rate, weight_decay=plan.weight_decay
    )
    n_batches = -(-len(datasets) // plan.batch_videos)
    for number in range(plan.epochs + 1):
        clusters = [
            nearest_clusters(transformation.of_projected(points), np.asarray(picks))
            for points, picks in zip(f.inputs, representatives, strict=True)
        ]
        records = []
        for batch in np.array_split(rng.permutation(len(datasets)), n_batches):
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


def learn_map(
    folds: Sequence[tuple[Sequence[Example], Sequence[Example]]],
    settings: Settings,
    network: bool | nn.Module,
    seed: int,
    merit: Callable[[Scores], float],
    on_epoch: Callable[[Epoch, Transformation], bool | None],
    refit_on: Sequence[Example] = (),
) -> Round:
    """Train the folds in step, and return the round that does best on what they hold out.

    Args:
        folds: Pairs of examples to fit on and to score on. With none to score on, the last epoch
            is kept.
        settings, network, seed: As for `algorithm_one`.
        merit: Gives the one number among an example's scores that the choice goes by.
        on_epoch: Told of each epoch and its map. If it returns True, the best so far is kept.
        refit_on: Examples on which to train afresh, for the number of epochs that was best.
    """
    plan = settings.resolved(1, 1)  # For the settings that no input has a say in.

    def train(examples: Sequence[Example], epochs: int) -> Iterator[Round]:
        datasets, picks, _ = zip(*examples, strict=True)
        own = replace(settings, epochs=epochs)
        for state in algorithm_one(datasets, picks, own, network=network, seed=seed):
            # The identity start may be narrowed by PCA. The candidate is the features in full.
            if state.number == 0 and plan.identity_start and isinstance(network, bool):
                state = replace(state, transformation=Transformation(UNCHANGED, {}, plan.normalize))
            yield state

    stage, runs = ("cross-validation", 2) if refit_on else ("", 1)
    merits: list[list[float]] = []
    with seeded(seed):
        for rounds in zip(*(train(fitted, plan.epochs) for fitted, _ in folds), strict=True):
            scores = [
                score(each.transformation(points))
                for each, (_, held_out) in zip(rounds, folds, strict=True)
                for points, _, score in held_out
            ]
            merits.append([merit(each) for each in scores])
            latest = rounds[-1]
            if not scores or _best_epoch(merits, plan.min_gain) == latest.number:
                kept = latest
            losses = mean_scores(each.losses for each in rounds)
            curves = losses, mean_scores(each.violated for each in rounds), mean_scores(scores)
            epoch = Epoch(latest.number, plan.epochs, *curves, stage, runs=runs)
            if on_epoch(epoch, latest.transformation):
                return kept
            if scores and 0 < plan.patience <= latest.number - np.mean(merits, axis=1).argmax():
                break
        if not (refit_on and kept.number):
            return kept
        for latest in train(refit_on, kept.number):
            epoch = Epoch(latest.number, kept.number, latest.losses, latest.violated, {}, "refit")
            stop = on_epoch(replace(epoch, run=1, runs=runs), latest.transformation)
            if stop and latest.number < kept.number:
                return kept
    return latest


def _best_epoch(merits: Sequence[Sequence[float]], min_gain: float) -> int:
    """The best of those that gain `min_gain` over epoch 0, beyond one standard error, or else 0.

    The best of many epochs on a few examples is mostly the luckiest, so a change must earn more
    than its noise. `merits` has a row for each epoch and a column for each example.
    """
    gains = np.subtract(merits, merits[0])
    errors = gains.std(axis=1, ddof=1) / np.sqrt(len(merits[0])) if len(merits[0]) > 1 else 0.0
    proven = gains.mean(axis=1) - errors > min_gain
    return int(np.where(proven, np.mean(merits, axis=1), -np.inf).argmax())


def nearest_clusters(embedding: Floats, representatives: Ints) -> Ints:
    """Eq. (5): the representative of each point."""
    return assign(distances(embedding[representatives], to=embedding), representatives)


def quick_assignment(embedding: Floats, k: int) -> Ints:
    """(n,) each point's representative among `k`, for validation.

    Local search nearly always finds ADMM's answer, and spares it the proof.
    """
    return select(distances(embedding), k=min(k, len(embedding)), solver="greedy").assignment


class PaperMap:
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
    """A copy of a user's module in training, with the members of `PaperMap`."""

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
        return ModuleTransformation.of(self._module, self._normalize)


@dataclass(frozen=True, eq=False)
class ModuleTransformation(Transformation):
    """A trained `module`, which takes the points as they are. `weights` is its state."""

    module: nn.Module

    @classmethod
    def of(cls, like: nn.Module, normalize: bool, saved: Mapping[str, Floats] = {}) -> Self:
        """A copy of the module `like`, with the `saved` weights in place of its own."""
        module = _copy(like)
        try:
            if saved:
                module.load_state_dict({name: torch.tensor(each) for name, each in saved.items()})
        except RuntimeError as error:
            raise ModelError(f"The saved weights do not fit this network. {error}") from error
        return cls(UNCHANGED, as_arrays(module.state_dict()), normalize, module)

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

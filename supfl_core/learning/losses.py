"""The three losses of eq. (6): one for each condition of Theorem 1."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from supfl_core.base.arrays import Ints
from supfl_core.base.errors import InputError
from supfl_core.selection import assign
from supfl_core.theory.conditions import as_owners, as_representatives


class ConditionLosses(NamedTuple):
    """One scalar for each condition.

    Attributes:
        medoid: By how much other points would represent a cluster more cheaply than its own pick.
        inter: By how much points of other clusters come too close.
        intra: By how much points of one cluster lie too far apart.
    """

    medoid: Tensor
    inter: Tensor
    intra: Tensor


def supfl_losses(
    D: Tensor | ArrayLike,
    representatives: Tensor | ArrayLike,
    lam: float,
    *,
    assignment: ArrayLike | None = None,
) -> ConditionLosses:
    """The three losses of eq. (6), on all points and differentiable in `D`.

    Args:
        D: (n, n) costs, where D[i, j] is that of point i representing point j.
        representatives: (k,) the indices of the true representatives.
        lam: λ, in the unit of `D`. A cluster's margin is λ over its size.
        assignment: (n,) each point's representative. By default the nearest, as in eq. (5).

    Returns:
        The medoid, inter-cluster and intra-cluster loss, each a scalar tensor.

    Raises:
        InputError: If `D` is not square and finite, λ is negative, or an index does not fit.

    Examples:
        Two tight clusters, far apart, meet all three conditions until λ grows too large.

        >>> x = torch.tensor([0.0, 1.0, 2.0, 20.0, 21.0, 22.0])
        >>> D = (x[:, None] - x).abs()
        >>> [float(loss) for loss in supfl_losses(D, [1, 4], lam=6)]
        [0.0, 0.0, 0.0]
        >>> bool(supfl_losses(D, [1, 4], lam=90).inter > 0)
        True
    """
    costs = torch.as_tensor(D)
    if costs.ndim != 2 or costs.shape[0] != costs.shape[1] or not costs.numel():
        raise InputError(f"D must be a square matrix, not of shape {tuple(costs.shape)}.")
    if not costs.is_floating_point():
        costs = costs.double()
    if not bool(costs.isfinite().all()):
        raise InputError("D holds NaN or infinite values.")
    if not 0 <= lam < math.inf:
        raise InputError(f"λ must be finite and not negative, not {lam}.")
    if isinstance(representatives, Tensor):
        representatives = representatives.cpu().numpy()
    picks = as_representatives(representatives, len(costs))
    if assignment is None:
        owners = assign(costs[picks].detach().cpu().double().numpy(), picks)
    else:
        owners = as_owners(assignment, picks, len(costs))
    return _hinges(costs, owners, np.bincount(owners)[owners], lam)[0]


def sampled_losses(
    embedding: Tensor, assignment: Ints, lam: float, samples: int, rng: np.random.Generator
) -> tuple[ConditionLosses, ConditionLosses]:
    """Eq. (6) on each representative and `samples` points of its cluster; 0 takes them all.

    `embedding` is (n, e), and margins keep the clusters' full sizes. Returns the losses, and the
    share of each condition's inequalities that fail.
    """
    chosen = sample_clusters(assignment, samples, rng)
    points = embedding[torch.as_tensor(chosen, device=embedding.device)]
    owners = np.searchsorted(chosen, assignment[chosen])
    sizes = np.bincount(assignment)[assignment[chosen]]
    return _hinges(euclidean(points), owners, sizes, lam)


def sample_clusters(assignment: Ints, samples: int, rng: np.random.Generator) -> Ints:
    """Sorted indices of the representatives and of up to `samples` other points per cluster."""
    everyone = np.arange(len(assignment))
    if not samples:
        return everyone
    luck = np.where(assignment == everyone, -1.0, rng.random(len(assignment)))
    order = np.lexsort((luck, assignment))
    rank = everyone - np.searchsorted(assignment[order], assignment[order])
    return np.sort(order[rank <= samples])


def euclidean(points: Tensor) -> Tensor:
    """Eq. (4) for all pairs. Where duplicates give distance 0, `cdist` takes the gradient as 0."""
    centred = points - points.detach().mean(dim=0)
    off_diagonal = 1 - torch.eye(len(points), dtype=points.dtype, device=points.device)
    return torch.cdist(centred, centred) * off_diagonal


def _hinges(
    D: Tensor, owners: Ints, sizes: Ints, lam: float
) -> tuple[ConditionLosses, ConditionLosses]:
    """The losses and the violated shares, given each point's representative and cluster size."""
    n = len(D)
    owner = torch.as_tensor(owners, dtype=torch.int64, device=D.device)
    margin = lam / torch.as_tensor(sizes, dtype=D.dtype, device=D.device)
    together = (owner[:, None] == owner[None, :]).to(D.dtype)
    # detour[i′, j] = d(i′, j) − d(i, j), where i represents j. All three conditions bound it.
    detour = D - D.gather(0, owner[None, :])
    beyond = detour - margin
    hinges = (
        torch.relu(-(detour * together).sum(dim=1)),
        torch.relu(beyond * (together - 1)),
        torch.relu(beyond * together),
    )
    pairs_inside = int(np.square(np.bincount(owners)).sum())
    counts = n, max(n * n - pairs_inside, 1), pairs_inside
    shares = [
        hinge.detach().sign().sum() / count for hinge, count in zip(hinges, counts, strict=True)
    ]
    return ConditionLosses(*(hinge.sum() for hinge in hinges)), ConditionLosses(*shares)


def by_condition(records: Sequence[Sequence[float]]) -> tuple[dict[str, float], dict[str, float]]:
    """Average rows of three losses and three violated shares, and name them."""
    losses, shares = np.mean(records, axis=0).reshape(2, 3).tolist()
    names = ConditionLosses._fields
    return dict(zip(names, losses, strict=True)), dict(zip(names, shares, strict=True))

"""The large-margin loss in PyTorch, for kernels that come out of a network."""

from typing import Any

import torch

from supfl_core.base.errors import InputError
from supfl_core.dpp.inference import NOT_SEMIDEFINITE, as_kernel, as_mask
from supfl_core.dpp.kernel import check_margin


def dpp_margin_loss(
    L: torch.Tensor, subset: Any, omega: float = 1.0, tradeoff: float = 1.0
) -> torch.Tensor:
    """The large-margin loss [−log P(y) + tradeoff·A]₊, with P from eq. (25) and A from eq. (26).

    Args:
        L: (n, n) a positive semidefinite kernel, as a floating-point tensor.
        subset: The items of the true subset y, or n booleans.
        omega: The cost of a missed item, where a wrong one costs 1. Above 1 it favours recall.
        tradeoff: The weight of the margin term. 0 gives the negative log-likelihood.

    Returns:
        A scalar tensor of the type of `L`, with its gradient. The work is done in float64.

    Raises:
        InputError: L is no such kernel, the subset does not fit it or has probability 0, `omega` is
            not positive, or `tradeoff` is negative.

    Examples:
        Under the identity, each of the four subsets of two items is as likely.

        >>> round(dpp_margin_loss(torch.eye(2), [0], tradeoff=0).exp().item(), 3)
        4.0
    """
    if not isinstance(L, torch.Tensor) or not L.is_floating_point():
        raise InputError("The kernel L must be a floating-point torch.Tensor of shape (n, n).")
    check_margin(omega, tradeoff)
    n = len(as_kernel(L.detach().cpu().double().numpy()))
    inside = torch.from_numpy(as_mask(subset, n)).to(L.device)
    kernel = (L.double() + L.double().T) / 2
    whole = _factor(kernel + torch.eye(n, device=L.device), NOT_SEMIDEFINITE)
    part = _factor(
        kernel[inside][:, inside],
        "The subset has probability 0, because its rows of the kernel L are dependent. "
        "Add a small multiple of the identity to L, such as 1e-3·I.",
    )
    loss = 2 * (whole.diagonal().log().sum() - part.diagonal().log().sum())
    if tradeoff:
        inverse = torch.cholesky_inverse(whole)
        expected = torch.where(inside, omega * inverse.diagonal(), (kernel * inverse).sum(dim=1))
        loss = loss + tradeoff * expected.sum().clamp_min(torch.finfo(torch.float64).tiny).log()
    return torch.relu(loss).to(L.dtype)


def _factor(matrix: torch.Tensor, complaint: str) -> torch.Tensor:
    factor: torch.Tensor
    factor, failed = torch.linalg.cholesky_ex(matrix)
    if failed:
        raise InputError(complaint)
    return factor

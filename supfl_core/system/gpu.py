"""Whether PyTorch can compute on this computer's CUDA GPU."""

from functools import cache


@cache
def has_usable_gpu() -> bool:
    """Try a small product there. PyTorch also lists a GPU for which its build has no kernels."""
    import torch

    if not torch.cuda.is_available():
        return False
    try:
        ones = torch.ones(2, 2, device="cuda")
        return bool((ones @ ones).sum().item())
    except RuntimeError:
        return False

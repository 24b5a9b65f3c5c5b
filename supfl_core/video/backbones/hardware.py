"""Where, and in which precision, a pretrained network runs fastest."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch


def usable_cores() -> int:
    """Those of this process, or as many as OMP_NUM_THREADS says, which is 1 in a worker."""
    from joblib import cpu_count

    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(int(asked), 1) if asked.isdigit() else int(cpu_count())


def fastest_setting() -> tuple["torch.device", "torch.dtype"]:
    """A GPU when there is one, and bfloat16 only on a processor with AMX.

    Other processors emulate bfloat16, many times slower. On a GPU the network outruns decoding
    already, so nothing would be gained for the precision lost.
    """
    import torch

    if torch.cuda.is_available():
        return torch.device("cuda"), torch.float32
    if torch.backends.mps.is_available():
        return torch.device("mps"), torch.float32
    # `_init_amx` also asks the operating system, which may withhold what the processor has.
    has_amx = getattr(torch.cpu, "_is_amx_tile_supported", bool)() and torch.cpu._init_amx()
    return torch.device("cpu"), torch.bfloat16 if has_amx else torch.float32

"""An axis in seconds that reads as a clock."""

from typing import Any

import numpy as np

from supfl_core.base.text import timestamp

_SPACINGS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)


def time_axis(duration: float) -> dict[str, Any]:
    spacing = next((s for s in _SPACINGS if duration / s <= 14), 3600 * (duration // 36000 + 1))
    ticks = np.arange(0, duration, spacing).tolist()
    return {
        "range": [0, duration],
        "minallowed": 0,
        "maxallowed": duration,
        "tickvals": ticks,
        "ticktext": [timestamp(tick, 0) for tick in ticks],
        "ticks": "outside",
        "showgrid": False,
    }

"""Bringing the model files of earlier releases to the latest format. No method knows an older one.

Version 2 added familiarity, and to `supfl-time` its scaling, its steps' lengths and its validation.
Version 3 knows training videos by their content, and has one form for what the decoder needs. Its
familiarity keeps how the channels change together.
"""

import re
from typing import Any

import numpy as np

VERSION = 3
_FAMILIAR = "supfl.familiarity."


def migrate(document: dict[str, Any], arrays: dict[str, Any]) -> None:
    """Change a model file's metadata and arrays, in place, to what the latest version has."""
    method = document.get("method")
    if document["version"] < 2 and method == "supfl-time":
        _time_to_2(document, arrays)
    if document["version"] < 3 and method:
        document["recordings"] = [{}] * len(document["trained_on"])
        if method == "supfl-time":
            _time_to_3(document, arrays)
        if method == "discovered":
            _discovered_to_3(document, arrays)
    if f"{_FAMILIAR}whitening" in arrays:
        _familiarity_to_3(arrays)


def _familiarity_to_3(arrays: dict[str, Any]) -> None:
    """It was a Gaussian with a limit on the distance, which took a new scene for another task."""
    from supfl_core.learning.familiarity import ANY_SCENE, ONE_SCENE, STILLER

    whitening = arrays.pop(f"{_FAMILIAR}whitening")
    arrays[f"{_FAMILIAR}pattern"] = np.linalg.inv(whitening @ whitening.T)
    farthest, stillest = arrays[f"{_FAMILIAR}limits"]
    # Several videos share a scene if three quarters of their variance lies within each.
    within = (stillest / STILLER) ** 2 >= 0.75 * np.count_nonzero(arrays[f"{_FAMILIAR}scale"])
    reach = ONE_SCENE if within and np.isfinite(farthest) else ANY_SCENE
    arrays[f"{_FAMILIAR}limits"] = np.array([reach, stillest])


def _time_to_2(document: dict[str, Any], arrays: dict[str, Any]) -> None:
    """Channels stay as they are, and every step may be of any length near the typical one."""
    values, size, steps = document["values"], document["n_features"], len(arrays["returns"])
    neutral = {"low": -np.inf, "high": np.inf, "mean": 0.0, "scale": 1.0}
    arrays |= {f"scaling.{name}": np.full(size, value) for name, value in neutral.items()}
    arrays["durations.log_lengths"] = np.zeros(steps)
    arrays["durations.log_spreads"] = np.full(steps, 0.7)
    # These networks always saw a segment's place, as if every video were one run.
    values |= {"usual_size": 1e9, "signals": None, "moving": [], "validation": {}}


def _time_to_3(document: dict[str, Any], arrays: dict[str, Any]) -> None:
    from supfl_core.methods.decoding import LAM, Habits

    old = ("follows", "returns", "durations.log_lengths", "durations.log_spreads")
    values = document["values"]
    follows, returns, means, spreads = map(arrays.pop, old)
    habits = Habits(follows, returns, means, spreads, pauses=np.zeros(len(means)))
    arrays |= {f"habits.{name}": np.array(array) for name, array in vars(habits).items()}
    places = np.argsort(habits.usual_order())
    values["labels"] = [
        {"name": name or f"Step {place + 1}", "naming": "named" if name else "numbered"}
        for name, place in zip(values.pop("step_names"), places, strict=True)
    ]
    values |= {"unrest": [], "views": [{}], "own_looks": 0}
    # Its confidence had two signs. Its folds shared the marks, and so give no verdict.
    checked = values["validation"]
    calibration = checked.get("calibration") and [*checked["calibration"], 0, 0]
    values["validation"] = {"calibration": calibration, "signals": checked.get("signals", {})}
    if document["settings"].get("loss_weight") is None:
        document["settings"]["loss_weight"] = checked.get("loss_weight")
    if document["settings"]["intervals"]:
        document["lam"] = LAM  # It was a price in the embedding, which the decoder never read.


def _discovered_to_3(document: dict[str, Any], arrays: dict[str, Any]) -> None:
    """It had a decoder of its own. These habits and looks state the same costs in today's."""
    from supfl_core.methods.decoding import BOUNDARIES, LAM, ORDER, REBATE

    (means, spreads), values = arrays.pop("_steps.lengths"), document["values"]
    length, free = np.exp(means + spreads**2 / 2).mean(), np.zeros(len(means))
    costs = -1.2 * np.log(arrays.pop("_steps.follows"))
    # Neither a step nor a boundary had a price, and the procedure never started again.
    boundary = np.clip(1 / length, 0.01, 0.9)
    follows = costs[:, :-1] - LAM + REBATE + BOUNDARIES * (np.log(boundary / (1 - boundary)) + 1.5)
    follows[-1] += np.ptp(follows)
    habits = {"follows": -follows / ORDER, "ends": costs[:-1, -1], "returns": free, "pauses": free}
    habits |= {"log_lengths": means - np.log(length), "log_spreads": spreads}
    # Only a step's look had a least chance, and the decoder's blocks were those of the looks.
    looks = {"length": length, "least_look": 0.02, "least_chance": 1e-6, "finest": length + 1e-6}
    looks |= {name: arrays.pop(f"_steps.{name}") for name in ("weights", "places")}
    for prefix, part in ("habits", habits), ("_looks", looks):
        arrays |= {f"{prefix}.{name}": np.array(array) for name, array in part.items()}
    document["lam"] = LAM

    def label(name: str) -> dict[str, Any]:
        """A dropped step had no name, and one that nobody had named looked like "Step 3"."""
        given = name not in values["proposed"] and not re.fullmatch(r"Step \d+", name)
        return {"name": name, "naming": "named" if given else "numbered", "dropped": not name}

    values["labels"] = [label(name) for name in values.pop("names")]

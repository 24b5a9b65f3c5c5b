"""The model file: safetensors for the arrays, JSON metadata for the rest, and no pickle.

Files of earlier releases are brought to the latest format as they are read, so no method reads an
older one. Only version 1 of `supfl-time` keeps a way of its own: see `decoding.named_chapters`.

Version 2 added familiarity, and to `supfl-time` its scaling, its steps' lengths and its validation.
Version 3 knows training videos by their content, and has one form for what the decoder needs. Its
familiarity keeps how the channels change together.
"""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from supfl_core.base.content import fingerprint
from supfl_core.base.errors import FormatError, ModelError
from supfl_core.base.progress import Epoch
from supfl_core.base.segments import FeatureSpec
from supfl_core.methods.decoding import LAM, ORDER, REBATE, Habits, cut_costs
from supfl_core.methods.provenance import ANY_SCENE, ONE_SCENE, STILLER, Familiarity, Provenance
from supfl_core.methods.reference import NormalRun
from supfl_core.system.outputs import check_outputs, record_output
from supfl_core.system.storage import dump_document, parse_document, write_atomically

VERSION = 3
_FAMILIAR = "supfl.familiarity"


@dataclass(frozen=True)
class State:
    """What a method learned: arrays, and small values that JSON can hold.

    Attributes:
        arrays: Numeric NumPy arrays of any shape, by name.
        values: Numbers, text, lists and dicts, by name. A tuple comes back as a list.
    """

    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    values: Mapping[str, Any] = field(default_factory=dict)


def prefixed(prefix: str, arrays: Mapping[str, Any]) -> dict[str, Any]:
    """The arrays of one part of a model, such as a dataclass's `vars`, named as "prefix.name"."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Mapping[str, Any]) -> dict[str, Any]:
    """The reverse of `prefixed`. The prefix "" gives the arrays that have none."""
    names = {name.rpartition("."): array for name, array in arrays.items()}
    return {name: np.asarray(x)[()] for (start, _, name), x in names.items() if start == prefix}


def save_method(method: Any, path: Path, force: bool) -> Path:
    """Write what every `Method` has, and this one's `state`."""
    known, state = method.provenance, method.state()
    check_outputs([path], force=force, read_from=filter(None, [known.file]))
    content = {
        "method": method.name,
        "seed": method.seed,
        "settings": asdict(method.settings),
        "spec": known.spec and asdict(known.spec),
        "n_features": known.n_features,
        "k": method.k,
        "lam": method.lam,
        "trained_on": known.names,
        "recordings": known.contents,
        "reference": [asdict(run) for run in method.reference],
        "history": [asdict(epoch) for epoch in method.history],
        "values": dict(state.values),
    }
    arrays = prefixed(_FAMILIAR, vars(known.familiarity)) if known.familiarity else {}
    return write_model(path, content, arrays | dict(state.arrays))


def restored_method(cls: Any, path: Path, document: dict[str, Any], arrays: dict[str, Any]) -> Any:
    """The reverse of `save_method`, from the method's class and what `read_model` gave."""
    settings = {key: _tupled(value) for key, value in document["settings"].items()}
    method, looks = cls(document["seed"], **settings), under(_FAMILIAR, arrays)
    method.provenance = Provenance(
        document["spec"] and FeatureSpec(**document["spec"]),
        document["n_features"],
        tuple(document["trained_on"]),
        tuple(document["recordings"]),
        Familiarity(**looks) if looks else None,
        path.absolute(),
    )
    method.k, method.lam = document["k"], document["lam"]
    method.reference = tuple(map(NormalRun.restored, document.get("reference", ())))
    method.history = [Epoch(**epoch) for epoch in document["history"]]
    own = {name: array for name, array in arrays.items() if not name.startswith(_FAMILIAR)}
    method.restore(State(own, document["values"]))
    return method


def _tupled(value: Any) -> Any:
    return tuple(_tupled(item) for item in value) if isinstance(value, list) else value


def write_model(path: Path, content: dict[str, Any], learned: Mapping[str, ArrayLike]) -> Path:
    """Write any model's metadata and arrays, with a checksum."""
    arrays = {name: np.array(array, order="C") for name, array in learned.items()}
    document = dump_document("model", VERSION, content)
    metadata = {"supfl": document, "checksum": _checksum(document, arrays)}
    return record_output(write_atomically(path, save(arrays, metadata)))


def read_model(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The checked metadata and arrays of a model file, in the latest version of the format."""
    if not path.is_file():
        raise ModelError(f"There is no model file at {path}.")
    try:
        with safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
            if "supfl" not in metadata:
                raise ModelError(f"{path} holds arrays, but is not a SupFL model.")
            document = parse_document(metadata["supfl"], "model", VERSION, path)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except FormatError as error:
        raise ModelError(str(error)) from error
    except (SafetensorError, OSError, TypeError) as error:
        raise ModelError(f"{path} is damaged or is not a SupFL model ({error}).") from error
    if metadata.get("checksum") != _checksum(metadata["supfl"], arrays):
        raise ModelError(f"{path} is damaged: its content does not match its checksum.")
    try:
        _migrate(document, arrays)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise ModelError(f"{path} holds no usable model: it lacks {error}.") from error
    return document, arrays


def _checksum(document: str, arrays: dict[str, Any]) -> str:
    named = [part for name in sorted(arrays) for part in (name.encode(), arrays[name])]
    return fingerprint(document.encode(), *named)


def _migrate(document: dict[str, Any], arrays: dict[str, Any]) -> None:
    """Change a model file's metadata and arrays, in place, to what the latest version has."""
    method = document.get("method")
    # Version 2 saved a model of version 1 again as it was.
    if document["version"] < 3 and method == "supfl-time" and "durations.log_lengths" not in arrays:
        _time_to_2(document, arrays)
    if document["version"] < 3 and method:
        document["recordings"] = [{}] * len(document["trained_on"])
        if method == "supfl-time":
            _time_to_3(document, arrays)
        if method == "discovered":
            _discovered_to_3(document, arrays)
    if f"{_FAMILIAR}.whitening" in arrays:
        _familiarity_to_3(arrays)


def _familiarity_to_3(arrays: dict[str, Any]) -> None:
    """It was a Gaussian with a limit on the distance, which took a new scene for another task."""
    whitening = arrays.pop(f"{_FAMILIAR}.whitening")
    arrays[f"{_FAMILIAR}.pattern"] = np.linalg.inv(whitening @ whitening.T)
    farthest, stillest = arrays[f"{_FAMILIAR}.limits"]
    # Several videos share a scene if three quarters of their variance lies within each.
    within = (stillest / STILLER) ** 2 >= 0.75 * np.count_nonzero(arrays[f"{_FAMILIAR}.scale"])
    reach = ONE_SCENE if within and np.isfinite(farthest) else ANY_SCENE
    arrays[f"{_FAMILIAR}.limits"] = np.array([reach, stillest])


def _time_to_2(document: dict[str, Any], arrays: dict[str, Any]) -> None:
    """Channels stay as they are, and every step may be of any length."""
    values, size, steps = document["values"], document["n_features"], len(arrays["returns"])
    neutral = {"low": -np.inf, "high": np.inf, "mean": 0.0, "scale": 1.0}
    arrays |= {f"scaling.{name}": np.full(size, value) for name, value in neutral.items()}
    arrays["durations.log_lengths"] = np.zeros(steps)
    arrays["durations.log_spreads"] = np.full(steps, 99.0)
    # These networks always saw a segment's place, as if every video were one run.
    values |= {"usual_size": 1e9, "signals": None, "moving": [], "validation": {}}
    values["chapter_price"] = document["lam"] if document["settings"]["intervals"] else None


def _time_to_3(document: dict[str, Any], arrays: dict[str, Any]) -> None:
    old = ("follows", "returns", "durations.log_lengths", "durations.log_spreads")
    values = document["values"]
    follows, returns, means, spreads = map(arrays.pop, old)
    habits = Habits(follows, returns, means, spreads, pauses=np.zeros(len(means)))
    arrays |= prefixed("habits", vars(habits))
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
    (means, spreads), values = arrays.pop("_steps.lengths"), document["values"]
    length, free = np.exp(means + spreads**2 / 2).mean(), np.zeros(len(means))
    costs = -1.2 * np.log(arrays.pop("_steps.follows"))
    # Neither a step nor a boundary had a price, and the procedure never started again.
    follows = costs[:, :-1] - LAM + REBATE - cut_costs(1 / length)
    follows[-1] += np.ptp(follows)
    habits = {"follows": -follows / ORDER, "ends": costs[:-1, -1], "returns": free, "pauses": free}
    habits |= {"log_lengths": means - np.log(length), "log_spreads": spreads}
    # Only a step's look had a least chance, and the decoder's blocks were those of the looks.
    looks = {"length": length, "least_look": 0.02, "least_chance": 1e-6, "finest": length + 1e-6}
    looks |= {name: arrays.pop(f"_steps.{name}") for name in ("weights", "places")}
    arrays |= prefixed("habits", habits) | prefixed("_looks", looks)
    document["lam"] = LAM

    def label(name: str) -> dict[str, Any]:
        """A dropped step had no name, and one that nobody had named looked like "Step 3"."""
        given = name not in values["proposed"] and not re.fullmatch(r"Step \d+", name)
        return {"name": name, "naming": "named" if given else "numbered", "dropped": not name}

    values["labels"] = [label(name) for name in values.pop("names")]

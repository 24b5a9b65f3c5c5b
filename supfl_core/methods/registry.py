"""The methods by name. A method's module is imported when it is first asked for."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from supfl_core.base.errors import InputError
from supfl_core.methods.protocol import Method


@dataclass(frozen=True)
class Entry:
    module: str
    cls: str
    learns: bool
    about: str


METHODS = {
    "uniform": Entry("baselines.untrained", "Uniform", False, "Segments drawn at random"),
    "even": Entry("baselines.untrained", "Even", False, "Evenly spaced segments"),
    "ufl": Entry("baselines.untrained", "Ufl", False, "Facility location on raw features"),
    "chapters": Entry(
        "baselines.untrained", "Chapters", False, "The best cut in time, on raw features"
    ),
    "supfl-linear": Entry("supfl", "SupflLinear", True, "The paper's SupFL(L): a linear map"),
    "supfl-net": Entry("supfl", "SupflNet", True, "The paper's SupFL(N): a two-layer network"),
    "supfl-time": Entry(
        "supfl_time.method", "SupflTime", True, "Time-aware SupFL, which gives chapters"
    ),
    "submodmix": Entry(
        "baselines.submodmix", "SubmodMix", True, "A learned mixture of submodular terms"
    ),
    "dpplstm": Entry("baselines.dpplstm", "DppLstm", True, "A bidirectional LSTM with a DPP"),
    "fcsn": Entry("baselines.fcsn", "Fcsn", True, "A convolutional classifier of segments"),
    "dpp-mle": Entry("baselines.dpp", "DppMle", True, "A DPP fitted by likelihood"),
    "dpp-lme": Entry("baselines.dpp", "DppLme", True, "A DPP fitted with a large margin"),
}
DEFAULT_METHOD = "supfl-time"


def method_class(name: str) -> type[Method[Any]]:
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Choose from {', '.join(METHODS)}.")
    entry = METHODS[name]
    cls: type[Method[Any]] = getattr(import_module(f"supfl_core.methods.{entry.module}"), entry.cls)
    return cls


def make_method(name: str, seed: int = 0, **settings: Any) -> Method[Any]:
    """Make an untrained method. Keywords change its settings."""
    return method_class(name)(seed, **settings)

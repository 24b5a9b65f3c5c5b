"""The methods by name: making, registering and loading them.

A method's module is imported when it is first asked for, since some need PyTorch.
"""

import inspect
from dataclasses import dataclass, is_dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

from supfl_core.base.errors import InputError, ModelError, SupFLError
from supfl_core.methods.discovery.method import DiscoveredSteps
from supfl_core.methods.embeddings import Embeddings
from supfl_core.methods.model_file import read_model, restored_method
from supfl_core.methods.protocol import Method

MethodClass = TypeVar("MethodClass", bound=type[Method[Any]])


@dataclass(frozen=True)
class Entry:
    """A method in `METHODS`.

    Attributes:
        module: Where its class is defined: for SupFL's own, within `supfl_core.methods`.
        cls: The name of its class.
        learns: Whether it must be fitted.
        about: What it is, in a line.
        registered: The class itself, if it came from `register_method`.
        learns_from: "marks" if it reads only where the marks are, or the middles of true steps.
            "steps" if it may also read names, starts and ends. "labels" if it needs true steps.
    """

    module: str
    cls: str
    learns: bool
    about: str
    registered: type[Method[Any]] | None = None
    learns_from: Literal["marks", "steps", "labels"] = "marks"


METHODS = {
    "uniform": Entry("baselines.untrained", "Uniform", False, "Segments drawn at random"),
    "even": Entry("baselines.untrained", "Even", False, "Evenly spaced segments"),
    "double-greedy": Entry(
        "baselines.untrained", "DoubleGreedy", False, "Facility location by the paper's heuristic"
    ),
    "ufl": Entry("baselines.untrained", "Ufl", False, "Facility location on raw features"),
    "chapters": Entry(
        "baselines.untrained", "Chapters", False, "The best cut in time, on raw features"
    ),
    "supfl-linear": Entry("supfl", "SupflLinear", True, "The paper's SupFL(L): a linear map"),
    "supfl-net": Entry("supfl", "SupflNet", True, "The paper's SupFL(N): a two-layer network"),
    "supfl-time": Entry(
        "supfl_time.method",
        "SupflTime",
        True,
        "Time-aware SupFL, which names steps",
        learns_from="steps",
    ),
    "submodmix": Entry(
        "baselines.submodmix", "SubmodMix", True, "A learned mixture of submodular terms"
    ),
    "dpplstm": Entry("baselines.networks", "DppLstm", True, "A bidirectional LSTM with a DPP"),
    "fcsn": Entry("baselines.networks", "Fcsn", True, "A convolutional classifier of segments"),
    "dpp-mle": Entry("baselines.dpp", "DppMle", True, "A DPP fitted by likelihood"),
    "dpp-lme": Entry("baselines.dpp", "DppLme", True, "A DPP fitted with a large margin"),
    "lda": Entry(
        "baselines.lda", "Lda", True, "A linear map, from every frame's label", learns_from="labels"
    ),
    "ms-tcn": Entry(
        "baselines.mstcn", "MsTcn", True, "MS-TCN++, from every frame's label", learns_from="labels"
    ),
}
DEFAULT_METHOD = "supfl-time"
# These can be saved and loaded, but come from functions of their own and not from `make_method`.
_MADE_OTHERWISE: dict[str, type[Method[Any]]] = {
    Embeddings.name: Embeddings,
    DiscoveredSteps.name: DiscoveredSteps,
}


def method_class(name: str) -> type[Method[Any]]:
    """The class of the method that has this name."""
    if name not in METHODS:
        raise InputError(
            f"There is no method {name!r}. Choose from {', '.join(METHODS)}, "
            "or add your own with register_method."
        )
    entry = METHODS[name]
    return entry.registered or getattr(import_module(f"{__package__}.{entry.module}"), entry.cls)


def register_method(method: MethodClass) -> MethodClass:
    """Make your own method known to `make_method`, `load_method` and `Experiment`.

    It works as a decorator, and in scripts and notebooks. It lasts as long as the process: a model
    file holds a method's name and never its code, so register again before loading one. A second
    class with the same name replaces the first. Experiments send the class to their workers, and
    compute its results anew once its code has changed.

    Args:
        method: A subclass of `Method`, with a `name` of its own. See `Method` for how to write one.

    Returns:
        The class, unchanged.

    Raises:
        InputError: If it is no complete subclass of `Method`, or has a built-in method's name.

    Examples:
        >>> import supfl_core as sf
        >>> @sf.register_method
        ... class First(sf.Method):
        ...     name = "first"
        ...
        ...     def _summarize(self, video, k, lam):
        ...         return self.summary_of(video, range(k or 1))
        >>> sf.load_method(sf.make_method("first").save("first.supfl"))
        <Method first>
        >>> del sf.METHODS["first"]
    """
    if not (isinstance(method, type) and issubclass(method, Method)):
        raise InputError(f"register_method takes a subclass of Method itself, not {method!r}.")
    name = getattr(method, "name", None)
    if not isinstance(name, str) or not name:
        raise InputError(f'{method.__name__} needs a class attribute such as name = "my-method".')
    if name in _MADE_OTHERWISE or (name in METHODS and not METHODS[name].registered):
        raise InputError(
            f"{name!r} is one of SupFL's methods. Give {method.__name__} its own name."
        )
    if inspect.isabstract(method):
        raise InputError(
            f"{method.__name__} must implement {', '.join(method.__abstractmethods__)}."
        )
    if not is_dataclass(method.settings_type):
        raise InputError(f"The settings_type of {method.__name__} must be a dataclass.")
    about = (method.__doc__ or method.__name__).strip().partition("\n")[0].rstrip(".")
    place = method.__module__, method.__qualname__
    METHODS[name] = Entry(*place, method.learns, about, method, learns_from="steps")
    return method


def make_method(name: str, seed: int = 0, **settings: Any) -> Method[Any]:
    """Make an untrained method by its name.

    These need no training, and have no settings:

    - `uniform`: Segments drawn at random.
    - `even`: Evenly spaced segments.
    - `double-greedy`: Facility location on raw features, by the heuristic that the paper cites.
    - `ufl`: Facility location on raw features.
    - `chapters`: The best cut in time, on raw features.

    These learn from marks. `help(method.settings)` explains each setting.

    - `supfl-time`: Time-aware SupFL, which names steps. Start with this one. Settings:
      time_clusters, context, opening, intervals, use_names, refit, epochs, learning_rate,
      rho_medoid, rho_inter, rho_intra, loss_weight.
    - `supfl-linear`, `supfl-net`: The paper's SupFL(L), a linear map, and SupFL(N), a two-layer
      network. Settings: preset, epochs, lam, rho_medoid, rho_inter, rho_intra, learning_rate,
      weight_decay, batch_videos, samples, width, hidden, identity_start, normalize, patience,
      min_gain.
    - `submodmix`: A learned mixture of submodular terms. Settings: epochs, patience, inputs,
      learning_rate, weight_decay, ridge, segments.
    - `dpplstm`: A bidirectional LSTM with a DPP. Settings: epochs, patience, inputs, width,
      learning_rate, weight_decay, noise, near, importance_epochs, rank.
    - `fcsn`: A convolutional classifier of segments. Settings: epochs, patience, inputs, width,
      learning_rate, weight_decay, noise, near, depth, spacing.
    - `dpp-mle`: A DPP fitted by likelihood. Settings: epochs, patience, inputs, weight_decay,
      segments.
    - `dpp-lme`: A DPP fitted with a large margin. Settings: epochs, patience, inputs,
      weight_decay, segments, tradeoff, omega.

    These learn from every frame's label, and so need true steps:

    - `lda`: Facility location on linear discriminants, to see what a linear map can give.
    - `ms-tcn`: MS-TCN++, a temporal convolutional network. Settings: epochs, learning_rate,
      smoothing, refit.

    Args:
        name: One of the names above, or that of a class given to `register_method`.
        seed: Decides all that is random in the method. From 0 up.
        **settings: Changes from the method's defaults.

    Returns:
        The method. One that learns needs `fit` before `summarize`.

    Raises:
        InputError: If the name or a setting is unknown, or a value is out of range.

    Examples:
        >>> make_method("supfl-time", epochs=8).settings.epochs
        8
    """
    return method_class(name)(seed, **settings)


def load_method(path: str | Path) -> Method[Any]:
    """Read a model file that `Method.save` wrote.

    The file holds arrays and JSON. Nothing in it is run, and it cannot name a module to import. A
    model that the app saved for a task has the names that the task's steps have now.

    Args:
        path: The model file.

    Returns:
        The method, ready to summarize.

    Raises:
        ModelError: If the file is missing, damaged or from a newer SupFL, or if its method is
            someone's own and has not been given to `register_method`.

    Examples:
        >>> load_method(make_method("even").save("even.supfl"))
        <Method even>
    """
    method = read_method(path := Path(path).expanduser())
    if not (path := path.resolve()).match("tasks/*/models/*"):
        return method
    from supfl_core.marking.overlay import as_named_in_its_work

    return as_named_in_its_work(method, path)


def read_method(path: Path) -> Method[Any]:
    """The method just as its file has it."""
    document, arrays = read_model(path)
    if "estimator" in document:
        raise ModelError(f"{path} is a model for plain arrays. Read it with SupFL.load.")
    name = document.get("method")
    if isinstance(name, str) and name not in (*METHODS, *_MADE_OTHERWISE):
        raise ModelError(
            f"{path} holds a model of the method {name!r}, which is not registered. Define or "
            "import its class, call supfl_core.register_method on it, and load the model again."
        )
    try:
        name = document["method"]
        cls = _MADE_OTHERWISE.get(name) or method_class(name)
        return cast(Method[Any], restored_method(cls, path, document, arrays))
    except (SupFLError, LookupError, TypeError, ValueError, AttributeError, RuntimeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ModelError(f"{path} holds no usable model: {cause}. Train it again.") from error

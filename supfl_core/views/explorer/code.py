"""The view on screen as a Python program, for "Copy as Python"."""

from collections.abc import Iterator, Mapping
from typing import Any

from supfl_core.base.video import Video
from supfl_core.project.models import ModelEntry
from supfl_core.task import Task

Origin = tuple[list[str], dict[str, str]]
"""How a program comes by what is explored: its first lines, and expressions for `sf.explore`."""


def as_python(origin: Origin, **values: object) -> str:
    """A program that calls `sf.explore`. Of the further arguments, it leaves out those of None."""
    setup, expressions = origin
    named = {name: repr(value) for name, value in values.items() if value is not None} | expressions
    arguments = [named.pop(name) for name in ("video", "method") if name in named]
    arguments += [f"{name}={text}" for name, text in named.items()]
    call = f"view = sf.explore({', '.join(arguments)})"
    return "\n".join(["import supfl_core as sf", "", *setup, call, "view"])


def from_files(source: Mapping[str, Any], video: str, model: ModelEntry) -> Origin:
    """Load what the app has open. `source` has the keywords of `load_task`, `spec` as a dict."""
    options = [repr(str(source["path"]))] + [
        f"spec=sf.FeatureSpec(**{value!r})" if name == "spec" else f"{name}={value!r}"
        for name, value in source.items()
        if name not in ("path", "within")
    ]
    load, name = ("load_method", str(model.path)) if model.path else ("make_method", model.id)
    setup = [
        f"task = sf.with_marks(sf.load_task({', '.join(options)}))",
        f"method = sf.{load}({name!r})",
    ]
    return setup, {"video": f"task.video({video!r})", "method": "method", "steps": "task.steps"}


def from_variables(given: Mapping[str, object], variables: Mapping[str, object]) -> Origin:
    """Find the arguments that were `given` to `sf.explore` among a notebook's `variables`."""
    public = {name: own for name, own in dict(variables).items() if name[:1] != "_"}
    found = {name: next(_ways(x, public), None) for name, x in given.items() if x is not None}
    setup = [f"{name} = ...  # As you gave it to sf.explore." for name in found if not found[name]]
    return setup, {name: found[name] or name for name in found}


def _ways(value: object, variables: Mapping[str, Any]) -> Iterator[str]:
    """The expressions that lead to `value`, the plainest first."""
    yield from (name for name, own in variables.items() if own is value)
    for name, own in variables.items():
        if isinstance(own, Task) and isinstance(value, Video) and value in own.videos:
            yield f"{name}.video({value.name!r})"
        elif isinstance(own, dict):
            yield from (f"{name}[{x!r}]" for x in own if isinstance(x, str) and own[x] is value)
        elif isinstance(own, list | tuple):
            yield from (f"{name}[{i}]" for i, item in enumerate(own) if item is value)
    for name, own in variables.items():
        if type(own).__module__.startswith("supfl_core.views"):  # Such as an explorer's `.video`.
            yield from (f"{name}.{x}" for x in ("video", "method") if vars(own).get(x) is value)

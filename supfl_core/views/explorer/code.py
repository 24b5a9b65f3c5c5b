"""The view on screen as Python."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from supfl_core.base.colours import step_names
from supfl_core.project.explore import Exploration
from supfl_core.project.models import ModelEntry
from supfl_core.views.explorer.choices import Choices


@dataclass(frozen=True)
class Origin:
    """How a program comes by what is being explored.

    Attributes:
        setup: The lines that come first.
        arguments: An expression for each of these arguments of `sf.explore`, by its name.
    """

    setup: Sequence[str] = ()
    arguments: Mapping[str, str] = field(
        default_factory=lambda: {"video": "video", "method": "method"}
    )

    @classmethod
    def from_files(cls, source: Mapping[str, Any], video: str, model: ModelEntry) -> "Origin":
        """`source` holds the keywords of `load_task`, with any `spec` as a dict."""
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
        arguments = {"video": f"task.video({video!r})", "method": "method", "steps": "task.steps"}
        return cls(setup, arguments)


def as_python(
    origin: Origin,
    exploration: Exploration,
    choices: Choices,
    segment: int | None,
    steps: Sequence[str],
) -> str:
    """A program that shows this view in a notebook."""
    link = choices.as_link(exploration)
    values = {name: link[name] for name in ("k", "lam", "min_length", "lead")}
    lists = {name: list(each) or None for name, each in vars(choices.constraints).items()}
    if list(steps) != list(step_names(exploration.video, None)):
        lists["steps"] = list(steps)
    chosen = {**values, "segment": segment, **lists}
    named = {name: repr(value) for name, value in chosen.items() if value is not None}
    named |= origin.arguments
    arguments = [named.pop(name) for name in ("video", "method") if name in named]
    arguments += [f"{name}={text}" for name, text in named.items()]
    call = f"view = sf.explore({', '.join(arguments)})"
    return "\n".join(["import supfl_core as sf", "", *origin.setup, call, "view"])

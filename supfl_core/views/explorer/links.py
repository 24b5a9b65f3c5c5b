"""The view on screen as the parameters of a link, and as Python."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from supfl_core.base.errors import InputError
from supfl_core.project.explore import Choices
from supfl_core.project.models import ModelEntry
from supfl_core.selection.checks import as_number


def as_link(choices: Choices) -> dict[str, str | None]:
    """Every parameter, with None for one that a link leaves out."""
    texts = {
        name: "-".join(map(str, value)) if isinstance(value, tuple) else str(value)
        for name, value in _changed(choices).items()
    }
    return dict.fromkeys(vars(choices)) | texts


def from_link(link: Mapping[str, str]) -> Choices:
    """Undo `as_link`."""

    def segments(name: str) -> tuple[int, ...]:
        return tuple(sorted({int(each) for each in link.get(name, "").split("-") if each}))

    space = link.get("space", "learned")
    try:
        return Choices(
            "intervals" if link.get("lead") == "intervals" else "admm",
            int(link["k"]) if "k" in link else None,
            as_number(float(link["lam"]), "λ") if "lam" in link else None,
            float(link.get("min_length", 0)),
            segments("pinned"),
            segments("forbidden"),
            "learned" if space == "learned" else "raw" if space == "raw" else int(space),
        )
    except InputError:
        raise
    except ValueError as error:
        raise InputError("The link has text where a number belongs.") from error


def _changed(choices: Choices) -> dict[str, Any]:
    usual = vars(Choices())
    return {name: value for name, value in vars(choices).items() if value != usual[name]}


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


def as_python(origin: Origin, choices: Choices, **more: object) -> str:
    """A program that shows this view in a notebook. `more` are further arguments, or None."""
    chosen = _changed(choices) | more
    named = {name: repr(value) for name, value in chosen.items() if value is not None}
    named |= origin.arguments
    arguments = [named.pop(name) for name in ("video", "method") if name in named]
    arguments += [f"{name}={text}" for name, text in named.items()]
    call = f"view = sf.explore({', '.join(arguments)})"
    return "\n".join(["import supfl_core as sf", "", *origin.setup, call, "view"])

"""Collects the commands, and gives each its shared flags, its errors and its exit status."""

import functools
import inspect
import io
import pkgutil
import sys
from collections.abc import Callable
from dataclasses import Field, fields
from importlib import import_module
from typing import Annotated, Any

import typer

from supfl_core.base.errors import SupFLError
from supfl_core.base.text import counted
from supfl_core.cli import commands
from supfl_core.cli.batch import TaskOptions, skipped
from supfl_core.cli.console import say
from supfl_core.system import progress_bar


class _Program(typer.Typer):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # With PYTHONUNBUFFERED, what a full disk or a closed pipe does not take is lost in silence.
        if isinstance(raw := getattr(sys.stdout, "buffer", None), io.RawIOBase):
            sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), line_buffering=True)
        # Windows encodes redirected output in a code page that lacks λ, and most users' letters.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors=stream.errors)
        return super().__call__(*args, **kwargs)


app = _Program(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def main() -> None:
    """Find the key-steps of a procedure in video. Try: supfl summarize demo"""
    progress_bar.in_terminal = sys.stderr.isatty()


def _for_typer(command: Callable[..., None]) -> Callable[..., None]:
    """The command, with a flag for each field of its `options` if it takes those."""
    signature = inspect.signature(command)
    own = [p for p in signature.parameters.values() if p.name != "options"]
    shared = list(map(_flag, fields(TaskOptions))) if "options" in signature.parameters else []

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        skipped.clear()
        try:
            if given := {p.name: arguments.pop(p.name) for p in shared}:
                arguments["options"] = TaskOptions(**given)
            command(**arguments)
        except BrokenPipeError:
            raise
        except (SupFLError, OSError) as error:
            say(f"Error: {error}", style="red")
            raise typer.Exit(2) from error
        if skipped:
            lines = "".join(f"\n  {name}: {reason}" for name, reason in skipped.items())
            say(f"Skipped {counted(len(skipped), 'recording')}:{lines}", style="red")
            raise typer.Exit(1)

    run.__dict__["__signature__"] = signature.replace(parameters=own + shared)
    run.__annotations__ = {p.name: p.annotation for p in own + shared}
    return run


def _flag(option: Field[Any]) -> inspect.Parameter:
    flag = typer.Option(
        help=option.metadata["help"], rich_help_panel="Reading the task", show_default=False
    )
    shown, kind = Annotated[option.metadata["type"] | None, flag], inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(option.name, kind, default=None, annotation=shown)


for _found in pkgutil.iter_modules(commands.__path__):
    _module = import_module(f"{commands.__name__}.{_found.name}")
    app.command(_found.name.replace("_", "-"))(_for_typer(_module.command))

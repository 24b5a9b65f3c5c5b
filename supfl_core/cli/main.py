"""Collects the commands, and turns bad input into a message and exit status 2."""

import functools
import io
import pkgutil
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

import typer

from supfl_core.base.errors import SupFLError
from supfl_core.cli import commands
from supfl_core.cli.console import say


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
    from supfl_core.system import progress_bar

    progress_bar.in_terminal = sys.stderr.isatty()


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(*args: Any, **kwargs: Any) -> None:
        try:
            command(*args, **kwargs)
        except BrokenPipeError:
            raise
        except (SupFLError, OSError) as error:
            say(f"Error: {error}", style="red")
            raise typer.Exit(2) from error

    return run


for _found in pkgutil.iter_modules(commands.__path__):
    _module = import_module(f"{commands.__name__}.{_found.name}")
    app.command(_found.name.replace("_", "-"))(_guarded(_module.command))

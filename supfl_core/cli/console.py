"""Talking to the terminal: results on standard output, all else on standard error.

The flags that several commands share are here too.
"""

import json
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from supfl_core.base.errors import InputError

JsonFlag = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
ForceFlag = Annotated[
    bool,
    typer.Option("--force", help="Let --out replace any file, and not only an unchanged output."),
]

_WHERE = "Where it runs"

WorkersOption = Annotated[
    int | None,
    typer.Option(help="Local processes. By default as many as pay off.", rich_help_panel=_WHERE),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Use this Dask scheduler.", rich_help_panel=_WHERE),
]


def parse_settings(assignments: Sequence[str]) -> dict[str, Any]:
    """Read the NAME=VALUE of --set. A value is a number, true or false, or else a word."""
    settings = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        name = name.strip().replace("-", "_")
        if not equals or name in ("seed", "name"):
            raise InputError(
                f"--set takes a method's setting, as in epochs=20, not {assignment!r}."
            )
        try:
            settings[name] = json.loads(text.lower())
        except ValueError:
            settings[name] = text
    return settings


def say(message: str, style: str = "") -> None:
    """Write a warning or a remark to standard error. Users' text is never read as markup."""
    Console(stderr=True).print(Text(message, style), soft_wrap=True)


def print_json(result: dict[str, Any]) -> None:
    typer.echo(json.dumps(result, allow_nan=False))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD)
    for name in header:
        table.add_column(Text(name), overflow="fold")
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    console = Console()
    console.print(Text(title, "bold"), soft_wrap=True)
    console.print(table)

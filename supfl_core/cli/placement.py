"""The options that say where long work runs."""

from typing import Annotated

import typer

_PANEL = "Where it runs"

WorkersOption = Annotated[
    int | None,
    typer.Option(help="Local processes. By default as many as pay off.", rich_help_panel=_PANEL),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Use this Dask scheduler.", rich_help_panel=_PANEL),
]

"""supfl fetch: download a public task."""

from typing import Annotated

import typer

from supfl_core.cli.console import print_table, say


def command(
    name: Annotated[
        str | None, typer.Argument(help="breakfast-coffee, salads or robot-bottle.")
    ] = None,
) -> None:
    """Download a public task and print its folder. With no name, list the tasks."""
    from supfl_core.datasets.published import DOWNLOADS, download_named, fetch, is_fetched

    if name is None:
        rows = [
            (key, one.title, f"{one.size / 1e6:.0f} MB", one.licence, "yes" * is_fetched(key))
            for key, one in DOWNLOADS.items()
        ]
        print_table("Public tasks", ("Name", "What", "Size", "Licence", "Fetched"), rows)
        return
    download = download_named(name)
    say(f"{download.title} ({download.size / 1e6:.0f} MB)", style="bold")
    say(f"Licence: {download.licence}\nCredit: {download.credit}")
    typer.echo(fetch(name))
    say(f"Open it by name, as in: supfl app {name}")

"""`supfl cache`: show what the cache holds, or clear it."""

from typing import Annotated

import typer

import supfl_core as sf
from supfl_core.cli.console import JsonFlag, print_json, print_table, say


def command(
    clear: Annotated[bool, typer.Option("--clear", help="Delete all that is not in use.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show the size of the cache, or clear it. Marks, models and downloads are no part of it."""
    from rich.filesize import decimal

    from supfl_core.system.cache import cache_limit

    cache, limit = sf.Workspace.default().cache, cache_limit()
    if clear:
        say(f"Freed {decimal(cache.trim(0))}.")
    kinds: dict[str, dict[str, int]] = {}
    for entry in cache.entries():
        sums = kinds.setdefault(entry.kind, {"entries": 0, "bytes": 0, "bytes_in_use": 0})
        sums["entries"] += 1
        sums["bytes"] += entry.size
        sums["bytes_in_use"] += entry.size * entry.in_use
    total = sum(sums["bytes"] for sums in kinds.values())
    if as_json:
        print_json({"folder": str(cache.folder), "bytes": total, "limit": limit, "kinds": kinds})
        return
    rows = [
        (kind, sums["entries"], decimal(sums["bytes"]), decimal(sums["bytes_in_use"]))
        for kind, sums in sorted(kinds.items())
    ]
    title = f"{cache.folder}: {decimal(total)} of at most {decimal(limit)}"
    print_table(title, ("Kind", "Entries", "Size", "In use"), rows)
    say("SUPFL_CACHE_GB sets the limit, and --clear deletes all that is not in use.", style="dim")

"""supfl oracle"""

from pathlib import Path
from typing import Annotated

import typer

import supfl_core as sf
from supfl_core.cli.console import JsonFlag, print_json, print_table


def command(
    users: Annotated[list[Path], typer.Argument(help="A folder of keyframes for each person.")],
    as_json: JsonFlag = False,
) -> None:
    """Merge several people's keyframes into the one summary that best agrees with them all."""
    result = sf.oracle_keyframes(users)
    frames = [str(path) for path in result.frames]
    if as_json:
        means = {"precision": result.precision, "recall": result.recall, "f1": result.f1}
        print_json({"frames": frames, **means})
    else:
        print_table(f"Oracle: {result}", ("Frame",), [(frame,) for frame in frames])

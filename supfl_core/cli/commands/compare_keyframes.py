"""supfl compare-keyframes"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

import supfl_core as sf
from supfl_core.cli.console import JsonFlag, print_json, print_table


def command(
    auto: Annotated[Path, typer.Argument(help="A folder of keyframe images to score.")],
    users: Annotated[list[Path], typer.Argument(help="A folder of keyframes for each person.")],
    matching: Annotated[
        Literal["maximum", "first"],
        typer.Option(help="The largest one-to-one matching, or the original tool's first match."),
    ] = "maximum",
    threshold: Annotated[
        float, typer.Option(help="Frames match below this L1 distance of their hue histograms.")
    ] = 0.5,
    as_json: JsonFlag = False,
) -> None:
    """Score a folder of keyframes against people's, as the VSUMM evaluation does."""
    result = sf.compare_keyframes(auto, users, matching, threshold)
    if as_json:
        means = {"precision": result.precision, "recall": result.recall, "f1": result.f1}
        print_json({**means, "users": [asdict(user) for user in result.users]})
        return
    rows = [
        (folder, f"{u.cus_a:.2f}", f"{u.cus_e:.2f}", f"{u.precision:.1%}", f"{u.f1:.1%}")
        for folder, u in zip(users, result.users, strict=True)
    ]
    print_table(f"{auto}: {result}", ("Person", "CUSa", "CUSe", "Precision", "F1"), rows)

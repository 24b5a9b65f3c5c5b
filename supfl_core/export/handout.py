"""What goes into a procedure's report or work instruction, and the words that both use."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from supfl_core.base.colours import step_colours
from supfl_core.base.text import counted, timestamp
from supfl_core.system.workspace import Workspace
from supfl_core.video import thumbnails

if TYPE_CHECKING:
    from supfl_core.procedure.tables import Procedure

KIND_TITLES = {
    "skipped": "Skipped",
    "not_found": "Not found",
    "reordered": "Out of order",
    "repeated": "Repeated",
    "slow": "Slow",
    "fast": "Fast",
    "stall": "Stall",
    "unfamiliar": "Unfamiliar",
}


@dataclass(frozen=True)
class Handout:
    """A procedure, with the arguments of `Report.export` and the user's note on each step."""

    procedure: "Procedure"
    title: str = ""
    credit: str = ""
    steps: Sequence[str] = ()
    notes: Mapping[str, str] = field(default_factory=dict)
    workspace: Workspace | None = None

    @cached_property
    def colours(self) -> dict[str, str]:
        return step_colours([*self.steps, *self.procedure.order])

    def picture(self, step: str, height: int) -> str:
        """The step's clearest picture as a data URI, or "" if no run of it has a video."""
        runs = self.procedure.runs
        for example in self.procedure.examples(step, len(runs)).itertuples():
            if path := runs[example.run].video.path:
                (jpeg,) = thumbnails(
                    path, [example.moment], height=height, workspace=self.workspace
                )
                return f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"
        return ""


def duration(seconds: float) -> str:
    """Write "4.2 s", "42 s" or "1:42 min"."""
    if seconds < 59.5:
        return f"{seconds:.{1 if seconds < 9.95 else 0}f} s"
    return f"{timestamp(seconds, 0)} {'min' if seconds < 3599.5 else 'h'}"


def basis(procedure: "Procedure") -> str:
    """Say what the times and the order rest on, and how far they can be trusted."""
    runs = [run for run in procedure.runs.values() if run.familiar]
    corrected, strange = sum(run.corrected for run in runs), len(procedure.runs) - len(runs)
    words = f"{counted(len(procedure.order), 'step')} in {counted(len(runs), 'run')}."
    if corrected:
        words += f" The steps of {counted(corrected, 'run')} were corrected by a person."
    if corrected < len(runs):
        words += f" A model found the {'others' if corrected else 'steps'}, and it can be wrong."
    if strange:
        words += f" Left out, as unlike all that the model learned from: {counted(strange, 'run')}."
    return words

"""Which findings of a report the user has confirmed or dismissed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from supfl_core.system.stored import StoredFile

Answer: TypeAlias = Literal["confirmed", "dismissed"]


@dataclass(frozen=True)
class Judgement:
    """What the user said of one finding.

    `recording` is the video's stem and `step` the step's id, so both outlast a renaming.
    """

    recording: str
    cycle: str
    kind: str
    step: str
    start: float
    end: float
    verdict: Answer

    @property
    def vouches(self) -> bool:
        """Whether it says that a whole recording is sound, though a model found it unfamiliar."""
        return (self.cycle, self.kind, self.verdict) == ("", "unfamiliar", "dismissed")

    def is_about(self, other: "Judgement") -> bool:
        """Another model moves a finding a little. A stall at another time is another stall."""
        if self.kind == "stall" and (other.end < self.start or self.end < other.start):
            return False
        subject = self.recording, self.cycle, self.kind, self.step
        return subject == (other.recording, other.cycle, other.kind, other.step)


Judgements: TypeAlias = list[Judgement]
JUDGEMENTS = StoredFile[Judgements]("judgements.json", "judgements", 1, Judgements, "judgements")
_RELEASED = StoredFile[Judgements]("review.json", "review", 1, Judgements, "judgements")


def read_judgements(folder: Path) -> Judgements:
    stored = JUDGEMENTS.read(folder)
    return list(_RELEASED.read(folder) or () if stored is None else stored)

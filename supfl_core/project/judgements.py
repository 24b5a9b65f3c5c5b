"""Which findings of a report the user has confirmed or dismissed."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from supfl_core.system import released_work
from supfl_core.system.storage import write_document
from supfl_core.system.work import checked, read_stored

Answer: TypeAlias = Literal["confirmed", "dismissed"]
JUDGEMENTS, _KIND, _VERSION = "judgements.json", "judgements", 1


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
    def subject(self) -> tuple[str, str, str, str]:
        return self.recording, self.cycle, self.kind, self.step

    @property
    def vouches(self) -> bool:
        """Whether it says that a whole recording is sound, though a model found it unfamiliar."""
        return (*self.subject[1:], self.verdict) == ("", "unfamiliar", "", "dismissed")

    def is_about(self, other: "Judgement") -> bool:
        """Another model moves a finding a little. A stall at another time is another stall."""
        overlap = self.start <= other.end and other.start <= self.end
        return self.subject == other.subject and (overlap or self.kind != "stall")


@dataclass(frozen=True)
class _File:
    judgements: tuple[Judgement, ...]


def read_judgements(folder: Path) -> tuple[Judgement, ...]:
    """Those of a folder of work. A file that is damaged or newer raises a `FormatError`."""
    stored = read_stored(folder / JUDGEMENTS, _KIND, _VERSION, _File)
    earlier = folder / released_work.REVIEW
    return (stored or checked(released_work.judgements(folder), _File, earlier)).judgements


def write_judgements(folder: Path, judgements: Iterable[Judgement]) -> None:
    write_document(folder / JUDGEMENTS, _KIND, _VERSION, asdict(_File(tuple(judgements))))

"""The one result: a recording's steps. Idle time, chapters and picks are derived from them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.text import html_table, timestamp

Source: TypeAlias = Literal["model", "person"]
NameKind: TypeAlias = Literal["named", "numbered", "unnamed"]
UNFAMILIAR = (
    "This video is unlike all that the model learned from, so its steps are not to be trusted."
)


@dataclass(frozen=True)
class FoundStep:
    """One occurrence of a step in a recording. Idle time may lie before and after it.

    Attributes:
        name: What to call it. `naming` says what the name is worth.
        start: In seconds.
        end: In seconds.
        confidence: The chance that most of the stretch shows the named step, calibrated on
            held-out videos. It is 0 in an unfamiliar video, and None where it was not measured.
        representative: The index of the segment that stands for it.
        source: "person" if someone marked or corrected it, and otherwise "model".
        naming: "named" if a person gave the name. "numbered" if it is the same step in every
            recording, but has only a number, as "Step 3", or a proposed name. "unnamed" if all
            that is known is its place in this recording, as "Chapter 3".
    """

    name: str
    start: float
    end: float
    confidence: float | None
    representative: int
    source: Source = "model"
    naming: NameKind = "named"


@dataclass(frozen=True)
class Chapter:
    """A step and the idle time after it, for formats that must cover a whole video.

    Attributes:
        start: In seconds. The first chapter starts with the video, and the others with their steps.
        end: In seconds. The next chapter starts here.
        name: The step's name.
        representative: The index of the segment that stands for it.
    """

    start: float
    end: float
    name: str
    representative: int


def numbered(number: int) -> str:
    """What an unnamed step is called, by its place from 1 up."""
    return f"Chapter {number}"


def confidence_percent(confidence: float) -> int:
    """Rounded as usual, but never up to 100."""
    return 100 if confidence >= 1 else min(int(100 * confidence + 0.5), 99)


def how_sure(step: FoundStep) -> str:
    """What figures, cards and exports say of a step's trust. An unnamed step claims nothing."""
    if step.source == "person":
        return "set by a person"
    if step.confidence is not None:
        return f"{confidence_percent(step.confidence)}% sure"
    return "" if step.naming == "unnamed" else "confidence not measured"


def unnamed_steps(edges: Floats, stretches: Ints) -> tuple[FoundStep, ...]:
    """A step for each pick of `stretches`, (n,), in which a pick covers one stretch of time."""
    picks, firsts = np.unique(stretches, return_index=True)
    cuts = edges[np.append(firsts, len(stretches))].tolist()
    return tuple(
        FoundStep(numbered(i + 1), cuts[i], cuts[i + 1], None, int(pick), naming="unnamed")
        for i, pick in enumerate(picks)
    )


def nearest_step(edges: Floats, spans: Iterable[tuple[float, float]]) -> Ints:
    """(n,) for each segment, the place among `spans` of the one that is nearest in time."""
    starts, ends = np.transpose(list(spans))
    return np.searchsorted((ends[:-1] + starts[1:]) / 2, (edges[:-1] + edges[1:]) / 2, "right")


@dataclass(frozen=True, eq=False)
class Summary:
    """The steps of one recording.

    Attributes:
        video: The video's name.
        method: The name of the method that found the steps.
        steps: In order of time, without overlap.
        edges: (n + 1,) the video's `edges`, which say where its segments lie.
        lam: The λ that gave the steps, where the method has one. For a k, the λ that comes nearest.
        familiar: False where the video is unlike all that the model learned from, so that its
            steps mean nothing. A method that learned nothing cannot tell, and leaves it True.
        clusters: (n,) each segment's pick, from a method whose clusters are scattered in time, as
            the paper's are. Read `assignment`.
        finished: Whether a person has vouched for the whole, and so for what is absent too.
    """

    video: str
    method: str
    steps: tuple[FoundStep, ...]
    edges: Floats = field(repr=False)
    lam: float | None = None
    familiar: bool = True
    clusters: Ints | None = field(default=None, repr=False)
    finished: bool = False

    @property
    def idle(self) -> tuple[tuple[float, float], ...]:
        """The start and end, in seconds, of each stretch that lies in no step."""
        inner = [time for step in self.steps for time in (step.start, step.end)]
        times = [float(self.edges[0]), *inner, float(self.edges[-1])]
        return tuple((a, b) for a, b in zip(times[::2], times[1::2], strict=True) if a < b)

    @cached_property
    def chapters(self) -> tuple[Chapter, ...]:
        """The steps, stretched to cover the whole video. With no step, the video is one chapter."""
        start, end = self.edges[[0, -1]].tolist()
        cuts = [start, *(step.start for step in self.steps[1:]), end]
        return tuple(
            Chapter(cuts[i], cuts[i + 1], step.name, step.representative)
            for i, step in enumerate(self.steps)
        ) or (Chapter(start, end, numbered(1), (len(self.edges) - 1) // 2),)

    @cached_property
    def representatives(self) -> Ints:
        """(k,) the indices of the segments that stand for the steps, sorted: the picks."""
        return np.unique([chapter.representative for chapter in self.chapters]).astype(np.int64)

    @cached_property
    def assignment(self) -> Ints:
        """(n,) the pick that represents each segment: its cluster's, or else the nearest step's."""
        if self.clusters is not None:
            return self.clusters
        stretches = self.steps or self.chapters
        picks = np.array([each.representative for each in stretches], np.int64)
        assignment = picks[nearest_step(self.edges, ((s.start, s.end) for s in stretches))]
        assignment[picks] = picks  # A step that is shorter than a segment may hold no centre.
        return np.asarray(assignment)

    @property
    def k(self) -> int:
        """The number of picks."""
        return len(self.representatives)

    @property
    def identified(self) -> bool:
        """Whether the steps are known across recordings, and not only by their place here."""
        return not self.steps or any(step.naming != "unnamed" for step in self.steps)

    def _repr_html_(self) -> str:
        rows = [
            (
                step.name,
                timestamp(step.start),
                timestamp(step.end),
                "" if step.confidence is None else f"{step.confidence:.0%}",
                step.representative,
            )
            for step in self.steps
        ]
        caption = f"{self.video}: {len(self.steps)} steps by {self.method}"
        header = ("Step", "Start", "End", "Confidence", "Segment")
        return html_table(caption, header, rows, () if self.familiar else [UNFAMILIAR])

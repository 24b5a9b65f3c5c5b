"""What a method says about one video."""

import re
from dataclasses import dataclass

from supfl_core.base.arrays import Ints
from supfl_core.base.text import html_table, timestamp

UNFAMILIAR = (
    "This video is unlike all that the model learned from, so its steps are not to be trusted."
)


@dataclass(frozen=True)
class Chapter:
    """A named stretch of time, and the segment that stands for it.

    Attributes:
        start: In seconds.
        end: In seconds. The next chapter starts here.
        name: The key-step's name if the method knows one, or else as in "Chapter 3".
        representative: The index of the picked segment.
    """

    start: float
    end: float
    name: str
    representative: int


@dataclass(frozen=True)
class FoundStep:
    """One occurrence of a step, as a method found it. Idle time may lie before and after it.

    Attributes:
        name: The name that the marks gave this step, or else a number, as in "Step 3".
        start: In seconds.
        end: In seconds.
        confidence: The chance that most of the stretch shows the named step, calibrated on
            held-out videos. It is 1 for the user's own corrections, 0 in an unfamiliar video, and
            None where the method has no measured confidence.
        representative: The index of the picked segment.
    """

    name: str
    start: float
    end: float
    confidence: float | None
    representative: int


def numbered(number: int) -> str:
    """What a chapter with no name is called."""
    return f"Chapter {number}"


def own_name(chapter: Chapter | FoundStep) -> str:
    """The chapter's name, or "" if it is only `numbered`."""
    return "" if re.fullmatch(r"Chapter \d+", chapter.name) else chapter.name


@dataclass(frozen=True, eq=False)
class Summary:
    """The picks for one video, the clusters they induce, and the chapters they give.

    Attributes:
        video: The video's name.
        method: The name of the method that made the picks.
        representatives: (k,) the indices of the picked segments, sorted.
        assignment: (n,) the pick that represents each segment. The segments of one pick, its
            cluster, may be scattered in time.
        chapters: The best cut of the video into one stretch per pick. They cover all of it.
        lam: The λ behind the picks, where the method has one.
        found_steps: The steps, from a method that tells them from idle time. Read `steps`.
        familiar: False where the video is unlike all that the model learned from, so that its
            steps mean nothing. A method that learned nothing cannot tell, and leaves it True.
    """

    video: str
    method: str
    representatives: Ints
    assignment: Ints
    chapters: tuple[Chapter, ...]
    lam: float | None = None
    found_steps: tuple[FoundStep, ...] | None = None
    familiar: bool = True

    @property
    def steps(self) -> tuple[FoundStep, ...]:
        """The steps in order of time. Without a notion of idle time, they are the chapters."""
        if self.found_steps is not None:
            return self.found_steps
        return tuple(
            FoundStep(c.name, c.start, c.end, None, c.representative) for c in self.chapters
        )

    @property
    def idle(self) -> tuple[tuple[float, float], ...]:
        """The start and end, in seconds, of each stretch that lies in no step."""
        inner = [time for step in self.steps for time in (step.start, step.end)]
        times = [self.chapters[0].start, *inner, self.chapters[-1].end]
        return tuple((a, b) for a, b in zip(times[::2], times[1::2], strict=True) if a < b)

    @property
    def k(self) -> int:
        """The number of picks."""
        return len(self.representatives)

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
        caption = f"{self.video}: {self.k} picks by {self.method}"
        header = ("Step", "Start", "End", "Confidence", "Segment")
        return html_table(caption, header, rows, () if self.familiar else [UNFAMILIAR])

"""What a method says about one video."""

import re
from dataclasses import dataclass

from supfl_core.base.arrays import Ints
from supfl_core.base.text import html_table, timestamp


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


def numbered(number: int) -> str:
    """What a chapter with no name is called."""
    return f"Chapter {number}"


def own_name(chapter: Chapter) -> str:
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
    """

    video: str
    method: str
    representatives: Ints
    assignment: Ints
    chapters: tuple[Chapter, ...]
    lam: float | None = None

    @property
    def k(self) -> int:
        """The number of picks."""
        return len(self.representatives)

    def _repr_html_(self) -> str:
        rows = [
            (chapter.name, timestamp(chapter.start), timestamp(chapter.end), chapter.representative)
            for chapter in self.chapters
        ]
        caption = f"{self.video}: {self.k} picks by {self.method}"
        return html_table(caption, ("Chapter", "Start", "End", "Segment"), rows)

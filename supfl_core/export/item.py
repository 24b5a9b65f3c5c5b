"""What is exported, and the care that names need in every format."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

from supfl_core.base.arrays import Floats
from supfl_core.base.progress import Progress, no_progress
from supfl_core.base.summary import UNFAMILIAR, Chapter, FoundStep, Summary, numbered
from supfl_core.base.video import Video, as_video
from supfl_core.system.workspace import Workspace

if TYPE_CHECKING:
    from supfl_core.methods.protocol import Method

# Control characters, and the surrogates that stand for a file name's undecodable bytes.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_Span = TypeVar("_Span", FoundStep, Chapter)


@dataclass(frozen=True, eq=False)
class Item:
    """One video and its summary, to be exported.

    Attributes:
        video: The video.
        summary: Its summary, from `method.summarize(video)`.
        embedding: (n, e), a row per segment, from `method.embed(video)`. Only the "embeddings"
            format needs it, and only if there is no `method` to ask.
        method: The method that made the summary. The "probabilities" format needs it.

    Raises:
        InputError: `video` is not a `Video`.
    """

    video: Video
    summary: Summary
    embedding: Floats | None = None
    method: "Method[Any] | None" = None

    def __post_init__(self) -> None:
        as_video(self.video)

    @property
    def steps(self) -> list[FoundStep]:
        """The summary's steps, each with its name on one line, or its number if it has no name."""
        return _with_printable_names(self.summary.steps)

    @property
    def chapters(self) -> list[Chapter]:
        """The same, stretched over the idle time, for a format that must cover the whole video."""
        return _with_printable_names(self.summary.chapters)

    @property
    def warning(self) -> str:
        """What a reader must know if the video is unfamiliar to the model, and otherwise ""."""
        return "" if self.summary.familiar else UNFAMILIAR

    def moment(self, step: FoundStep | Chapter) -> float:
        """The moment that stands for a step, as in a storyboard's picture.

        Args:
            step: One of the summary's steps or chapters.

        Returns:
            The middle of its representative segment, in seconds.
        """
        return float(self.video.centres[step.representative])


@dataclass(frozen=True)
class Contents:
    """All that goes into one file, as a format's writer gets it.

    Attributes:
        items: The videos and their summaries. There is one, unless the format `holds_many`.
        title, credit, steps, workspace: As given to `export`.
        progress: Takes the work done on this file, the work in all, and a few words.
        adding: Whether the file exists, and is to keep the videos that it has.
        recheck: Raises if the file may no longer be replaced. A slow writer calls it at its end.
    """

    items: Sequence[Item]
    title: str = ""
    credit: str = ""
    steps: Sequence[str] = ()
    workspace: Workspace | None = None
    progress: Progress = no_progress
    adding: bool = False
    recheck: Callable[[], object] = lambda: None


def _with_printable_names(stretches: Sequence[_Span]) -> list[_Span]:
    return [replace(s, name=one_line(s.name) or numbered(i)) for i, s in enumerate(stretches, 1)]


def one_line(text: object) -> str:
    """Keep a name from starting a line of its own, where it could pass for a cue or a chapter."""
    return "" if text is None else " ".join(_UNPRINTABLE.sub(" ", str(text)).split())

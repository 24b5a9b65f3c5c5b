"""A model's result on one video, with its scores and the user's marks."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from supfl_core.base.summary import Summary
from supfl_core.base.video import Video
from supfl_core.project.project import Project
from supfl_core.scores.picks import available_scores

if TYPE_CHECKING:
    from supfl_core.methods.protocol import Method


@dataclass(frozen=True, eq=False)
class VideoResult:
    """`summary` and the scores are the model's. `final` is what is shown and exported."""

    video: Video
    summary: Summary
    final: Summary
    trained_on: bool

    @property
    def corrected(self) -> bool:
        return self.final is not self.summary

    @cached_property
    def scores(self) -> dict[str, float]:
        return available_scores(self.video, self.summary)


def result_for(
    project: Project,
    video: Video,
    method: "Method[Any]",
    *,
    k: int | None = None,
    lam: float | None = None,
    min_length: float = 0,
) -> VideoResult:
    summary = method.summarize(video, k=k, lam=lam, min_length=min_length)
    final = project.corrected(video, summary, method)
    return VideoResult(video, summary, final, method.learned_from(video))

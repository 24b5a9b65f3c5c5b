"""A model's result on one video, with its scores and the user's corrections."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from supfl_core.base.summary import FoundStep, Summary, own_name
from supfl_core.base.task import Task
from supfl_core.base.video import Video
from supfl_core.export import Item
from supfl_core.marking import corrected
from supfl_core.scores.steps import score
from supfl_core.scores.tally import available_scores
from supfl_core.system.workspace import Workspace

if TYPE_CHECKING:
    from supfl_core.methods.protocol import Method


@dataclass(frozen=True, eq=False)
class VideoResult:
    """`summary` and the scores are the model's. `final` has the user's corrections, if any."""

    video: Video
    summary: Summary
    final: Summary
    scores: dict[str, float]
    missed: tuple[str, ...]
    trained_on: bool

    @property
    def corrected(self) -> bool:
        return self.final is not self.summary


def summary_for(
    method: "Method[Any]",
    video: Video,
    *,
    k: int | None = None,
    lam: float | None = None,
    min_length: float = 0,
) -> Summary:
    # A user's own method may override `summarize` with the signature that had no least length.
    least = {"min_length": min_length} if min_length else {}
    return method.summarize(video, k=k, lam=lam, **least)


def result_for(
    task: Task,
    video: Video,
    method: "Method[Any]",
    *,
    k: int | None = None,
    lam: float | None = None,
    min_length: float = 0,
    workspace: Workspace | None = None,
) -> VideoResult:
    summary = summary_for(method, video, k=k, lam=lam, min_length=min_length)
    return VideoResult(
        video,
        summary,
        corrected(task, video, summary, workspace),
        available_scores(video, summary),
        () if video.steps is None else score(video, summary).missed,
        method.learns and video.name in method.trained_on,
    )


def export_items(results: list[VideoResult], method: "Method[Any]", embeddings: bool) -> list[Item]:
    return [Item(r.video, r.final, method.embed(r.video) if embeddings else None) for r in results]


def least_sure(results: Iterable[VideoResult]) -> list[tuple[Video, FoundStep]]:
    """The steps with a measured doubt, the least sure first.

    An unfamiliar video's are left out: it is doubtful as a whole, and would fill the list.
    """
    steps = [
        (result.video, step)
        for result in results
        if result.summary.familiar and not result.corrected
        for step in result.summary.steps
        if step.confidence is not None and step.confidence < 1
    ]
    return sorted(steps, key=lambda pair: pair[1].confidence or 0)


def named_after_steps(summary: Summary) -> Summary:
    """Give numbered chapters the names of their steps, as in "Step 3", where the method has any."""
    names = {step.representative: step.name for step in summary.steps}
    return renamed(summary, [names.get(c.representative, c.name) for c in summary.chapters])


def renamed(summary: Summary, names: Sequence[str]) -> Summary:
    """Put a name in the place of each chapter's number. A chapter with a name keeps it."""
    pairs = zip(summary.chapters, names, strict=True)
    return replace(summary, chapters=tuple(replace(c, name=own_name(c) or n) for c, n in pairs))

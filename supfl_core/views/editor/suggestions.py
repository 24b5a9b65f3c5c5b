"""What the editor shows beside the user's own work: the model's picks, the map, and pictures."""

from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

from supfl_core.base.summary import UNFAMILIAR, Summary
from supfl_core.base.task import Task
from supfl_core.base.video import Video
from supfl_core.marking import step_pins
from supfl_core.plots.maps import embedding_map
from supfl_core.project.models import ModelEntry
from supfl_core.system.workspace import Workspace
from supfl_core.video import thumbnails
from supfl_core.views.common.curves import curves
from supfl_core.views.view import Service, jpeg_uri

if TYPE_CHECKING:
    from supfl_core.methods.protocol import Method


class SuggestionService(Service):
    """The editor asks once it is on screen, so marking never waits for a model."""

    def __init__(self, task: Task, model: ModelEntry, workspace: Workspace) -> None:
        super().__init__()
        self.task, self.model, self.workspace = task, model, workspace

    def on_suggestions(self, video: str, k: int | None) -> dict[str, Any]:
        """`k` sets the number of suggestions only: the chapters are those that exports get."""
        chosen = self.task.video(video)
        summary = self._method.summarize(chosen)
        embedding = self._method.embed(chosen)
        figure = embedding_map(chosen, embedding, steps=self.task.steps)
        return {
            "picks": self.on_picks(video, k) if k else _picks(chosen, summary),
            "chapters": {key: asdict(pin) for key, pin in step_pins(summary).items()},
            "warning": "" if summary.familiar else UNFAMILIAR,
            "map": figure.to_dict(),
            "centres": chosen.centres.tolist(),
            "edges": chosen.edges.tolist(),
        }

    def on_picks(self, video: str, k: int) -> list[dict[str, Any]]:
        """The model's `k` picks, to be offered as marks."""
        chosen = self.task.video(video)
        summary = self._method.summarize(chosen, k=min(k, chosen.n_segments))
        return _picks(chosen, summary)

    def on_thumbnails(self, video: str, times: list[float]) -> list[str]:
        """A picture of each time, in seconds."""
        path = self.task.video(video).path
        pictures = thumbnails(path, times, workspace=self.workspace) if path else []
        return [jpeg_uri(jpeg) for jpeg in pictures]

    def on_curves(self, video: str, sensor: str, first: int, count: int) -> list[dict[str, Any]]:
        """Some channels of a sensor, to draw under the timeline."""
        return curves(self.task.video(video), sensor, first, count)

    @cached_property
    def _method(self) -> "Method[Any]":
        return self.model.load()


def _picks(video: Video, summary: Summary) -> list[dict[str, Any]]:
    """The summary's steps. What lies between them is idle time."""
    idle_from = {start for start, _ in summary.idle}
    return [
        {
            "key": f"pick-{video.centres[step.representative]:.3f}",
            "middle": float(video.centres[step.representative]),
            "start": step.start,
            "end": step.end,
            "name": "" if step.naming == "unnamed" else step.name,
            "confidence": step.confidence,
            "then_idle": step.end in idle_from,
        }
        for step in summary.steps
    ]

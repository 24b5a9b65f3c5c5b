"""The explorer's side in Python: one visitor's answer, and the calls that its script makes."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from supfl_core import plots
from supfl_core.base.errors import InputError
from supfl_core.base.summary import UNFAMILIAR, Summary
from supfl_core.marking.colours import step_colours, step_names
from supfl_core.plots.maps import project, request_map, suits_umap
from supfl_core.project.explore import Answer, Choices, Exploration
from supfl_core.scores.picks import SCORE_TITLES, available_scores
from supfl_core.selection import LamPath, Piece
from supfl_core.selection.search import spread
from supfl_core.system.workspace import Workspace
from supfl_core.video import thumbnails
from supfl_core.views.common.curves import curve_choices, curves
from supfl_core.views.common.map import places, segment_facts
from supfl_core.views.explorer import frames
from supfl_core.views.explorer.code import Origin, as_python
from supfl_core.views.view import Service, View, jpeg_uri

Reply = dict[str, Any]
Link = dict[str, str | int | float | None]
_MOST_THUMBNAILS = 60
_MOST_PIECES = 64


class ExplorerService(Service):
    """One user's explorer of one video.

    Args:
        exploration: The video under a method. Several users may share it.
        steps: The task's step names, which fix their numbers and colours.
        workspace: Where thumbnails and maps are cached.
        picture: Gives the JPEG of a segment, in place of the video's file.

    Attributes:
        origin: Tells how "Copy as Python" comes by the video and the method. The host sets it.
        segment: The segment at which the view opens.
    """

    def __init__(
        self,
        exploration: Exploration,
        steps: Sequence[str],
        workspace: Workspace,
        picture: Callable[[int], bytes] | None = None,
    ) -> None:
        super().__init__()
        self.exploration, self._video = exploration, exploration.video
        self._picture, self._workspace = picture, workspace
        self.origin: Callable[[], Origin] = lambda: ([], {"video": "video", "method": "method"})
        self.segment: int | None = None
        self.steps = list(dict.fromkeys([*steps, *exploration.method.step_names]))
        self._paths: dict[Choices, LamPath] = {}
        self._answer: Answer | None = None
        self._views = count()

    def view(self, source: str | None, link: Mapping[str, str] | None, offset: float = 0.0) -> View:
        """The view.

        Args:
            source: For the host's `videoUrl`. Without one there is no player.
            link: Where to start: `Choices.link` and "segment". None is the answer as it stands.
            offset: The second of the recording at which the video of `source` starts.
        """
        # The number has the script write its address again, which the host may have replaced.
        data = {"source": source, "link": link, "offset": offset, "number": next(self._views)}
        return View("explorer", {"service": self.id, **data}, (self,))

    def choose(self, choices: Choices) -> Answer:
        """Solve for these choices and keep the answer. If they are refused, the last one stands."""
        self._answer = self.exploration.answer(choices, self._paths)
        return self._answer

    def current(self) -> Answer:
        """The answer on screen."""
        return self._answer or self.choose(Choices())

    def on_open(self, link: Link | None) -> Reply:
        """Everything that the first picture needs. A link that cannot be followed is set aside."""
        exploration, video, warning = self.exploration, self._video, ""
        if link is not None:
            try:
                self.choose(Choices.from_link(link))
            except InputError as error:
                warning = f"This is not the link's view. {error}"
                self.choose(Choices())
            self.segment = None
            with suppress(ValueError):
                self.segment = range(video.n_segments).index(int(str(link.get("segment"))))
        badges = {name: frames.badge(name, self.steps) for name in step_names(video, None)}
        true_steps = [badges[x.name] | {"start": x.start, "end": x.end} for x in video.steps or ()]
        return segment_facts(video, self.steps) | {
            "stride": exploration.stride,
            "inTime": exploration.in_time,
            "steps": [frames.badge(name, self.steps) for name in self.steps],
            "truth": true_steps if exploration.in_time else [],
            "marks": [frames.badge(x.name, self.steps) | {"time": x.time} for x in video.marks],
            "epochs": [space for space in exploration.spaces if isinstance(space, int)],
            "hasPictures": bool(video.path or self._picture),
            "curves": curve_choices(video),
            "scoreTitles": SCORE_TITLES,
            "warning": "" if exploration.own.familiar else UNFAMILIAR,
            "segment": self.segment,
            "frame": self._confirmed(self.current()) | {"warning": warning},
        }

    def on_answer(self, link: Link) -> Reply:
        """The solver's answer to the choices of a link."""
        return self._confirmed(self.choose(Choices.from_link(link)))

    def on_path(self) -> list[Reply]:
        """A frame per piece of the λ path, for the script to show during a drag."""
        choices, pieces = self._pieces(_MOST_PIECES)
        return [
            frames.frame(self.exploration, choices, summary, self.steps)
            | {"low": piece.low, "high": piece.high}
            for piece, summary in pieces
        ]

    def on_theorem(self) -> Reply | None:
        """The verdict on Theorem 1, which follows an answer of ADMM a moment later."""
        answer = self.current()
        return frames.theorem(self.exploration, answer) if answer.choices.lead == "admm" else None

    def on_map(self, umap: bool) -> Reply:
        """The places of the segments shown. While UMAP is at work this gives PCA: ask again."""
        exploration, space = self.exploration, self.current().choices.space
        rows = exploration.embedding(space)[:: exploration.stride]
        umap = umap and suits_umap(rows) and not os.environ.get("SUPFL_NO_UMAP")
        if isinstance(space, int):
            # All epochs are turned to face the same way, so that what moves is what was learned.
            start = project(exploration.embedding(exploration.spaces[2])[:: exploration.stride])
            left, _, right = np.linalg.svd((points := project(rows)).T @ start)
            return places(points @ left @ right) | {"projection": "PCA"}
        if umap and (ready := request_map(rows, self._workspace)) is not None:
            return places(ready) | {"projection": "UMAP"}
        return places(project(rows)) | {"projection": "PCA", "waiting": umap}

    def on_figures(self, score: str) -> list[Any]:
        """The two figures of the λ path, with the current λ and, if it is one, this score."""
        (_, pieces), lam = self._pieces(), self.current().lam
        scores = [available_scores(self._video, summary) for _, summary in pieces]
        values = [each[score] for each in scores] if score in scores[0] else None
        path = LamPath(tuple(piece for piece, _ in pieces))
        title, colours = f"{SCORE_TITLES.get(score)} (%)", step_colours(self.steps)
        figures = [plots.path_curves(path, values, lam=lam, score_name=title)]
        if self.exploration.in_time:
            figures.append(plots.path_picture(path, self._video, colours=colours, lam=lam))
        return figures

    def on_curves(self, choice: int) -> list[Reply]:
        """Some channels of a sensor, to draw under the timeline."""
        return curves(self._video, choice)

    def on_thumbnails(self, segments: list[int]) -> dict[str, str]:
        """A picture of each segment, by its number."""
        wanted, video = segments[:_MOST_THUMBNAILS], self._video
        if not all(0 <= segment < video.n_segments for segment in wanted):
            raise InputError("This video has no such segment. Reload the page.")
        images = []
        if self._picture:
            images = [self._picture(segment) for segment in wanted]
        elif video.path:
            images = thumbnails(
                video.path, video.centres[wanted].tolist(), workspace=self._workspace
            )
        return dict(zip(map(str, wanted), map(jpeg_uri, images), strict=False))

    def on_code(self, segment: int | None) -> str:
        """A program that gives this view in a notebook."""
        usual = dict.fromkeys([*step_names(self._video, None), *self.exploration.method.step_names])
        steps = None if self.steps == list(usual) else self.steps
        return as_python(
            self.origin(), **self.current().choices.changed, segment=segment, steps=steps
        )

    def _pieces(self, most: int | None = None) -> tuple[Choices, list[tuple[Piece, Summary]]]:
        """Pieces of the λ path, with the segments numbered as in the video, and their summaries."""
        exploration, choices = self.exploration, self.current().choices.without_goal
        if choices.lead == "intervals" and not exploration.problem:
            raise InputError(f"{exploration.method.name} has no λ, and so no path.")
        path = exploration.path(choices)
        self._paths, pieces = {choices: path}, []
        for i in spread(np.arange(len(path.pieces)), most or len(path.pieces)):
            summary = exploration.summary(choices, piece := path.pieces[i], piece.high)
            found = {"representatives": summary.representatives, "assignment": summary.assignment}
            pieces.append((replace(piece, **found), summary))
        return choices, pieces

    def _confirmed(self, answer: Answer) -> Reply:
        exploration, choices = self.exploration, answer.choices
        return frames.frame(exploration, choices, answer.summary, self.steps) | {
            "lam": answer.lam,
            "marginLam": answer.summary.lam if choices.lead == "admm" else None,
            "link": choices.link,
            "status": frames.status(exploration, answer),
            "reasons": frames.reasons(exploration, choices),
        }

"""The explorer's side in Python: one visitor's choices, and the calls that its script makes."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

from supfl_core import plots
from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.base.summary import UNFAMILIAR
from supfl_core.plots.maps import ColourBy
from supfl_core.plots.projection import suits_umap
from supfl_core.plots.style import plain
from supfl_core.plots.umap_worker import UmapWorker
from supfl_core.project.explore import Answer, Constraints, Exploration
from supfl_core.project.explore_long import LongExploration, Window
from supfl_core.scores.picks import SCORE_TITLES
from supfl_core.selection import LamPath
from supfl_core.system.workspace import Workspace
from supfl_core.video import thumbnails
from supfl_core.views.common.curves import curve_choices, curves
from supfl_core.views.explorer import frames, wording
from supfl_core.views.explorer.choices import Choices
from supfl_core.views.explorer.code import Origin, as_python
from supfl_core.views.view import Service, View, jpeg_uri

Reply = dict[str, Any]
_MOST_THUMBNAILS = 60


class ExplorerService(Service):
    """One user's explorer of one video.

    Args:
        exploration: The video under a method. Several users may share it.
        steps: The task's step names, which fix the colours.
        workspace: Where thumbnails are cached.
        umap: Computes the maps in the background. With None, they stay with PCA.
        picture: Gives the JPEG of a segment, in place of the video's file.

    Attributes:
        origin: How "Copy as Python" comes by the video and the method. The host sets it.
    """

    def __init__(
        self,
        exploration: Exploration,
        steps: Sequence[str],
        workspace: Workspace,
        umap: UmapWorker | None,
        *,
        picture: Callable[[int], bytes] | None = None,
    ) -> None:
        super().__init__()
        self.origin, self._picture = Origin(), picture
        self.exploration, self._video = exploration, exploration.video
        self.steps, self._workspace, self._umap = steps, workspace, umap
        self._spaces = ["main", "raw"] if exploration.learned else ["main"]
        self._long = isinstance(exploration, LongExploration)
        self._zoom = 0.0, self._video.duration
        self._stretch: Window | None = None
        self.choices = Choices(exploration.leads[0])
        self._path: LamPath | None = None
        self._answer: Answer | None = None
        self._views = count()

    def view(
        self, source: str | None, link: Mapping[str, str] | None = None, offset: float = 0.0
    ) -> View:
        """The view.

        Args:
            source: For the host's `videoUrl`. Without one there is no player.
            link: Where to start: the parameters of `Choices.as_link`, and "segment".
            offset: The second of the recording at which the video of `source` starts.
        """
        # The number has the script write its address again, which the host may have replaced.
        data = {"source": source, "link": dict(link or {}), "number": next(self._views)}
        return View("explorer", {"service": self.id, "offset": offset, **data}, (self,))

    def on_open(self, link: dict[str, str]) -> Reply:
        """Everything that the first picture needs. A link that cannot be followed is set aside."""
        exploration, video = self.exploration, self._video
        warnings = []
        self._path, self._zoom = None, (0.0, video.duration)
        try:
            self.choose(Choices.from_link(link, exploration))
        except InputError as error:
            warnings.append(f"This is the model's own summary, not the link's. {error}")
            self.choose(Choices(exploration.leads[0]))
        segment = None
        with suppress(KeyError, ValueError):
            segment = range(video.n_segments).index(int(link["segment"]))
        return self.scene(segment, warnings)

    def scene(self, segment: int | None, warnings: Sequence[str] = ()) -> Reply:
        """The reply to `on_open`, for the choices as they stand."""
        exploration, video, answer = self.exploration, self._video, self.current()
        warnings = warnings if exploration.own.familiar else [UNFAMILIAR, *warnings]
        warnings = [*warnings, wording.LONG_RECORDING] if self._long else warnings
        problem = None if self._long else exploration.intervals
        titles = dict(SCORE_TITLES)
        if not exploration.in_time:
            del titles["overlap_f1"]
        timeline = plots.timeline(
            video,
            answer.summary,
            steps=self.steps,
            clusters=answer.clusters,
            clusters_title="ADMM clusters",
            opening=problem.opening if problem else None,
        )
        if self._long:
            timeline.update_traces(x=[], z=[], selector={"meta": "clusters"})  # The frame has them.
        return {
            "long": self._long,
            "edges": video.edges,
            "centres": video.centres,
            "labels": None if video.labels is None else video.labels.tolist(),
            "lead": self.choices.lead,
            "leads": exploration.leads,
            "segment": segment,
            "constraints": vars(self.choices.constraints),
            "spaces": self._spaces,
            "hasVideo": bool(video.path or self._picture),
            "inTime": exploration.in_time,
            "curves": curve_choices(video),
            "scoreTitles": titles,
            "warnings": warnings,
            "timeline": timeline,
            "frame": self._confirmed(answer),
        }

    def on_path(self) -> Reply:
        """A frame per piece of the λ path, for the script to show during a drag."""
        lead, constraints = self.choices.lead, self.choices.constraints
        path = self.exploration.path(lead, constraints)
        answers = self.exploration.along_path(lead, constraints)
        if (lead, constraints) == (self.choices.lead, self.choices.constraints):
            self._path = path
        return frames.path_frames(self.exploration, path, answers, lead, self.steps)

    def on_answer(
        self, goal: dict[str, Any], pinned: Sequence[int] = (), forbidden: Sequence[int] = ()
    ) -> Reply:
        """Solve for `goal`, a λ or a k. If that is refused, the earlier choices stand."""
        constraints = Constraints(tuple(sorted(pinned)), tuple(sorted(forbidden)))
        choices = Choices(self.choices.lead, constraints=constraints)
        match goal:
            case {"k": int(k)}:
                return self._confirmed(self.choose(replace(choices, k=k)))
            case {"lam": int(lam) | float(lam)}:
                return self._confirmed(self.choose(replace(choices, lam=lam)))
        raise InputError("Ask for a λ or for a whole number of picks.")

    def on_zoom(self, start: float, end: float) -> Reply:
        """The same answer, with ADMM's view of a long recording moved to these seconds."""
        self._zoom, self._stretch = (start, end), None
        return self._confirmed(self.current())

    def on_details(self) -> Reply:
        """What can follow an answer a moment later: Theorem 1, and the raw features' answer."""
        stretch = self._seen()
        seen, answer = stretch.exploration, stretch.answer
        conditions = seen.conditions(answer)
        rows = frames.cluster_rows(seen, conditions, self.steps)
        reply: Reply = {
            "verdict": wording.verdict(conditions),
            "clusters": [row | {"segment": stretch.first + row["segment"]} for row in rows],
        }
        if "raw" in self._spaces:
            raw = seen.on_raw_features(answer.clusters.k)
            reply["raw"] = frames.map_frame(seen.video, seen.video.features, raw, self.steps)
        return reply

    def on_map(self, space: str, colour: ColourBy, umap: bool) -> Reply:
        """A map. While UMAP is at work this gives PCA, and `waiting` says to ask `on_umap`."""
        stretch = self._seen()
        embedding, clusters = self._space(space), stretch.answer.clusters
        worker = self._umap if umap and suits_umap(embedding) else None
        points = worker.request(embedding) if worker else None
        figure = plots.embedding_map(
            stretch.exploration.video,
            embedding,
            clusters,
            lam=clusters.lam,
            points=points,
            colour=colour,
            steps=self.steps,
            height=360,
        )
        if not self.exploration.in_time:
            rows = [plain(frames.title(self.exploration, row)) for row in range(len(embedding))]
            figure.update_traces(text=rows, selector={"meta": "segments"})
        projection = "PCA" if points is None else "UMAP"
        return {
            "figure": figure,
            "first": stretch.first,
            "projection": projection,
            "waiting": bool(worker) and points is None,
        }

    def on_umap(self, space: str) -> bool:
        """Whether the UMAP of `space` is ready."""
        return self._umap is not None and self._umap.request(self._space(space)) is not None

    def on_curves(self, sensor: str, first: int, count: int) -> list[Reply]:
        """Some channels of a sensor, to draw under the timeline."""
        return curves(self._video, sensor, first, count)

    def on_thumbnails(self, segments: Sequence[int]) -> dict[str, str]:
        """A picture of each segment, by its number."""
        segments = list(segments[:_MOST_THUMBNAILS])
        if not all(0 <= segment < self._video.n_segments for segment in segments):
            raise InputError("This video has no such segment. Reload the page.")
        if self._picture:
            return {str(segment): jpeg_uri(self._picture(segment)) for segment in segments}
        if self._video.path is None:
            return {}
        times = self._video.centres[segments].tolist()
        images = thumbnails(self._video.path, times, workspace=self._workspace)
        return {
            str(segment): jpeg_uri(image) for segment, image in zip(segments, images, strict=True)
        }

    def on_code(self, segment: int | None) -> str:
        """A program that gives this view in a notebook."""
        return as_python(self.origin, self.exploration, self.choices, segment, self.steps)

    def _space(self, name: str) -> Floats:
        if name not in self._spaces:
            raise InputError("This model has no such map. Reload the page.")
        seen = self._seen().exploration
        return seen.embedding if name == "main" else seen.video.features

    def _seen(self) -> Window:
        """What ADMM's view is about."""
        exploration, answer = self.exploration, self.current()
        if not isinstance(exploration, LongExploration):
            return Window(0, exploration, answer)
        stretch = self._stretch or exploration.stretch(
            answer, self.choices.constraints, *self._zoom
        )
        self._stretch = stretch
        return stretch

    def choose(self, choices: Choices) -> Answer:
        """Solve for these choices and keep them. If they are refused, the earlier ones stand."""
        exploration, lead, constraints = self.exploration, choices.lead, choices.constraints
        path = self._path if constraints == self.choices.constraints else None
        if (lam := choices.lam) is not None:
            choices = replace(choices, k=None, min_length=0)
            answer = exploration.answer(
                lead, constraints, lam=lam, start=path.at(lam) if path else None
            )
        elif constraints == Constraints():
            answer = exploration.own_answer(lead, choices.k, choices.min_length)
        else:
            usual = max(exploration.own.k, len(constraints.pinned))
            choices = replace(choices, k=usual if choices.k is None else choices.k, min_length=0)
            answer = exploration.answer(lead, constraints, k=choices.k)
        self.choices, self._path, self._answer, self._stretch = choices, path, answer, None
        return answer

    def current(self) -> Answer:
        """The answer for the choices as they stand."""
        return self._answer or self.choose(self.choices)

    def _confirmed(self, answer: Answer) -> Reply:
        exploration, choices = self.exploration, self.choices
        frame = frames.frame(exploration, answer, self.steps)
        subject = wording.subject(exploration, answer, choices)
        if self._long:
            frame = frames.on_stretch(frame, self._seen(), self.steps)
            subject = wording.stretch_subject(self._seen(), choices)
        return frame | {
            "lam": answer.lam,
            "link": choices.as_link(exploration),
            "proof": wording.status(exploration, answer, choices),
            "subject": subject,
        }

"""The explorer's side in Python: one visitor's choices, and the calls that its script makes."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from supfl_core import plots
from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.base.workspace import Workspace
from supfl_core.plots.maps import ColourBy
from supfl_core.plots.projection import suits_umap
from supfl_core.plots.umap_worker import UmapWorker
from supfl_core.scores.tally import SCORE_TITLES
from supfl_core.selection import LamPath
from supfl_core.video import thumbnails
from supfl_core.views.explorer import frames, wording
from supfl_core.views.view import Service, View, jpeg_uri
from supfl_core.workflow.explore import Answer, Constraints, Exploration, Lead

Reply = dict[str, Any]
_MOST_THUMBNAILS = 60


class ExplorerService(Service):
    """One user's explorer of one video.

    Args:
        exploration: The video under a method. Several users may share it.
        steps: The task's step names, which fix the colours.
        workspace: Where thumbnails are cached.
        umap: Computes the maps in the background. With None, they stay with PCA.
    """

    def __init__(
        self,
        exploration: Exploration,
        steps: Sequence[str],
        workspace: Workspace,
        umap: UmapWorker | None,
    ) -> None:
        super().__init__()
        self._exploration, self._video = exploration, exploration.video
        self._steps, self._workspace, self._umap = steps, workspace, umap
        self._spaces = {"main": exploration.embedding}
        if exploration.learned:
            self._spaces["raw"] = exploration.video.features
        self._lead: Lead = exploration.leads[0]
        self._constraints = Constraints()
        self._goal: dict[str, Any] = {}
        self._segment: int | None = None
        self._path: LamPath | None = None
        self._answer: Answer | None = None

    def view(self, source: str | None) -> View:
        """The view, with a player if there is a `source` for the host's `videoUrl`."""
        return View("explorer", {"service": self.id, "source": source}, (self,))

    def follow_link(self, parameters: Mapping[str, str]) -> None:
        """Start where a link from another page points. Values that make no sense are ignored."""
        with suppress(ValueError):
            self._segment = range(self._video.n_segments).index(int(parameters["segment"]))
        with suppress(ValueError):
            if 0 < (lam := float(parameters["lam"])) < float("inf"):
                self._lead, self._goal, self._path = "admm", {"lam": lam}, None

    def on_open(self, lead: Lead | None = None) -> Reply:
        """Everything that the first picture needs, with `lead` changed if it is given."""
        exploration, video = self._exploration, self._video
        if lead in exploration.leads and lead != self._lead:
            self._lead, self._goal, self._path = lead, {"k": self._current().summary.k}, None
        answer = self._answer = self._solve(self._constraints, self._goal)
        timeline = plots.timeline(
            video,
            answer.summary,
            steps=self._steps,
            clusters=answer.clusters,
            clusters_title="Clusters" if exploration.same_answer else "ADMM clusters",
            opening=exploration.intervals.opening if exploration.intervals else None,
        )
        return {
            "edges": video.edges,
            "centres": video.centres,
            "labels": None if video.labels is None else video.labels.tolist(),
            "lead": self._lead,
            "leads": exploration.leads,
            "segment": self._segment,
            "constraints": vars(self._constraints),
            "spaces": list(self._spaces),
            "hasVideo": video.path is not None,
            "scoreTitles": SCORE_TITLES,
            "subject": wording.subject(exploration),
            "timeline": timeline,
            "frame": self._confirmed(answer),
        }

    def on_path(self) -> Reply:
        """A frame per piece of the λ path, for the script to show during a drag."""
        lead, constraints = self._lead, self._constraints
        path = self._exploration.path(lead, constraints)
        answers = self._exploration.along_path(lead, constraints)
        if (lead, constraints) == (self._lead, self._constraints):
            self._path = path
        return frames.path_frames(self._exploration, path, answers, lead, self._steps)

    def on_answer(
        self, goal: dict[str, Any], pinned: Sequence[int] = (), forbidden: Sequence[int] = ()
    ) -> Reply:
        """Solve for `goal`, a λ or a k. If that is refused, the earlier choices stand."""
        constraints = Constraints(tuple(sorted(pinned)), tuple(sorted(forbidden)))
        if constraints != self._constraints:
            self._path = None
        match goal:
            case {"k": int(k)}:
                goal = {"k": k}
            case {"lam": int(lam) | float(lam)}:
                goal = {"lam": lam}
            case _:
                raise InputError("Ask for a λ or for a whole number of picks.")
        answer = self._answer = self._solve(constraints, goal)
        self._constraints, self._goal = constraints, goal
        return self._confirmed(answer)

    def on_details(self) -> Reply:
        """What can follow an answer a moment later: Theorem 1, and the raw features' answer."""
        answer = self._current()
        conditions = self._exploration.conditions(answer)
        reply: Reply = {
            "verdict": wording.verdict(conditions),
            "clusters": frames.cluster_rows(self._video, conditions, self._steps),
        }
        if "raw" in self._spaces:
            raw = self._exploration.on_raw_features(answer.clusters.k)
            reply["raw"] = frames.map_frame(self._video, self._spaces["raw"], raw, self._steps)
        return reply

    def on_map(self, space: str, colour: ColourBy, umap: bool) -> Reply:
        """A map. While UMAP is at work this gives PCA, and `waiting` says to ask `on_umap`."""
        embedding, clusters = self._space(space), self._current().clusters
        worker = self._umap if umap and suits_umap(embedding) else None
        points = worker.request(embedding) if worker else None
        figure = plots.embedding_map(
            self._video,
            embedding,
            clusters,
            lam=clusters.lam,
            points=points,
            colour=colour,
            steps=self._steps,
            height=360,
        )
        projection = "PCA" if points is None else "UMAP"
        return {
            "figure": figure,
            "projection": projection,
            "waiting": bool(worker) and points is None,
        }

    def on_umap(self, space: str) -> bool:
        """Whether the UMAP of `space` is ready."""
        return self._umap is not None and self._umap.request(self._space(space)) is not None

    def on_thumbnails(self, segments: Sequence[int]) -> dict[str, str]:
        """A picture of each segment, by its number."""
        if self._video.path is None:
            return {}
        segments = list(segments[:_MOST_THUMBNAILS])
        if not all(0 <= segment < self._video.n_segments for segment in segments):
            raise InputError("This video has no such segment. Reload the page.")
        times = self._video.centres[segments].tolist()
        images = thumbnails(self._video.path, times, workspace=self._workspace)
        return {
            str(segment): jpeg_uri(image) for segment, image in zip(segments, images, strict=True)
        }

    def _space(self, name: str) -> Floats:
        if name not in self._spaces:
            raise InputError("This model has no such map. Reload the page.")
        return self._spaces[name]

    def _solve(self, constraints: Constraints, goal: dict[str, Any]) -> Answer:
        if not goal:
            return self._exploration.first_answer(self._lead, constraints)
        start = self._path.at(goal["lam"]) if self._path and "lam" in goal else None
        return self._exploration.answer(self._lead, constraints, start=start, **goal)

    def _current(self) -> Answer:
        return self._answer or self._solve(self._constraints, self._goal)

    def _confirmed(self, answer: Answer) -> Reply:
        assert answer.selection is not None
        return frames.frame(self._exploration, answer, self._steps) | {
            "lam": answer.selection.lam,
            "proof": wording.proof(answer.selection),
        }

"""The explorer's side in Python: one visitor's choices, and the calls that its script makes."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

from supfl_core import plots
from supfl_core.base.arrays import Floats
from supfl_core.base.errors import InputError
from supfl_core.base.summary import UNFAMILIAR
from supfl_core.base.workspace import Workspace
from supfl_core.plots.maps import ColourBy
from supfl_core.plots.projection import suits_umap
from supfl_core.plots.umap_worker import UmapWorker
from supfl_core.scores.tally import SCORE_TITLES
from supfl_core.selection import LamPath
from supfl_core.video import thumbnails
from supfl_core.views.explorer import frames, wording
from supfl_core.views.explorer.choices import Choices
from supfl_core.views.view import Service, View, jpeg_uri
from supfl_core.workflow.explore import Answer, Constraints, Exploration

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
        self._choices = Choices(exploration.leads[0])
        self._path: LamPath | None = None
        self._answer: Answer | None = None
        self._views = count()

    def view(self, source: str | None, link: Mapping[str, str] | None = None) -> View:
        """The view.

        Args:
            source: For the host's `videoUrl`. Without one there is no player.
            link: Where to start: the parameters of `Choices.as_link`, and "segment".
        """
        # The number has the script write its address again, which the host may have replaced.
        data = {"source": source, "link": dict(link or {}), "number": next(self._views)}
        return View("explorer", {"service": self.id, **data}, (self,))

    def on_open(self, link: dict[str, str]) -> Reply:
        """Everything that the first picture needs. A link that cannot be followed is set aside."""
        exploration, video = self._exploration, self._video
        warnings = [] if exploration.own.familiar else [UNFAMILIAR]
        self._path = None
        try:
            answer = self._choose(Choices.from_link(link, exploration))
        except InputError as error:
            warnings.append(f"This is the model's own summary, not the link's. {error}")
            answer = self._choose(Choices(exploration.leads[0]))
        segment = None
        with suppress(KeyError, ValueError):
            segment = range(video.n_segments).index(int(link["segment"]))
        timeline = plots.timeline(
            video,
            answer.summary,
            steps=self._steps,
            clusters=answer.clusters,
            clusters_title="ADMM clusters",
            opening=exploration.intervals.opening if exploration.intervals else None,
        )
        return {
            "edges": video.edges,
            "centres": video.centres,
            "labels": None if video.labels is None else video.labels.tolist(),
            "lead": self._choices.lead,
            "leads": exploration.leads,
            "segment": segment,
            "constraints": vars(self._choices.constraints),
            "spaces": list(self._spaces),
            "hasVideo": video.path is not None,
            "scoreTitles": SCORE_TITLES,
            "warnings": warnings,
            "timeline": timeline,
            "frame": self._confirmed(answer),
        }

    def on_path(self) -> Reply:
        """A frame per piece of the λ path, for the script to show during a drag."""
        lead, constraints = self._choices.lead, self._choices.constraints
        path = self._exploration.path(lead, constraints)
        answers = self._exploration.along_path(lead, constraints)
        if (lead, constraints) == (self._choices.lead, self._choices.constraints):
            self._path = path
        return frames.path_frames(self._exploration, path, answers, lead, self._steps)

    def on_answer(
        self, goal: dict[str, Any], pinned: Sequence[int] = (), forbidden: Sequence[int] = ()
    ) -> Reply:
        """Solve for `goal`, a λ or a k. If that is refused, the earlier choices stand."""
        constraints = Constraints(tuple(sorted(pinned)), tuple(sorted(forbidden)))
        choices = Choices(self._choices.lead, constraints=constraints)
        match goal:
            case {"k": int(k)}:
                return self._confirmed(self._choose(replace(choices, k=k)))
            case {"lam": int(lam) | float(lam)}:
                return self._confirmed(self._choose(replace(choices, lam=lam)))
        raise InputError("Ask for a λ or for a whole number of picks.")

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

    def _choose(self, choices: Choices) -> Answer:
        exploration, lead, constraints = self._exploration, choices.lead, choices.constraints
        path = self._path if constraints == self._choices.constraints else None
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
        self._choices, self._path, self._answer = choices, path, answer
        return answer

    def _current(self) -> Answer:
        return self._answer or self._choose(self._choices)

    def _confirmed(self, answer: Answer) -> Reply:
        exploration, choices = self._exploration, self._choices
        return frames.frame(exploration, answer, self._steps) | {
            "lam": answer.lam,
            "link": choices.as_link(exploration),
            "proof": wording.status(exploration, answer, choices),
            "subject": wording.subject(exploration, answer, choices),
        }

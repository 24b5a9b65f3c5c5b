"""The explorer: one answer at a time, on a λ slider, a timeline, a map and the margins.

This is its side in Python: one visitor's answer, as the plain data and the words that `main.js`
asks for. `code` writes the view on screen as a program.
"""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from string import ascii_uppercase
from typing import Any

import numpy as np

from supfl_core import plots
from supfl_core.base.errors import InputError
from supfl_core.base.summary import UNFAMILIAR, Summary, how_sure, nearest_step
from supfl_core.base.text import counted
from supfl_core.marking.colours import (
    NEUTRAL,
    PALETTE,
    ink_on,
    step_colours,
    step_names,
    step_places,
)
from supfl_core.methods.problems import LongProblem
from supfl_core.plots.maps import project, request_map, suits_umap
from supfl_core.project.explore import Answer, Choices, Exploration
from supfl_core.scores.picks import SCORE_TITLES, available_scores, runs, score
from supfl_core.selection import LamPath, Piece
from supfl_core.selection.search import spread
from supfl_core.system.workspace import Workspace
from supfl_core.theory import CONDITIONS
from supfl_core.video import thumbnails
from supfl_core.views import Service, View, jpeg_uri
from supfl_core.views.common import curve_choices, curves, places, segment_facts
from supfl_core.views.explorer.code import Origin, as_python

Reply = dict[str, Any]
Link = dict[str, str | int | float | None]
_MOST_THUMBNAILS = 60
_MOST_PIECES = 64
_TOLERANCE = 1e-4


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
        true_steps = (video.steps or ()) if exploration.in_time else ()
        return segment_facts(video, self.steps) | {
            "stride": exploration.stride,
            "inTime": exploration.in_time,
            "steps": [badge(name, self.steps) for name in self.steps],
            "truth": [
                badge(x.name, self.steps) | {"start": x.start, "end": x.end} for x in true_steps
            ],
            "marks": [badge(x.name, self.steps) | {"time": x.time} for x in video.marks],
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
            self._frame(choices, summary) | {"low": piece.low, "high": piece.high}
            for piece, summary in pieces
        ]

    def on_theorem(self) -> Reply | None:
        """The verdict on Theorem 1, which follows an answer of ADMM a moment later.

        For each condition: how many points of each cluster break it, and which of those shown.
        """
        exploration, answer = self.exploration, self.current()
        if answer.choices.lead != "admm":
            return None
        conditions, rows = exploration.conditions(answer), exploration.rows(answer.choices)
        _, clusters = np.unique(conditions.assignment, return_inverse=True)
        broken = {name: conditions.broken(name) for name in CONDITIONS}
        verdict = "All three conditions hold, so Theorem 1 guarantees these picks."
        if failing := [title.lower() for name, title in CONDITIONS.items() if broken[name].any()]:
            verdict = (
                f"Theorem 1 gives no guarantee here. Broken: {', '.join(failing)}. "
                "Its conditions suffice, but are not necessary."
            )
        return {
            "holds": conditions.holds,
            "verdict": verdict,
            "conditions": [
                {
                    "title": title,
                    "counts": np.bincount(clusters, broken[name]).astype(int).tolist(),
                    "broken": broken[name][rows % exploration.stride == 0].astype(int).tolist(),
                }
                for name, title in CONDITIONS.items()
            ],
        }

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
        return self._frame(choices, answer.summary) | {
            "lam": answer.lam,
            "marginLam": answer.summary.lam if choices.lead == "admm" else None,
            "link": choices.link,
            "status": _status(exploration, answer),
            "reasons": _reasons(exploration, choices),
        }

    def _frame(self, choices: Choices, summary: Summary) -> Reply:
        """All that changes from one λ to the next. Idle time belongs to the pick -1."""
        exploration, video, picks = self.exploration, self._video, summary.representatives
        owners = np.searchsorted(picks, summary.assignment)
        for first, end in np.searchsorted(video.centres, summary.idle):
            owners[first:end] = -1
        seen = owners[exploration.rows(choices)] if choices.lead == "admm" else owners
        sizes = np.bincount(seen + 1, minlength=len(picks) + 1)[1:]
        stretches, shown = runs(owners), slice(None, None, exploration.stride)
        embedding = exploration.embedding(choices.space)
        distance = np.linalg.norm(embedding[shown] - embedding[summary.assignment[shown]], axis=1)
        # Five digits keep the frame short.
        decimals = 5 - math.ceil(math.log10(distance.max() or 1))
        return {
            "k": summary.k,
            "picks": [
                each | {"segment": picks[i], "size": sizes[i]}
                for i, each in enumerate(_badges(exploration, summary, self.steps))
            ],
            "runs": np.column_stack([stretches, owners[stretches[:, 0]]]).tolist(),
            "distance": distance.astype(np.float64).round(decimals).tolist(),
            "scores": available_scores(video, summary),
            "missed": () if video.steps is None else score(video, summary).missed,
        }


def badge(name: str, steps: Sequence[str]) -> Reply:
    """A step's one number and one colour. What is no step, such as the background, has neither."""
    if name not in steps:
        return _badge(name, "", NEUTRAL)
    place = step_places(steps)[name]
    # A label such as the digit "0" must not be numbered 1.
    return _badge(name, name if name.isdecimal() else str(place + 1), PALETTE[place % len(PALETTE)])


def _badge(name: str, sign: str, colour: str) -> Reply:
    return {"name": name, "sign": sign, "colour": colour, "ink": ink_on(colour)}


def _badges(exploration: Exploration, summary: Summary, steps: Sequence[str]) -> list[Reply]:
    """Each pick's. A pick with no name stands for the step that it lies in, true or found."""
    video, own, picks = exploration.video, exploration.own, summary.representatives
    if summary.identified:
        return [badge(step.name, steps) | {"sure": how_sure(step)} for step in summary.steps]
    if video.labels is not None:
        return [badge(name, steps) for name in video.labels[picks].tolist()]
    if own.identified and own.steps:
        places = nearest_step(video.edges, ((step.start, step.end) for step in own.steps))[picks]
        around = zip((own.steps[i] for i in places), video.centres[picks], strict=True)
        return [badge(x.name if x.start <= time < x.end else "Idle", steps) for x, time in around]
    # Nothing says which step it is. It gets letters, and a colour after those of the steps.
    letters = [*ascii_uppercase, *(a + b for a in ascii_uppercase for b in ascii_uppercase)]
    free = max(step_places(steps).values(), default=-1) + 1
    return [
        _badge("", letters[i % len(letters)], PALETTE[(free + i) % len(PALETTE)])
        for i in range(len(picks))
    ]


def _reasons(exploration: Exploration, choices: Choices) -> dict[str, str]:
    """Why a control does nothing here, for each that does."""
    name, why = exploration.method.name, {}
    if exploration.selects_by_admm and choices.lead == "admm":
        why["lead"] = "This model's steps are ADMM's."
    if not any(isinstance(space, int) for space in exploration.spaces):
        why["epoch"] = "Train supfl-linear or supfl-net for this."
    if "raw" not in exploration.spaces:
        why["space"] = why["epoch"] = "This model learns no embedding."
    if choices.lead == "intervals":
        why["space"] = why["epoch"] = "Only ADMM works on other embeddings."
        if not exploration.problem:
            why |= {"lam": f"{name} has no λ. Give a number of picks.", "pin": "It takes no pins."}
    return why


def _status(exploration: Exploration, answer: Answer) -> str:
    """Where the picks come from, and what is proved of them."""
    choices, k = answer.choices, answer.summary.k
    sentences = [_proof(exploration, answer)]
    if choices.min_length:
        sentences.append(f"No step is shorter than {choices.min_length:g} s.")
    if replace(choices, space="learned") == Choices() and k != exploration.own.k:
        sentences.append(f"No λ was found for the model's {counted(exploration.own.k, 'step')}.")
    if nearest := answer.nearest:
        sentences.append(
            f"No λ was found that gives {counted(k, 'pick')}. "
            f"The nearest, λ = {nearest.lam:.3g}, gives {nearest.k}."
        )
    return " ".join(sentences)


def _proof(exploration: Exploration, answer: Answer) -> str:
    choices, found, k = answer.choices, answer.selection, answer.summary.k
    within = ", given what you pinned and forbade" if choices.constrained else ""
    if choices.lead == "intervals":
        own = "The model's own steps. " if choices == Choices("intervals") else ""
        if exploration.method.finds_steps:
            return own.strip() or f"The model's best {counted(k, 'step')}{within}."
        if exploration.cuts_exactly:
            return f"{own}Exact: no other cut into {counted(k, 'step')} costs less{within}."
        if isinstance(exploration.problem, LongProblem):
            return f"{own}The best cut found{within}. At this length it is not proven the cheapest."
        return f"{exploration.method.name} chose these picks. Nothing is proved of them."
    assert found
    if exploration.sampled:
        within += f", on one segment in {exploration.stride} of this long recording"
    if found.gap <= _TOLERANCE:
        effort = f" in {counted(found.iterations, 'iteration')}" if found.iterations else ""
        return f"ADMM proved these picks optimal{effort}{within}."
    cause = "ADMM reached its iteration limit"
    if found.converged:
        cause = "ADMM's relaxation is fractional here, and was rounded"
    return f"{cause}: these picks are within {100 * found.gap:.2g}% of optimal{within}."

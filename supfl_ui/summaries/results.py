"""Running the chosen model on the videos, once."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from supfl_core.base.errors import InputError
from supfl_core.base.notes import listed
from supfl_core.base.text import counted
from supfl_core.base.video import Video
from supfl_core.procedure.grid import StepGrid, group_steps
from supfl_core.procedure.priorities import Concern, review_order
from supfl_core.project.summaries import VideoResult, named_after_steps, result_for
from supfl_ui.frame.context import Context
from supfl_ui.frame.text import md, message


@dataclass(frozen=True)
class Request:
    """What the page asks of the model, as keywords of `result_for` and as a link to Explore."""

    k: int | None
    min_length: float

    def link(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if value}


def all_results(context: Context, videos: Sequence[Video], request: Request) -> list[VideoResult]:
    """A result per video, with progress if it takes a while. A rerun carries on where it was.

    Videos that the model cannot summarize are named and left out, unless that is all of them.
    """
    task, done = context.task, _store(context.key, request)
    faults: dict[str, InputError] = {}
    place, began, method = st.empty(), time.monotonic(), context.method
    for i, video in enumerate(videos):
        if video.name not in done:
            if time.monotonic() - began > 0.3:
                place.progress(i / len(videos), f"Summarizing {md(video.name)}")
            try:
                done[video.name] = result_for(
                    task, video, method, **vars(request), workspace=context.workspace
                )
            except InputError as error:
                faults[video.name] = error
    place.empty()
    if faults:
        fault = faults.get(context.video.name) or next(iter(faults.values()))
        if len(faults) == len(videos):
            raise fault
        left_out = f"Left out: {counted(len(faults), 'video')} ({md(listed(faults))})."
        place.warning(f"{left_out} {message(fault)}", icon=":material/warning:")
    return [done[video.name] for video in videos if video.name not in faults]


def by_concern(
    context: Context, results: list[VideoResult], request: Request
) -> tuple[list[VideoResult], dict[str, Concern], StepGrid]:
    """The results in the order in which they need a look, the reasons, and the grid of steps."""
    named = {each.video.name: each for each in results}
    grid, concerns = _triage(context.key, request, tuple(named), context, results)
    by_video = {concern.video: concern for concern in concerns}
    ordered = sorted((named[name] for name in by_video), key=lambda each: each.summary.familiar)
    return ordered, by_video, grid


@st.cache_resource(max_entries=16, show_spinner="Matching steps across videos…")
def _triage(
    key: tuple[str, str],
    request: Request,
    names: tuple[str, ...],
    _context: Context,
    _results: list[VideoResult],
) -> tuple[StepGrid, list[Concern]]:
    videos, summaries = [r.video for r in _results], [named_after_steps(r.final) for r in _results]
    grid = group_steps(_context.method, videos, summaries)
    return grid, review_order(_context.method, videos, summaries, grid=grid)


@st.cache_resource(max_entries=16, show_spinner=False)
def _store(key: tuple[str, str], request: Request) -> dict[str, VideoResult]:
    return {}

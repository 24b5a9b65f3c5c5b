"""Running the chosen model on every video, once."""

import time

import streamlit as st

from supfl_core.procedure.grid import StepGrid, group_steps
from supfl_core.procedure.priorities import Concern, review_order
from supfl_core.workflow.summaries import VideoResult, result_for
from supfl_ui.frame.context import Context
from supfl_ui.frame.text import md


def all_results(context: Context, k: int | None) -> list[VideoResult]:
    """A result per video, with progress if it takes a while. A rerun carries on where it was."""
    task, done = context.task, _store(context.key, k)
    bar, began = st.empty(), time.monotonic()
    for video in task.videos:
        if video.name not in done:
            if time.monotonic() - began > 0.3:
                bar.progress(len(done) / len(task.videos), f"Summarizing {md(video.name)}")
            done[video.name] = result_for(
                task, video, context.method, k=k, workspace=context.workspace
            )
    bar.empty()
    return [done[video.name] for video in task.videos]


def by_concern(
    context: Context, results: list[VideoResult], k: int | None
) -> tuple[list[VideoResult], dict[str, Concern], StepGrid]:
    """The results in the order in which they need a look, the reasons, and the grid of steps."""
    grid, concerns = _triage(context.key, k, context, results)
    named = {each.video.name: each for each in results}
    by_video = {concern.video: concern for concern in concerns}
    return [named[name] for name in by_video], by_video, grid


@st.cache_resource(max_entries=16, show_spinner="Matching steps across videos…")
def _triage(
    key: tuple[str, str], k: int | None, _context: Context, _results: list[VideoResult]
) -> tuple[StepGrid, list[Concern]]:
    videos, summaries = [r.video for r in _results], [r.final for r in _results]
    grid = group_steps(_context.method, videos, summaries)
    return grid, review_order(_context.method, videos, summaries, grid=grid)


@st.cache_resource(max_entries=16, show_spinner=False)
def _store(key: tuple[str, str], k: int | None) -> dict[str, VideoResult]:
    return {}

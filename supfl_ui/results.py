"""A model's results on every video, and what several pages show of them: scores and exports."""

import time
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from supfl_core import plots
from supfl_core.base.errors import InputError
from supfl_core.base.notes import listed
from supfl_core.base.summary import Summary
from supfl_core.base.text import counted
from supfl_core.base.video import Video
from supfl_core.marking.colours import step_colours
from supfl_core.procedure.findings import KIND_TITLES
from supfl_core.procedure.naming import named_alike
from supfl_core.project import targets
from supfl_core.project.project import VideoResult, result_for
from supfl_core.project.report import Report, labelled_summaries, report
from supfl_ui.frame.context import Context
from supfl_ui.frame.jobs import watch
from supfl_ui.frame.widgets import chart, md, message, step_chips
from supfl_ui.server.routes import file_url

_BY_STEP = {
    "true": "True",
    "found": "Found",
    "precision": "Precision",
    "recall": "Its time named right",
    "f1_50": "F1@50",
    "taken_for": "Most taken for",
}
_SHARES = ["precision", "recall", "f1_50"]
_FIRST_ROWS, _MORE_ROWS = 0.3, 1.0  # Seconds to wait for each.
ROW_HEIGHT = 36
# The table scales a picture to its row's height, and crops whatever is then too wide.
STRIP = st.column_config.ImageColumn(
    width=370,
    help="Gaps are idle time. A step is in full colour up to its confidence, if that was measured. "
    "The thin band above shows the true steps, where there are any.",
)


@dataclass(frozen=True)
class Constraints:
    """What the page asks of the model, as keywords of `result_for` and as a link to Explore."""

    k: int | None = None
    min_length: float = 0


class TaskResults:
    """What Summaries and Procedure show of a task, its marks and a model.

    With a `request`, the model speaks for every video. With none, labels go first where they count.

    Attributes:
        summaries: By the videos' names, with the steps named alike.
        report: On those.
        results: Of the videos that the model summarized, with those same steps.
        steps: The names, in the order that gives them their `colours`.
    """

    def __init__(self, context: Context, request: Constraints | None = None) -> None:
        self.context, self.request, videos = context, request or Constraints(), context.task.videos
        found = {} if request else labelled_summaries(context.method, videos)
        results = _all_results(context, self.request, [v for v in videos if v.name not in found])
        found |= {result.video.name: result.final for result in results}
        self.summaries, self.report = _compared(context.key, request, context, found)
        self.results = [replace(each, final=self.summaries[each.video.name]) for each in results]
        self.steps = list(dict.fromkeys([*context.step_names, *self.report.order]))
        self.colours = step_colours(self.steps)

    @cached_property
    def findings(self) -> dict[str, list[tuple[str, str | None]]]:
        """For each video's name, the title and the step of each finding that is not dismissed."""
        findings = defaultdict(list)
        for row in self.context.project.reviewed(self.report).findings.itertuples():
            findings[row.video].append((KIND_TITLES[row.kind], row.step))
        return findings

    def legend(self) -> None:
        """Name each step beside its colour, in the usual order."""
        st.html(step_chips(self.colours, dict.fromkeys([*self.report.order, *self.steps])))


@st.cache_resource(max_entries=8, show_spinner="Matching steps across videos…")
def _compared(
    key: tuple[str, str], request: Constraints | None, _context: Context, _found: dict[str, Summary]
) -> tuple[dict[str, Summary], Report]:
    method, task = _context.method, _context.task
    videos = [video for video in task.videos if video.name in _found]
    named = named_alike(method, videos, [_found[video.name] for video in videos])
    return {own.video: own for own in named}, report(method, videos, named, order=task.order)


def _all_results(
    context: Context, request: Constraints, videos: Sequence[Video]
) -> list[VideoResult]:
    """A result per video. If that takes a while, they show as they come, and a rerun carries on.

    Videos that the model cannot summarize are named and left out, unless that is all of the task's.
    """
    done, faults = _store(context.key, request), dict[str, InputError]()
    place, due, method = st.empty(), time.monotonic() + _FIRST_ROWS, context.method
    for i, video in enumerate(videos):
        if video.name in done:
            continue
        if time.monotonic() > due:
            with place.container():
                st.progress(i / len(videos), f"Summarizing {md(video.name)}")
                rows = [strip_row(result, context.step_names) for result in list(done.values())]
                st.dataframe(rows, column_config={"Steps": STRIP}, row_height=ROW_HEIGHT)
            due = time.monotonic() + _MORE_ROWS
        try:
            done[video.name] = result_for(context.project, video, method, **vars(request))
        except InputError as error:
            faults[video.name] = error
    place.empty()
    if faults:
        fault = faults.get(context.video.name) or next(iter(faults.values()))
        if len(faults) == len(context.task.videos):
            raise fault
        left_out = f"Left out: {counted(len(faults), 'video')} ({md(listed(faults))})."
        place.warning(f"{left_out} {message(fault)}", icon=":material/warning:")
    return [done[video.name] for video in videos if video.name not in faults]


def strip_row(result: VideoResult, steps: Sequence[str]) -> dict[str, object]:
    """The first cells of a video's row in a table."""
    picture = b64encode(plots.strip(result.video, result.final, steps).encode()).decode()
    return {"Video": result.video.name, "Steps": f"data:image/svg+xml;base64,{picture}"}


@st.cache_resource(max_entries=16, show_spinner=False)
def _store(key: tuple[str, str], request: Constraints) -> dict[str, VideoResult]:
    return {}


def scores_by_step(by_step: pd.DataFrame, confusion: pd.DataFrame) -> None:
    table = by_step[list(_BY_STEP)].copy()
    table[_SHARES] *= 100  # Streamlit's "percent" with a step cuts off, where it should round.
    shares = {n: st.column_config.NumberColumn(_BY_STEP[n], format="%.1f%%") for n in _SHARES}
    titles: dict[str, Any] = {"_index": "Step", **_BY_STEP, **shares}
    st.dataframe(table, column_config=titles, height="content", placeholder="–")
    chart(plots.confusion_matrix(confusion), "confusion")


def large_export(
    context: Context,
    summaries: Iterable[Summary],
    start: bool,
    format: str,
    step: str | None = None,
) -> None:
    """Follow the job, which is begun if `start`. Its file is offered while the page shows that."""
    what = "clips" if step else "export"
    request = {"summaries": targets.summaries_for_export(summaries), "format": format, "step": step}
    if start:
        context.start_job(what, targets.export, **request)
    job = context.last_job(what)
    current = job and job.arguments == {"source": context.source, **request}
    if job and (current or job.running) and (made := watch(job, "The export").result):
        name = escape(Path(made).name)
        st.html(f'<a href="{file_url(Path(made))}" download="{name}">Download {name}</a>')

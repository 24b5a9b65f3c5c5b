"""What the visitor asks of a model, all of it in the address, and its answer for every video."""

import time
from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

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
from supfl_core.project.project import VideoResult, result_for
from supfl_core.project.report import Report, labelled_summaries, report
from supfl_ui.frame import navigation
from supfl_ui.frame.context import Context
from supfl_ui.frame.text import md, message
from supfl_ui.frame.widgets import step_chips

_FIRST_ROWS, _MORE_ROWS = 0.3, 1.0  # Seconds to wait for each.
ROW_HEIGHT = 36
# The table scales a picture to its row's height, and crops whatever is then too wide.
STRIP = st.column_config.ImageColumn(
    width=370,
    help="Gaps are idle time. A step is in full colour up to its confidence, if that was measured. "
    "The thin band above shows the true steps, where there are any.",
)


@dataclass(frozen=True)
class Request:
    """What the page asks of the model, as keywords of `result_for` and as a link to Explore."""

    k: int | None = None
    min_length: float = 0

    def link(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if value}


def ask_request(context: Context) -> Request:
    """Draw the number of steps and the least length. A value out of range counts as none."""
    most = min(video.n_segments for video in context.task.videos)
    longest = max(video.duration for video in context.task.videos)
    k, least = navigation.parameter("picks", int), navigation.parameter("least", float)
    k = st.number_input(
        "Steps per video",
        min_value=1,
        max_value=most,
        value=None,
        placeholder="Auto",
        help="Benchmarks fix this at the task's number of steps, so their scores differ.",
        width=130,
        **navigation.bound("picks", k if k and 1 <= k <= most else None),
    )
    least = st.number_input(
        "Least length, s",
        min_value=0.0,
        max_value=longest,
        value=None,
        step=1.0,
        format="%g",
        placeholder="Any",
        help="No step is shorter than this, here or in the exports.",
        width=130,
        **navigation.bound("least", least if least and 0 < least <= longest else None),
    )
    return Request(k, least or 0)


def ask_videos(context: Context) -> list[Video]:
    """All videos, or the test videos alone where the task has both kinds."""
    videos = list(context.task.videos)
    test = [video for video in videos if context.roles.get(video.name) == "test"]
    if not 0 < len(test) < len(videos):
        return videos

    def changed() -> None:
        only = st.session_state["test-only"]
        navigation.show("split", "test" if only else None)
        if only and context.video not in test:
            navigation.choose(video=test[0].name)

    st.session_state["test-only"] = st.query_params.get("split") == "test"
    return test if st.toggle("Test videos only", key="test-only", on_change=changed) else videos


class Shown:
    """What Summaries and Procedure show of a task, its marks and a model.

    With a `request`, the model speaks for every video. With none, labels go first where they count.

    Attributes:
        summaries: By the videos' names, with the steps named alike.
        report: On those.
        results: Of the videos that the model summarized, with those same steps.
        steps: The names, in the order that gives them their `colours`.
    """

    def __init__(self, context: Context, request: Request | None = None) -> None:
        self.context, self.request, videos = context, request or Request(), context.task.videos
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
    key: tuple[str, str], request: Request | None, _context: Context, _found: dict[str, Summary]
) -> tuple[dict[str, Summary], Report]:
    method, task = _context.method, _context.task
    videos = [video for video in task.videos if video.name in _found]
    named = named_alike(method, videos, [_found[video.name] for video in videos])
    return {own.video: own for own in named}, report(method, videos, named, order=task.order)


def _all_results(context: Context, request: Request, videos: Sequence[Video]) -> list[VideoResult]:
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
def _store(key: tuple[str, str], request: Request) -> dict[str, VideoResult]:
    return {}

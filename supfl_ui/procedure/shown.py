"""What Summaries and Procedure show, made once for a task, its marks and a model."""

from dataclasses import dataclass, replace
from functools import cached_property
from html import escape

import streamlit as st

from supfl_core.base.colours import step_colours
from supfl_core.base.summary import Summary
from supfl_core.procedure.naming import named_alike
from supfl_core.procedure.report import Report, labelled_summaries, report
from supfl_core.project.summaries import VideoResult
from supfl_ui.frame.context import Context
from supfl_ui.summaries.results import Request, all_results


@dataclass(frozen=True)
class Shown:
    """The videos' summaries by their names, with the steps named alike, and the report on them."""

    context: Context
    summaries: dict[str, Summary]
    report: Report

    @classmethod
    def procedure(cls, context: Context) -> "Shown":
        """From the labels where those count, and else from the model."""
        known = labelled_summaries(context.method, context.task.videos)
        others = [video for video in context.task.videos if video.name not in known]
        known |= {r.video.name: r.final for r in all_results(context, Request(), others)}
        return cls(context, *_compared(context.key, None, context, known))

    @classmethod
    def of_model(cls, context: Context, request: Request) -> tuple["Shown", list[VideoResult]]:
        """From the model, with each video's result."""
        results = all_results(context, request, context.task.videos)
        found = {result.video.name: result.final for result in results}
        shown = cls(context, *_compared(context.key, request, context, found))
        return shown, [replace(r, final=shown.summaries[r.video.name]) for r in results]

    @cached_property
    def steps(self) -> list[str]:
        """The names in the order that gives them their colours."""
        return list(dict.fromkeys([*self.context.step_names, *self.report.order]))

    @cached_property
    def colours(self) -> dict[str, str]:
        return step_colours(self.steps)

    def chip(self, step: str) -> str:
        """A step's name beside its colour, as HTML."""
        swatch = f'<span style="color: {self.colours[step]}">■</span>'
        return f'<span style="display: inline-block">{swatch} {escape(step)}</span>'

    def legend(self) -> None:
        """Name each step beside its colour, in the usual order."""
        names = dict.fromkeys([*self.report.order, *self.steps])
        st.html(f'<div style="font-size: .9rem">{" &ensp;".join(map(self.chip, names))}</div>')


@st.cache_resource(max_entries=8, show_spinner="Matching steps across videos…")
def _compared(
    key: tuple[str, str], request: Request | None, _context: Context, _found: dict[str, Summary]
) -> tuple[dict[str, Summary], Report]:
    method, task = _context.method, _context.task
    videos = [video for video in task.videos if video.name in _found]
    named = named_alike(method, videos, [_found[video.name] for video in videos])
    return {own.video: own for own in named}, report(method, videos, named, order=task.order)

"""What Summaries and Procedure show, made once for a task, its marks and a model."""

from dataclasses import dataclass, replace
from functools import cached_property
from html import escape

import streamlit as st

from supfl_core.base.colours import step_colours
from supfl_core.procedure.naming import named_alike
from supfl_core.project.report import Report, report
from supfl_core.project.summaries import VideoResult
from supfl_ui.frame.context import Context
from supfl_ui.summaries.results import Request, all_results


@dataclass(frozen=True)
class Shown:
    """The results of all videos, with their steps named alike, and the report on them."""

    context: Context
    results: list[VideoResult]
    report: Report

    @classmethod
    def of(cls, context: Context, request: Request | None = None) -> "Shown":
        request = request or Request()
        return cls(
            context, *_compared(context.key, request, context, all_results(context, request))
        )

    @cached_property
    def steps(self) -> list[str]:
        """The names in the order that gives them their colours."""
        return list(dict.fromkeys([*self.context.step_names, *self.report.order]))

    def chip(self, step: str) -> str:
        """A step's name beside its colour, as HTML."""
        swatch = f'<span style="color: {step_colours(self.steps)[step]}">■</span>'
        return f'<span style="display: inline-block">{swatch} {escape(step)}</span>'


@st.cache_resource(max_entries=8, show_spinner="Matching steps across videos…")
def _compared(
    key: tuple[str, str], request: Request, _context: Context, _results: list[VideoResult]
) -> tuple[list[VideoResult], Report]:
    method, videos = _context.method, [result.video for result in _results]
    named = named_alike(method, videos, [result.final for result in _results])
    results = [replace(result, final=own) for result, own in zip(_results, named, strict=True)]
    return results, report(method, videos, named)

"""The report that all sections of the page show, made once for a task, its marks and a model."""

from dataclasses import dataclass
from html import escape

import streamlit as st

from supfl_core.base.colours import step_colours
from supfl_core.project.report import Report, report
from supfl_core.project.review import Review
from supfl_core.project.summaries import VideoResult
from supfl_ui.frame.context import Context
from supfl_ui.frame.steps import step_names
from supfl_ui.summaries.results import Request, all_results


@dataclass(frozen=True)
class Shown:
    context: Context
    report: Report

    @classmethod
    def of(cls, context: Context) -> "Shown":
        results = all_results(context, context.task.videos, Request(None, 0))
        return cls(context, _report(context.key, context, results))

    @property
    def steps(self) -> list[str]:
        """The names in the order that gives them their colours."""
        return list(dict.fromkeys([*step_names(self.context), *self.report.order]))

    @property
    def review(self) -> Review:
        return Review(self.context.loaded, self.context.workspace)

    def chip(self, step: str) -> str:
        """A step's name beside its colour, as HTML."""
        swatch = f'<span style="color: {step_colours(self.steps)[step]}">■</span>'
        return f'<span style="display: inline-block">{swatch} {escape(step)}</span>'


@st.cache_resource(max_entries=8, show_spinner="Matching steps across videos…")
def _report(key: tuple[str, str], _context: Context, _results: list[VideoResult]) -> Report:
    return report(_context.method, [r.video for r in _results], [r.final for r in _results])

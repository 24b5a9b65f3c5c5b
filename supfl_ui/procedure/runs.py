"""Runs held against each other: one step in many of them, and two of them step by step."""

from collections.abc import Iterable

import streamlit as st

from supfl_core import plots
from supfl_core.base.text import counted
from supfl_ui.frame import navigation
from supfl_ui.frame.widgets import step_legend
from supfl_ui.procedure.playing import chosen_clip, clickable, side_by_side
from supfl_ui.procedure.shown import Shown

_CLIPS = 6
_WHICH = {"clearest": "The clearest", "shortest": "The shortest", "longest": "The longest"}


def one_step(shown: Shown) -> None:
    report = shown.report
    left, middle, right = st.columns([2, 1, 2], vertical_alignment="bottom")
    with left:
        step = _choice("step", "Step", _titles(report.order))
    with middle:
        which = _choice("which", "Runs", _WHICH)
    examples = report.examples(step, len(report.runs))
    right.caption(f"{min(_CLIPS, len(examples))} of the {counted(len(examples), 'run')} with it.")
    stretches = [(each.run, each.start, each.end) for each in examples.itertuples()]
    if which != "clearest":
        stretches.sort(key=lambda each: each[2] - each[1], reverse=which == "longest")
    side_by_side(shown, stretches[:_CLIPS], "step-clips")


def two_runs(shown: Shown) -> None:
    report = shown.report
    names = [run.name for run in report.runs.values() if run.familiar]
    if len(names) < 2:
        st.info("This takes two runs whose steps were found.", icon=":material/info:")
        return
    left, right = st.columns(2)
    with left:
        first = _choice("first", "First run", _titles(names))
    with right:
        second = _choice("second", "Second run", _titles(name for name in names if name != first))
    step_legend(shown.steps)
    clickable(plots.aligned_runs(report, first, second, shown.steps), "aligned")
    table, side = st.columns([5, 3], gap="medium")
    rows = [
        # Adding 0 turns a rounded −0 into 0.
        {"Step": step, "First": b - a, "Second": d - c, "Difference": round(d - c - b + a, 1) + 0}
        for step, a, b, c, d in report.align(first, second).to_numpy()
    ]
    config = dict.fromkeys(("First", "Second"), st.column_config.NumberColumn(format="%.1f s"))
    config["Difference"] = st.column_config.NumberColumn(format="%+.1f s")
    table.dataframe(rows, hide_index=True, column_config=config, placeholder="", height="content")
    with side:
        chosen_clip(
            shown,
            "A faint band joins a step that came at another place in the order. One without a band "
            "has no partner in the other run. Click a step to play it.",
        )


def _titles(names: Iterable[str]) -> dict[str, str]:
    return {name: name for name in names}


def _choice(name: str, label: str, titles: dict[str, str]) -> str:
    """A select box whose value is in the address. One that is not on offer counts as none."""
    asked = st.query_params.get(name, "")
    chosen = asked if asked in titles else next(iter(titles))
    navigation.view_chooser(name, label, titles, chosen)
    return chosen

"""The sections that show figures and clips: times, order, one step, two runs, cycles."""

from collections.abc import Iterable
from typing import Any

import streamlit as st

from supfl_core import plots
from supfl_core.base.text import counted, timestamp
from supfl_core.export.report import duration
from supfl_ui.frame import navigation
from supfl_ui.frame.text import md
from supfl_ui.frame.widgets import chart, step_legend
from supfl_ui.procedure.playing import chosen_clip, clickable, side_by_side
from supfl_ui.procedure.shown import Shown

_WIDTHS = (5, 3)
_MOST_VARIANTS, _MOST_NAMED = 5, 4
_CLIPS = 6
_WHICH = {"clearest": "The clearest", "shortest": "The shortest", "longest": "The longest"}


def times(shown: Shown) -> None:
    figure, side = st.columns(_WIDTHS, gap="medium")
    with figure:
        clickable(plots.step_times(shown.report, shown.steps), "times")
    with side:
        with st.container():
            chosen_clip(
                shown,
                "A point is one run's total time in a step, the line is the median, and the band "
                "holds the middle half. Click a point to play that run there.",
            )
        table = shown.report.steps[["name", "runs", "median_seconds"]]
        median = st.column_config.NumberColumn("Median", format="%.1f s")
        config: dict[str, Any] = {"name": "Step", "runs": "Runs", "median_seconds": median}
        st.dataframe(table, hide_index=True, column_config=config, height="content")


def order(shown: Shown) -> None:
    figure, side = st.columns(2, gap="medium")
    with figure:
        chart(plots.step_order(shown.report, shown.steps), "order")
    variants = shown.report.variants
    with side:
        st.caption(
            "The steps are in their usual order, from the top. A thicker arrow is more common, "
            "and has the colour of the step that it leaves. Of many, the rarest are left out."
        )
        if len(variants) > 1 and variants["count"].max() == 1:
            st.markdown("**No two runs have quite the same order.**")
        elif len(variants) > 1:
            st.markdown(f"**The commonest of {counted(len(variants), 'order')}**")
        for steps, count, runs in variants.to_numpy()[:_MOST_VARIANTS]:
            names = ", ".join(runs[:_MOST_NAMED]) + ", …" * (count > _MOST_NAMED)
            with st.container(border=True, gap="xxsmall"):
                st.markdown(f"**{counted(count, 'run')}** :gray[{md(names)}]")
                chips = " → ".join(map(shown.chip, steps))
                st.html(f'<div style="font-size: .9rem">{chips}</div>')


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
    table, side = st.columns(_WIDTHS, gap="medium")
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


def cycles(shown: Shown) -> None:
    table = shown.report.cycles
    table = table[table.duplicated("video", keep=False)]
    if table.empty:
        st.info(
            "No recording was found to repeat the procedure. One that does is cut into its "
            "cycles, and each cycle is then a run on this page.",
            icon=":material/info:",
        )
        return
    names = _titles(table["video"])
    chosen = names.get(st.query_params.get("repeating", ""), next(iter(names)))
    figure, side = st.columns(_WIDTHS, gap="medium")
    own = table[table["video"] == chosen]
    with figure:
        if len(names) > 1:
            navigation.view_chooser("repeating", "Recording", names, chosen)
        usual = duration(own["seconds"].median())
        st.markdown(f"**{md(chosen)}** has **{len(own)} cycles**, of {usual} at the median.")
        step_legend(shown.steps)
        clickable(plots.run_timelines(shown.report, list(own["run"]), shown.steps), "cycles")
    with side:
        with st.container():
            chosen_clip(shown, "Click a step to play it.")
        rows = [
            {"Cycle": c.cycle + 1, "Start": timestamp(c.start), "Seconds": round(c.seconds, 1)}
            for c in own.itertuples()
        ]
        st.dataframe(rows, hide_index=True)


def _titles(names: Iterable[str]) -> dict[str, str]:
    return {name: name for name in names}


def _choice(name: str, label: str, titles: dict[str, str]) -> str:
    """A select box whose value is in the address. One that is not on offer counts as none."""
    asked = st.query_params.get(name, "")
    chosen = asked if asked in titles else next(iter(titles))
    navigation.view_chooser(name, label, titles, chosen)
    return chosen

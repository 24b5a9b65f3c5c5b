"""What went differently, for the user to look at, and to confirm or dismiss."""

from typing import Any

import streamlit as st

from supfl_core.base.summary import confidence_percent
from supfl_core.base.text import counted, timestamp
from supfl_core.procedure.findings import CONFIDENT, KIND_TITLES, LEAST_RUNS
from supfl_core.project.judgements import Answer
from supfl_ui.frame import navigation
from supfl_ui.frame.text import md
from supfl_ui.frame.widgets import switch
from supfl_ui.procedure.playing import chosen_clip, play
from supfl_ui.procedure.shown import Shown

_AT_ONCE = 12
_LISTS = {"sure": "Confident", "hints": "Hints", "confirmed": "Confirmed", "dismissed": "Dismissed"}
_ABOUT = {
    "sure": "Judged against the other runs, from steps that a model found. A confidence ranks the "
    "findings and is no measured chance: many are false, so look before you act.",
    "hints": "Their confidence is under 50%. A step that was not found was usually just missed.",
    "confirmed": "The reports give these as certain.",
    "dismissed": "The reports leave these out.",
}


def findings(shown: Shown) -> None:
    report = shown.report
    lists: dict[str, list[Any]] = {name: [] for name in _LISTS}
    for row, verdict in zip(
        report.findings.itertuples(), shown.context.project.answers(report), strict=True
    ):
        lists[verdict or ("sure" if row.confidence >= CONFIDENT else "hints")].append(
            (row, verdict)
        )
    chosen = st.query_params.get("list", "") if st.query_params.get("list") in lists else "sure"
    main, side = st.columns([5, 3], gap="medium")
    with main:
        titles = {name: f"{title} · {len(lists[name])}" for name, title in _LISTS.items()}
        switch("Findings", titles, **navigation.bound("list", chosen))
        few = f" Most kinds of finding take {LEAST_RUNS} runs or more."
        about = _ABOUT[chosen] if lists[chosen] else "None."
        st.caption(about + few * (len(report.runs) < LEAST_RUNS))
        count = max(navigation.parameter("count", int) or 0, _AT_ONCE)
        with st.container(height=560 if len(lists[chosen]) > 4 else "content", border=False):
            for row, verdict in lists[chosen][:count]:
                _finding(shown, row, verdict)
            if (more := len(lists[chosen]) - count) > 0:
                label = f"Show {counted(min(more, _AT_ONCE), 'more finding')}"
                st.button(label, on_click=navigation.show, args=("count", count + _AT_ONCE))
    with side:
        chosen_clip(shown, "Click a finding's time to see that moment.")


def _finding(shown: Shown, row: Any, verdict: Answer | None) -> None:
    key = f"{row.Index}-{hash(shown.context.key)}"
    what = f"{KIND_TITLES[row.kind]}: {md(row.step)}" if row.step else KIND_TITLES[row.kind]
    what = f"**{what}**" if row.confidence >= CONFIDENT else what
    sure = f"confidence {confidence_percent(row.confidence)}%"
    if row.kind == "not_found":
        sure = f"{row.confidence:.0%} that it was skipped"
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"{what} :gray[· {md(row.run)} · {sure}]  \n:small[{md(row.reason)}]")
        with st.container(horizontal=True):
            st.button(
                timestamp(row.start, 0),
                f"play-{key}",
                icon=":material/play_arrow:",
                on_click=play,
                args=(row.run, row.start, row.end),
            )
            right = "It was skipped" if row.kind == "not_found" else "Confirm"
            answers = (
                {"Take back": None} if verdict else {right: "confirmed", "Dismiss": "dismissed"}
            )
            for label, answer in answers.items():
                st.button(
                    label,
                    f"{answer}-{key}",
                    on_click=shown.context.project.judge,
                    args=(row, answer),
                )

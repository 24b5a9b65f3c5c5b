"""What went differently, for the user to look at, and to confirm or dismiss."""

from typing import Any

import streamlit as st

from supfl_core.base.text import counted, timestamp
from supfl_core.procedure.findings import CERTAIN, KIND_TITLES
from supfl_core.project.project import Decision
from supfl_ui.frame import navigation
from supfl_ui.frame.text import md
from supfl_ui.frame.widgets import switch
from supfl_ui.procedure.playing import chosen_clip, play
from supfl_ui.summaries.results import Shown

_AT_ONCE = 12
_LISTS = {"sure": "Findings", "hints": "Hints", "dismissed": "Dismissed"}
_ABOUT = {
    "sure": "A step is called skipped, repeated, out of order or slow only if a person gave the "
    "steps, or confirmed a hint.",
    "hints": "Most steps that were not found were done. About one “Slow” in four is false, and "
    "most slow steps are missed.",
    "dismissed": "The reports leave these out.",
}


def findings(shown: Shown) -> None:
    project, report = shown.context.project, shown.report
    reviewed = project.reviewed(report)
    answers = project.answers(reviewed)
    lists = {
        name: [(row, answers[row.Index]) for row in table.itertuples()]
        for name, table in (("sure", reviewed.sure_findings), ("hints", reviewed.hints))
    }
    answered = zip(report.findings.itertuples(), project.answers(report), strict=True)
    lists["dismissed"] = [(row, answer) for row, answer in answered if answer == "dismissed"]
    chosen = navigation.one_of("list", lists)
    main, side = st.columns([5, 3], gap="medium")
    with main:
        titles = {name: f"{title} · {len(lists[name])}" for name, title in _LISTS.items()}
        switch("Findings", titles, **navigation.bound("list", chosen))
        st.caption(f"{reviewed.normal} {_ABOUT[chosen]}")
        count = max(navigation.parameter("count", int) or 0, _AT_ONCE)
        with st.container(height=500 if len(lists[chosen]) > 4 else "content", border=False):
            for row, answer in lists[chosen][:count]:
                _finding(shown, row, answer)
            if (more := len(lists[chosen]) - count) > 0:
                label = f"Show {counted(min(more, _AT_ONCE), 'more finding')}"
                st.button(label, on_click=navigation.show, args=("count", count + _AT_ONCE))
    with side:
        with st.container():
            chosen_clip(shown, "Click a finding's time to see that moment.")
        if questions := len(reviewed.questions):
            label = f"Review {counted(questions, 'question')} that the model cannot answer"
            navigation.link("mark", label, review=1)


def _finding(shown: Shown, row: Any, given: Decision | None) -> None:
    key = f"{hash((row.run, row.kind, row.step, shown.context.key))}"
    what = f"{KIND_TITLES[row.kind]}: {md(row.step)}" if row.step else KIND_TITLES[row.kind]
    answers: dict[str, Decision | None] = {"Take back": None} if given else {"Dismiss": "dismissed"}
    if not given and row.confidence < CERTAIN:
        confirm = "It was skipped" if row.kind == "not_found" else "Confirm"
        answers = {confirm: "confirmed", **answers}
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"**{what}** :gray[· {md(row.run)}]  \n:small[{md(row.reason)}]")
        with st.container(horizontal=True):
            st.button(
                timestamp(row.start, 0),
                f"play-{key}",
                icon=":material/play_arrow:",
                on_click=play,
                args=(row.run, row.start, row.end),
            )
            judge = shown.context.project.judge
            for label, answer in answers.items():
                st.button(label, f"{answer}-{key}", on_click=judge, args=(row, answer))

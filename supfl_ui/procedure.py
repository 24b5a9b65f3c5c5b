"""The sections of the Procedure page in their order, its downloads, and the clips that it plays.

The section that finds and names steps with no marks is in `naming`.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from html import escape
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from supfl_core import plots
from supfl_core.base.text import counted, duration, timestamp
from supfl_core.export.pages import stills
from supfl_core.export.report import Document
from supfl_core.procedure.findings import CERTAIN, KIND_TITLES
from supfl_core.procedure.groups import EXPLANATION, Groups, Pair, columns_of, signed
from supfl_core.project.project import Decision
from supfl_core.system.escaping import safe_name
from supfl_core.views import View
from supfl_ui.frame import navigation
from supfl_ui.frame.playback import player_url
from supfl_ui.frame.widgets import cards, chart, download, md, needs, step_chips
from supfl_ui.results import TaskResults, large_export
from supfl_ui.server.mounting import mount

_WIDTHS = (5, 3)
_MOST_VARIANTS, _MOST_NAMED, _MOST_TIMELINES = 5, 4, 60
_CLIPS = 6
_WHICH = {"clearest": "The clearest", "shortest": "The shortest", "longest": "The longest"}
_STEP_FORMATS = {"reel": "As one reel", "clips": "As clips"}
_STYLE = """<style>
.figures { width: 100%; border-collapse: collapse; font-size: .9rem; }
.figures :is(td, th) { padding: .2rem .4rem; border-bottom: 1px solid #8884; text-align: right; }
.figures :is(td, th) + * { white-space: nowrap; }
.figures :is(td, th):first-child { text-align: left; overflow-wrap: anywhere; }
</style>"""
_AT_ONCE = 12
_LISTS = {"sure": "Findings", "hints": "Hints", "dismissed": "Dismissed"}
_ABOUT = {
    "sure": "A step is called skipped, repeated, out of order or slow only if a person gave the "
    "steps, or confirmed a hint.",
    "hints": "Most steps that were not found were done. About one “Slow” in four is false, and "
    "most slow steps are missed.",
    "dismissed": "The reports leave these out.",
}
_DOWNLOADS = {
    "Report": ("report.html", Document.html),
    "Times and findings": ("report.csv", Document.csv),
    "Work instruction": ("instruction.html", Document.instruction_html),
    "Instruction as Markdown": ("instruction.md", Document.instruction_markdown),
}
_LEAST_SECONDS = 2.0  # A step that is missing has a moment of no length.


def times(shown: TaskResults) -> None:
    report, steps = shown.report, shown.report.steps["name"]
    document = Document(report, workspace=shown.context.workspace)
    captions = (
        f"<b>{number}. {escape(step)}</b><br>{duration(usual)}, in {counted(count, 'run')}"
        for number, (step, count, usual, *_) in enumerate(report.steps.to_numpy(), 1)
    )
    cards(
        "steps", (document.picture(step, 150) for step in steps), captions, steps.map(shown.colours)
    )
    figure, side = st.columns(_WIDTHS, gap="medium")
    with figure:
        clickable(plots.step_times(report, shown.steps), "times")
    with side:
        chosen_clip(
            shown,
            "A point is one run's total time in a step, the line is the median, and the band "
            "holds the middle half. Click a point to play that run there.",
        )


def one_step(shown: TaskResults) -> None:
    report, project = shown.report, shown.context.project
    left, middle, right = st.columns([3, 2, 4], vertical_alignment="bottom")
    with left:
        step = navigation.chooser("step", "Step", report.order)
    with middle:
        which = navigation.chooser("which", "Runs", _WHICH)
    with right:
        _export_step(shown, step)
    own = report.times[report.times["step"] == step]
    examples = own.sort_values("seconds", ascending=which == "shortest", kind="stable")
    if which == "clearest":
        examples = report.examples(step, _CLIPS).merge(own[["run", "seconds"]])
    stretches = [
        (each.run, each.start, each.end, f"{each.run} · {duration(each.seconds)} in all ·")
        for each in examples.head(_CLIPS).itertuples()
    ]
    side_by_side(shown, stretches, "step-clips")

    def save() -> None:
        project.set_note(step, st.session_state[key])
        st.toast("The note is saved.")

    key = f"note-{step}"
    st.session_state[key] = project.notes.get(step, "")
    st.text_area("A note on this step, for the work instruction", key=key, on_change=save)


def _export_step(shown: TaskResults, step: str) -> None:
    having = set(shown.report.times["video"][shown.report.times["step"] == step])
    videos = [video for video in shown.context.task.videos if video.path and video.name in having]
    if not videos:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        format = navigation.chooser("format", "Export every instance", _STEP_FORMATS)
        start = st.button("Make the file", icon=":material/movie:")
    summaries = [shown.summaries[video.name] for video in videos]
    large_export(shown.context, summaries, start, format, step)


def order(shown: TaskResults) -> None:
    figure, side = st.columns(_WIDTHS, gap="medium")
    with figure:
        chart(plots.step_order(shown.report, shown.steps), "order")
    variants = shown.report.variants
    with side:
        st.caption(
            "How often the row's step is followed by the column's. The usual way runs just above "
            "the dots. Numbers further up jump ahead, and those below go back."
        )
        if len(variants) > 1 and variants["count"].max() == 1:
            st.markdown("**No two runs have quite the same order.**")
            return
        st.markdown(f"**The commonest of {counted(len(variants), 'order')}**")
        for steps, count, own in variants.to_numpy()[:_MOST_VARIANTS]:
            names = ", ".join(own[:_MOST_NAMED]) + ", …" * (count > _MOST_NAMED)
            with st.container(border=True, gap="xxsmall"):
                st.markdown(f"**{counted(count, 'run')}** :gray[{md(names)}]")
                st.html(step_chips(shown.colours, steps, " → "))


def asked_comparison(shown: TaskResults) -> tuple[Groups, Pair] | None:
    """What the address asks for, or else the first on offer, with its pair of groups."""
    if not (columns := _columns(shown)):
        return None
    comparison = Groups(shown.report, navigation.one_of("by", columns))
    if comparison.is_trend:
        return comparison, comparison.pairs[0]
    group = navigation.one_of("group", comparison.names)
    return comparison, (group, navigation.one_of("against", _others(comparison.names[::-1], group)))


def groups(shown: TaskResults) -> None:
    if not (asked := asked_comparison(shown)):
        needs(
            "To compare groups, say who made each recording, or on which day, or anything else. "
            "Do so on Home, or in a recordings.csv in the task's folder.",
            page="home",
        )
        return
    comparison, pair = asked
    first, second, third = st.columns(3)
    with first:
        navigation.chooser("by", "Compare by", _columns(shown))
    if not comparison.is_trend:
        with second:
            navigation.chooser("group", "Group", comparison.names)
        with third:
            navigation.chooser("against", "Against", _others(comparison.names[::-1], pair[0]))
    table = comparison.in_words(pair)
    st.markdown(f"**{md(table.notes[0])}**")
    figure, side = st.columns(_WIDTHS, gap="medium")
    with figure:
        chart(plots.group_differences(shown.report, comparison.by, pair, shown.steps), "groups")
    with side:
        _table(shown, table.header, table.rows)
        st.caption(EXPLANATION)


def runs(shown: TaskResults) -> None:
    """Two runs held against each other, and below them all."""
    report = shown.report
    names = [run.name for run in report.runs.values() if run.familiar]
    figure, side = st.columns(_WIDTHS, gap="medium")
    with side.container():
        chosen_clip(shown, "Click a step to play it. A faint band joins one that changed places.")
    with figure:
        if len(names) > 1:
            left, right = st.columns(2)
            with left:
                first = navigation.chooser("first", "First run", names)
            with right:
                second = navigation.chooser("second", "Second run", _others(names, first))
            clickable(plots.aligned_runs(report, first, second, shown.steps), "aligned")
            pairs = report.align(first, second)[["step", "first_seconds", "second_seconds"]]
            rows = [
                (step, *(duration(own) if own else "" for own in (a, b)), signed(b - a))
                for step, a, b in pairs.fillna(0).to_numpy()
            ]
            with side:
                _table(shown, ("Step", "First", "Second", "Difference"), rows)
        shown.legend()
        start = (
            names.index(navigation.one_of("first", names)) if len(names) > _MOST_TIMELINES else 0
        )
        listed = names[start : start + _MOST_TIMELINES]
        clickable(plots.run_timelines(report, listed, shown.steps), "all-runs")
        if len(listed) < len(names):
            st.caption(f"{len(listed)} of {len(names)} runs, starting at the first run above.")


def _table(shown: TaskResults, header: Iterable[str], rows: Iterable[Sequence[str]]) -> None:
    """Each row is a step and its figures, which no long name can push out of view."""
    head = "".join(f"<th>{title}</th>" for title in header)
    body = "".join(
        f"<tr><td>{'</td><td>'.join([step_chips(shown.colours, [step]), *figures])}</td></tr>"
        for step, *figures in rows
    )
    st.html(f'<table class="figures"><tr>{head}</tr>{body}</table>{_STYLE}')


def _columns(shown: TaskResults) -> list[str]:
    return columns_of(run.video for run in shown.report.runs.values() if run.familiar)


def _others(names: Iterable[str], but: str) -> list[str]:
    return [name for name in names if name != but]


def findings(shown: TaskResults) -> None:
    project, report = shown.context.project, shown.report
    reviewed = project.reviewed(report)
    answers = project.answers(reviewed)
    lists = {
        name: [(row, answers[row.Index]) for row in table.itertuples()]
        for name, table in (("sure", reviewed.sure_findings), ("hints", reviewed.hints))
    }
    answered = zip(report.findings.itertuples(), project.answers(report), strict=True)
    lists["dismissed"] = [(row, answer) for row, answer in answered if answer == "dismissed"]
    main, side = st.columns([5, 3], gap="medium")
    with main:
        titles = {name: f"{title} · {len(lists[name])}" for name, title in _LISTS.items()}
        chosen = navigation.switch("list", "Findings", titles)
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


def _finding(shown: TaskResults, row: Any, given: Decision | None) -> None:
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


def downloads(shown: TaskResults) -> None:
    """The buttons come with a new run of the page, so a note that was just typed is saved first."""
    menu = st.popover("Download", icon=":material/download:", key="download", on_change="rerun")
    if not menu.open:
        return
    context, task, asked = shown.context, shown.context.task, asked_comparison(shown)
    by, pair = (asked[0].by, asked[1]) if asked else (None, None)
    report = context.project.reviewed(shown.report)
    about = task.name, task.credit, shown.steps, context.workspace
    document = Document(report, *about, by, pair)
    with menu:
        for label, (name, write) in _DOWNLOADS.items():
            label, name = f"{label} (.{name.partition('.')[2]})", f"{safe_name(task.name)}-{name}"
            download(label, partial(write, document), name, icon=None, width="stretch")
        st.caption("Each file holds its own pictures. Notes are written under “One step”.")


# Playing stretches of runs. The one that was clicked last is in the address.


def play(run: str, start: float, end: float) -> None:
    for name, value in {"clip": run, "from": round(start, 3), "to": round(end, 3)}.items():
        navigation.show(name, value)


def open_section() -> None:
    """The clip belongs to the section that is left, and would play on in the next."""
    navigation.show("clip", None)
    navigation.show("section", st.session_state["section"])


def clickable(figure: go.Figure, key: str) -> None:
    """Draw a figure of `plots.procedure`, in which a click plays what it is on."""

    def clicked() -> None:
        for point in st.session_state[key].selection.points[-1:]:
            play(*point["customdata"])

    chart(figure, key, on_select=clicked, selection_mode="points")


def chosen_clip(shown: TaskResults, hint: str) -> None:
    run = shown.report.runs.get(st.query_params.get("clip", ""))
    start, end = navigation.parameter("from", float), navigation.parameter("to", float)
    if run is None or start is None or end is None or not 0 <= start <= end < 2 * run.end:
        st.caption(hint)
        return
    side_by_side(shown, [(run.name, start, end, run.name)], "clip", autoplay=True)
    navigation.link("mark", "Correct its steps", video=run.video.name, at=round(start, 3))


def side_by_side(
    shown: TaskResults,
    stretches: Sequence[tuple[str, float, float, str]],
    key: str,
    autoplay: bool = False,
) -> None:
    """Each stretch is a run's name, a start, an end and a title."""
    context, runs = shown.context, shown.report.runs
    videos = {runs[name].video.name: runs[name].video for name, *_ in stretches}
    if not any(video.path for video in videos.values()):
        lines = (f"- {md(title)} {timestamp(a)} to {timestamp(b)}" for _, a, b, title in stretches)
        st.markdown("\n".join(lines))
        st.caption("There is no video file to play, only features.")
        return
    with st.container():  # Notices of copies in the making come and go above the players.
        sources = {name: player_url(context, video) for name, video in videos.items()}
    made = []
    for name, start, end, title in stretches:
        video, poster = runs[name].video, ""
        room = max(_LEAST_SECONDS - (end - start), 0) / 2
        if not sources[video.name]:
            (poster,) = stills(video, [start], 270, context.workspace)
        start, end = float(max(start - room, 0)), float(min(end + room, video.duration))
        source = sources[video.name]
        made.append(
            {"title": title, "source": source, "start": start, "end": end, "poster": poster}
        )
    mount(View("clips", {"clips": made, "autoplay": autoplay}), key)

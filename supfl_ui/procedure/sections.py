"""The sections that show figures and clips: the steps, one of them, their order, groups, runs."""

from collections.abc import Iterable, Sequence
from html import escape

import streamlit as st

from supfl_core import plots
from supfl_core.base.text import counted, duration
from supfl_core.export.report import Document
from supfl_core.procedure.groups import EXPLANATION, Groups, Pair, columns_of, signed
from supfl_ui.frame import navigation
from supfl_ui.frame.text import md
from supfl_ui.frame.widgets import chart, needs, step_chips
from supfl_ui.procedure.playing import chosen_clip, clickable, side_by_side
from supfl_ui.summaries.exports import large_export
from supfl_ui.summaries.results import Shown

_WIDTHS = (5, 3)
_MOST_VARIANTS, _MOST_NAMED, _MOST_TIMELINES = 5, 4, 60
_CLIPS = 6
_WHICH = {"clearest": "The clearest", "shortest": "The shortest", "longest": "The longest"}
_STEP_FORMATS = {"reel": "As one reel", "clips": "As clips"}
_STYLE = """<style>
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(8.6rem, 1fr)); gap: .5rem; }
.cards figure { margin: 0; min-width: 0; font-size: .85rem; line-height: 1.3; }
.cards img { display: block; width: 100%; max-height: 8rem; object-fit: contain; }
.cards figcaption { border-top: 4px solid; padding-top: .2rem; }
.cards b { display: block; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.figures { width: 100%; border-collapse: collapse; font-size: .9rem; }
.figures :is(td, th) { padding: .2rem .4rem; border-bottom: 1px solid #8884; text-align: right; }
.figures :is(td, th) + * { white-space: nowrap; }
.figures :is(td, th):first-child { text-align: left; overflow-wrap: anywhere; }
</style>"""


def times(shown: Shown) -> None:
    report, cards = shown.report, []
    pictures = Document(report, workspace=shown.context.workspace)
    for number, (step, count, usual, *_) in enumerate(report.steps.to_numpy(), 1):
        cards.append(
            f'<figure title="{escape(step)}">{pictures.image(step, 150)}'
            f'<figcaption style="border-color: {shown.colours[step]}"><b>{number}. {escape(step)}'
            f"</b>{duration(usual)}, in {counted(count, 'run')}</figcaption></figure>"
        )
    st.html(f'<div class="cards">{"".join(cards)}</div>{_STYLE}')
    figure, side = st.columns(_WIDTHS, gap="medium")
    with figure:
        clickable(plots.step_times(report, shown.steps), "times")
    with side:
        chosen_clip(
            shown,
            "A point is one run's total time in a step, the line is the median, and the band "
            "holds the middle half. Click a point to play that run there.",
        )


def one_step(shown: Shown) -> None:
    report, project = shown.report, shown.context.project
    left, middle, right = st.columns([3, 2, 4], vertical_alignment="bottom")
    with left:
        step = _choice("step", "Step", report.order)
    with middle:
        which = _choice("which", "Runs", _WHICH)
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


def _export_step(shown: Shown, step: str) -> None:
    having = set(shown.report.times["video"][shown.report.times["step"] == step])
    videos = [video for video in shown.context.task.videos if video.path and video.name in having]
    if not videos:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        format = _choice("format", "Export every instance", _STEP_FORMATS)
        start = st.button("Make the file", icon=":material/movie:")
    summaries = [shown.summaries[video.name] for video in videos]
    large_export(shown.context, summaries, start, format, step)


def order(shown: Shown) -> None:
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


def asked_comparison(shown: Shown) -> tuple[Groups, Pair] | None:
    """What the address asks for, or else the first on offer, with its pair of groups."""
    if not (columns := _columns(shown)):
        return None
    comparison = Groups(shown.report, navigation.one_of("by", columns))
    if comparison.is_trend:
        return comparison, comparison.pairs[0]
    group = navigation.one_of("group", comparison.names)
    return comparison, (group, navigation.one_of("against", _others(comparison.names[::-1], group)))


def groups(shown: Shown) -> None:
    if not (asked := asked_comparison(shown)):
        message = (
            "To compare groups, say who made each recording, or on which day, or anything else. "
            "Do so on Home, or in a recordings.csv in the task's folder."
        )
        needs(message, "home")
        return
    comparison, pair = asked
    first, second, third = st.columns(3)
    with first:
        _choice("by", "Compare by", _columns(shown))
    if not comparison.is_trend:
        with second:
            _choice("group", "Group", comparison.names)
        with third:
            _choice("against", "Against", _others(comparison.names[::-1], pair[0]))
    table = comparison.in_words(pair)
    st.markdown(f"**{md(table.notes[0])}**")
    figure, side = st.columns(_WIDTHS, gap="medium")
    with figure:
        chart(plots.group_differences(shown.report, comparison.by, pair, shown.steps), "groups")
    with side:
        _table(shown, table.header, table.rows)
        st.caption(EXPLANATION)


def runs(shown: Shown) -> None:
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
                first = _choice("first", "First run", names)
            with right:
                second = _choice("second", "Second run", _others(names, first))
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


def _table(shown: Shown, header: Iterable[str], rows: Iterable[Sequence[str]]) -> None:
    """Each row is a step and its figures, which no long name can push out of view."""
    head = "".join(f"<th>{title}</th>" for title in header)
    body = "".join(
        f"<tr><td>{'</td><td>'.join([step_chips(shown.colours, [step]), *figures])}</td></tr>"
        for step, *figures in rows
    )
    st.html(f'<table class="figures"><tr>{head}</tr>{body}</table>{_STYLE}')


def _columns(shown: Shown) -> list[str]:
    return columns_of(run.video for run in shown.report.runs.values() if run.familiar)


def _others(names: Iterable[str], but: str) -> list[str]:
    return [name for name in names if name != but]


def _choice(name: str, label: str, offered: Iterable[str]) -> str:
    """A select box whose value is in the address. A dict gives the values their titles."""
    titles = offered if isinstance(offered, dict) else {value: value for value in offered}
    navigation.chooser(name, label, titles, chosen := navigation.one_of(name, titles))
    return chosen

"""How a training ended, how good the model in use is, and what to do next."""

from html import escape

import streamlit as st

from supfl_core.marking.colours import NEUTRAL, step_colours
from supfl_core.methods.verdict import IDLE_QUESTION, Verdict
from supfl_core.project.jobs import Job
from supfl_core.project.training import retrain, why_no_verdict, worth_marking
from supfl_ui.frame.context import Context
from supfl_ui.frame.jobs import watch
from supfl_ui.frame.navigation import choose, page_button
from supfl_ui.frame.questions import keep
from supfl_ui.frame.text import md
from supfl_ui.train.curves import FOLLOWED

_STYLE = """<style>
.st-key-verdict h3 { font-size: 1.55rem; padding-top: 0; }
.verdict-scale { position: relative; height: 10px; margin: 1.5rem 0; background: #8883; }
.verdict-scale > * { position: absolute; height: 100%; }
.verdict-scale b { width: 3px; height: 18px; top: -4px; background: currentColor; }
.verdict-scale small { transform: translateX(-50%); white-space: nowrap; }
.verdict-steps { max-height: 36rem; overflow-y: auto; font-size: .85rem; }
.verdict-steps table { width: 100%; border-collapse: collapse; white-space: nowrap; }
.verdict-steps tr { border-bottom: 1px solid #8883; text-align: left; }
.verdict-steps :is(th, td) { padding: .2rem .35rem; overflow: hidden; text-overflow: ellipsis; }
.verdict-steps td:is(:nth-child(1), :nth-child(4)) { max-width: 0; width: 34%; }
</style>"""


def training_outcome(context: Context, job: Job | None) -> None:
    """Say how the last training ended, and put the model to use if the user has waited for it."""
    if job is None:
        return
    status, model = watch(job, "Training"), context.project.model_of(job)
    if status.state == "stopped" and status.result is None:
        st.info("Training was stopped before it had learned anything, so no model was saved.")
    if model is None:
        return
    if st.session_state.pop(FOLLOWED, None) == job.id:
        st.session_state["just-trained"] = job.id
        choose(model=model.id)
        st.rerun()
    saved = f"is saved as **{md(model.title)}**."
    if status.state == "stopped":
        st.success(f"Stopped. What it has learned so far {saved}", icon=":material/check_circle:")
    elif st.session_state.pop("just-trained", None) == job.id:
        st.toast(f"Training is done, and the model {saved}", icon=":material/check_circle:")


def verdict_of_model(context: Context) -> None:
    model = context.model
    if not context.method.learns:
        if context.task.annotated:
            st.markdown("No trained model is in use. Train one, and its verdict appears here.")
        return
    cautions = context.project.cautions(model, context.task)
    title = f"**{md(model.title)}** {' '.join(f':orange-badge[{words}]' for words in cautions)}"
    if (verdict := context.method.verdict) is None:
        st.markdown(f"Model {title}")
        st.info(md(why_no_verdict(context.method, model.facts.stopped)), icon=":material/info:")
        with st.container(horizontal=True):
            _ways_to_results(context)
        return
    if verdict.warning:
        st.error(f"#### {verdict.warning} Do not rely on its steps.", icon=":material/warning:")
    figures, steps = st.columns([6, 7], gap="medium")
    with figures:
        with st.container(gap="xsmall", key="verdict"):
            st.markdown(f"Model {title}")
            st.subheader(md(verdict.headline), anchor=False)
            st.html(_STYLE + _scale(verdict))
            st.markdown(md(" ".join(verdict.reasons[:-1])))
            st.caption(md(verdict.reasons[-1]))
        _next(context, verdict)
    with steps:
        if verdict.idle_unclear and context.video.has_idle is None:
            _ask_about_idle_time(context)
        st.html(_table(verdict, step_colours(context.step_names)))


def _next(context: Context, verdict: Verdict) -> None:
    to_mark = None if verdict.enough else _to_mark(context.key, context)
    with st.container(border=True, gap="xsmall"):
        first, *others = map(md, verdict.advice(to_mark))
        st.markdown("  \n".join([f"**{first}**", *others]))
        with st.container(horizontal=True, gap="xsmall"):
            if to_mark:
                page_button("mark", "Mark it", primary=True, video=to_mark)
            elif verdict.enough:
                page_button("mark", "Review", primary=True, review=1)
            _ways_to_results(context)


def _ways_to_results(context: Context) -> None:
    page_button("summaries", "See all videos")
    page_button("explore", "Explore its picks", lead="intervals")


@st.cache_data(max_entries=32, show_spinner=False)
def _to_mark(key: object, _context: Context) -> str | None:
    tested = [name for name, role in _context.roles.items() if role == "test"]
    return worth_marking(_context.method, _context.task, tested)


def _ask_about_idle_time(context: Context) -> None:
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"**{IDLE_QUESTION}** The marks cannot tell. It trains again with your answer.")
        with st.container(horizontal=True, gap="xsmall"):
            for label, idle in (("Yes, there are pauses", True), ("No pauses", False)):
                if st.button(label):
                    keep(idle=idle)
                    retrain(context.project, {**context.source, "idle": idle})
                    st.rerun()


def _scale(verdict: Verdict) -> str:
    """The range on a line from 0 to 100%, with the model named above it and the guess below."""
    width, colour = (
        verdict.high - verdict.low,
        "#009E73" if verdict.low > verdict.guess else "#D55E00",
    )
    band = f'<i style="left: {verdict.low:.1%}; width: {width:.1%}; background: {colour}"></i>'
    ticks = "".join(
        f'<b style="left: {share:.1%}"></b>'
        f'<small style="left: {min(max(share, 0.06), 0.94):.1%}; {side}">{name} {share:.0%}</small>'
        for name, share, side in (
            ("model", verdict.named_right, "top: -24px"),
            ("guess", verdict.guess, "top: 13px"),
        )
    )
    return f'<div class="verdict-scale" aria-hidden="true">{band}{ticks}</div>'


def _table(verdict: Verdict, colours: dict[str, str]) -> str:
    header, rows = verdict.table()
    lines = ["".join(f"<th>{title}</th>" for title in header)]
    shares, places = verdict.steps["named_right"].fillna(0), [*colours, *verdict.steps["step"]]
    pairs = sorted(zip(rows, shares, strict=True), key=lambda pair: places.index(pair[0][0]))
    for (name, right, *rest), share in pairs:
        colour = colours.get(name, NEUTRAL)
        bar = f"background: linear-gradient(90deg, {colour}66 {share:.0%}, transparent 0)"
        weight = "bold" if name == verdict.weak_step else "normal"
        lines.append(
            f'<td style="font-weight: {weight}" title="{escape(name)}">'
            f'<span style="color: {colour}">■</span> {escape(name)}</td>'
            f'<td style="{bar}">{right}</td>'
            + "".join(f'<td title="{cell}">{cell}</td>' for cell in map(escape, rest))
        )
    table = "".join(f"<tr>{line}</tr>" for line in lines)
    return f'<div class="verdict-steps" tabindex="0"><table>{table}</table></div>'

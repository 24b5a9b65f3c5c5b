"""The parts of the Train page, from the top: the form, the verdict, the models and the curves."""

from collections.abc import Sequence
from dataclasses import fields
from datetime import datetime
from functools import partial
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args, get_type_hints

import streamlit as st

from supfl_core import plots
from supfl_core.base.errors import AmbiguousError
from supfl_core.base.notes import listed
from supfl_core.base.progress import Epoch
from supfl_core.base.text import brief, counted
from supfl_core.datasets.extraction import ready_to_train
from supfl_core.datasets.request import check_offered
from supfl_core.learning.settings import PRESETS
from supfl_core.marking.colours import NEUTRAL, step_colours
from supfl_core.methods.registry import DEFAULT_METHOD, METHODS, make_method, method_class
from supfl_core.methods.verdict import IDLE_QUESTION, Verdict
from supfl_core.project.jobs import Job, Status
from supfl_core.project.models import ModelEntry, first_that_fits, open_model
from supfl_core.project.project import Project
from supfl_core.project.training import retrain, train, training_plan, why_no_verdict
from supfl_core.project.uploads import check_quota, store_upload
from supfl_core.system.outputs import unrecorded
from supfl_core.views import View
from supfl_ui.frame.context import Context
from supfl_ui.frame.jobs import was_awaited, watch
from supfl_ui.frame.navigation import choose, page_button
from supfl_ui.frame.questions import keep
from supfl_ui.frame.shell import messages
from supfl_ui.frame.widgets import chart, download, md, message
from supfl_ui.server import access
from supfl_ui.server.mounting import mount

_FEWEST_TO_HOLD_OUT = 8
_TITLES = {
    "lam": "Training λ",
    "rho_medoid": "Weight of the medoid loss",
    "rho_inter": "Weight ρ of the inter-cluster loss",
    "rho_intra": "Weight ρ of the intra-cluster loss",
}
_VERDICT_STYLE = """<style>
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
_PANELS = {
    "Losses": "Lower is better.",
    "Violated conditions": "Theorem 1's inequalities that fail.",
    "Validation": "Scores on videos that this run does not train on.",
}


def training_form(context: Context, busy: bool) -> None:
    """One row, so that the verdict below it is in view."""
    row = st.container(horizontal=True, vertical_alignment="center")
    # A model that knows all the marks leads to another step than training it again.
    is_due = not context.model.modified or context.project.cautions(context.model, context.task)
    kind: Any = "primary" if is_due else "secondary"
    start = row.button("Train", type=kind, icon=":material/play_arrow:", disabled=busy)
    with row.popover("Settings"):
        names = [name for name, entry in METHODS.items() if entry.learns]
        with st.container(horizontal=True, vertical_alignment="bottom"):
            method = st.selectbox(
                "Method",
                names,
                names.index(DEFAULT_METHOD),
                format_func=lambda name: f"{name} · {METHODS[name].about}",
            )
            seed = st.number_input("Seed", min_value=0, width=130)
        plan = _plan_widgets(context)
        settings = _settings_widgets(method)
    videos = training_plan(context.task, **plan)
    sources = " and ".join(videos.learns_from(method_class(method)))
    unseen = f" It leaves {counted(len(videos.test), 'test video')} unseen." if videos.test else ""
    row.caption(f"It learns from {sources}, with {method}.{unseen}")
    if (signals := ready_to_train(context.task).spec.signals) != context.task.spec.signals:
        st.caption(
            "The backbone has yet to see the marked videos, so a model that you train now learns "
            f"from {md(listed(signals))} alone. Train again when the features are extracted."
        )
    if start:
        make_method(method, seed, **settings)  # Refuse bad settings here, not in the worker.
        context.start_job("train", train, method=method, seed=seed, settings=settings, plan=plan)


def _plan_widgets(context: Context) -> dict[str, Any]:
    task = context.task
    if task.splits:
        return {"split": st.selectbox("Split", sorted(task.splits), width=100)}
    labelled = sum(video.steps is not None for video in task.videos)
    hold_out = st.checkbox(
        "Keep test videos back",
        labelled >= _FEWEST_TO_HOLD_OUT,
        help="Leaves 15% of the videos out, for honest scores. With few videos, train on all.",
    )
    return {"hold_out": hold_out}


def _settings_widgets(method: str) -> dict[str, Any]:
    """A widget per field of the method's settings. Returns those that were changed."""
    settings_type = method_class(method).settings_type
    types, changed = get_type_hints(settings_type), {}
    for i, field in enumerate(fields(settings_type)):
        if i % 4 == 0:
            columns = st.columns(4, vertical_alignment="bottom")
        with columns[i % 4]:
            value = _widget(f"{method}-{field.name}", field.name, types[field.name], field.default)
        if value != field.default:
            changed[field.name] = value
    return changed


def _widget(key: str, name: str, kind: Any, default: Any) -> Any:
    title = _TITLES.get(name, name.replace("_", " ").capitalize())
    kinds = get_args(kind) if default is None else (kind,)
    if name == "preset":
        return st.selectbox(title, PRESETS, key=key, help="“paper” has the paper's settings.")
    if bool in kinds and default is None:
        words = {None: "automatic", True: "on", False: "off"}
        return st.selectbox(title, words, format_func=words.__getitem__, key=key)
    if bool in kinds:
        return st.toggle(title, default, key=key)
    number: dict[str, Any] = {"key": key, "placeholder": "automatic"}
    if int in kinds:
        return st.number_input(title, 0, value=default, **number)
    if float in kinds:
        value = None if default is None else float(default)
        return st.number_input(title, 0.0, value=value, format="%g", **number)
    return default


# The verdict, and what to do next


def training_outcome(context: Context, job: Job | None) -> None:
    """Say how the last training ended, and put the model to use if the user has waited for it."""
    if job is None:
        return
    status, model = watch(job, "Training"), context.project.model_of(job)
    if status.state == "stopped" and status.result is None:
        st.info("Training was stopped before it had learned anything, so no model was saved.")
    if model is None:
        return
    saved, icon = f"is saved as **{md(model.title)}**.", ":material/check_circle:"
    if status.state == "stopped":
        st.success(f"Stopped. What it has learned so far {saved}", icon=icon)
    if was_awaited(job):
        if status.state == "done":
            st.toast(f"Training is done, and the model {saved}", icon=icon)
        choose(model=model.id)
        st.rerun()


def verdict_of_model(context: Context) -> None:
    model = context.model
    if not context.method.learns:
        if context.task.annotated:
            st.markdown("No trained model is in use. Train one, and its verdict appears here.")
        return
    title = f"Model **{md(model.title)}** {_badges(context, model)}"
    if (verdict := context.method.verdict) is None:
        st.markdown(title)
        st.info(md(why_no_verdict(context.method, model.facts.stopped)), icon=":material/info:")
        with st.container(horizontal=True):
            _ways_to_results(context)
        return
    if verdict.warning:
        st.error(f"#### {verdict.warning} Do not rely on its steps.", icon=":material/warning:")
    figures, steps = st.columns([6, 7], gap="medium")
    with figures:
        with st.container(gap="xsmall", key="verdict"):
            st.markdown(title)
            st.subheader(md(verdict.headline), anchor=False)
            st.html(_VERDICT_STYLE + _scale(verdict))
            st.markdown(md(" ".join(verdict.reasons[:-1])))
            st.caption(md(verdict.reasons[-1]))
        _next(context, verdict)
    with steps:
        if verdict.idle_unclear and context.video.has_idle is None:
            _ask_about_idle_time(context)
        st.html(_table(verdict, step_colours(context.step_names)))


def _badges(context: Context, model: ModelEntry) -> str:
    cautions = context.project.cautions(model, context.task)
    return " ".join(f":orange-badge[{words}]" for words in cautions)


def _next(context: Context, verdict: Verdict) -> None:
    tested = (name for name, role in context.roles.items() if role == "test")
    to_mark = None if verdict.enough else context.next_to_mark(but=tested)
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
    width = verdict.high - verdict.low
    colour = "#009E73" if verdict.low > verdict.guess else "#D55E00"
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


# The saved models


def saved_models(context: Context) -> None:
    for model in context.models.values():
        if model.path:
            _row(context, model, model.path)


def model_loader(context: Context) -> None:
    """The form keeps its file, so that a question about it can be answered in the same form."""
    with st.form("load-model", border=False):
        upload = st.file_uploader(
            "A model (.supfl), or embeddings from elsewhere (.npz or .h5, with an array per video)"
        )
        typed = st.text_input("Or its path. A folder with an array file per video works too.")
        array = None
        if question := st.session_state.get("which-array"):
            st.warning(message(question), icon=":material/help:")
            array = st.selectbox("Array", question.choices)
        if not st.form_submit_button("Load") or not (upload or typed.strip()):
            return
    st.session_state["which-array"] = None
    try:
        if upload:
            check_quota(upload.size, context.workspace)
            upload.seek(0)
            with TemporaryDirectory() as folder:
                _load(context, store_upload(upload.name, upload, Path(folder)), [folder], array)
        else:
            path = access.checked_path(typed, context.workspace)
            _load(context, path, access.allowed_folders(context.workspace), array)
    except AmbiguousError as error:
        st.session_state["which-array"] = error
    st.rerun()


def _load(context: Context, path: Path, within: list[str] | None, array: str | None) -> None:
    def tell(note: str) -> None:
        st.toast(message(brief(note)), duration="long")

    method = open_model(path, tell, within, array)
    if method.spec and method.spec.backbone and context.video.path:
        check_offered(method.spec.backbone, access.offered_backbones())
    else:
        # A model that fits no video of this task is refused, not saved.
        choose(video=first_that_fits(method, [context.video, *context.task.videos]).name)
    choose(model=context.project.add_model(method, path.stem).name)


def _row(context: Context, model: ModelEntry, path: Path) -> None:
    in_use = model == context.model
    when = datetime.fromtimestamp(model.modified / 1e9).strftime("%Y-%m-%d %H:%M")
    origin = f"saved {when}" if model.modified else "comes with SupFL"

    def file() -> bytes:
        """The model with the names that its steps have now."""
        method = Project(context.project.task, context.workspace, model).load()
        with TemporaryDirectory() as folder, unrecorded():
            return method.save(Path(folder, "model.supfl")).read_bytes()

    with st.container(horizontal=True, vertical_alignment="center"):
        words = f"**{md(model.title)}** :gray[{origin}] {_badges(context, model)}"
        st.markdown(words, width="stretch")
        label, use = "In use" if in_use else "Use", partial(choose, model=model.id)
        st.button(label, key=f"use-{model.id}", disabled=in_use, on_click=use)
        download("Download", file, path.name, key=f"download-{model.id}")
        menu = st.popover("Change", key=f"change-{model.id}", disabled=not model.modified)
    if model.modified:
        with menu, messages():
            _change(context, model)


def _change(context: Context, model: ModelEntry) -> None:
    def changed(new: str | None) -> None:
        if model == context.model:
            choose(model=new)
        st.rerun()

    with st.form(f"rename-{model.id}", border=False):
        name = st.text_input("Name", model.title, max_chars=100)
        if st.form_submit_button("Rename"):
            changed(context.project.rename_model(model, name).name)
    if st.button("Delete for good", key=f"delete-{model.id}", icon=":material/delete:"):
        context.project.delete_model(model)
        changed(None)


# The curves


def follow_training(job: Job) -> None:
    def live_curves(status: Status) -> None:
        if history := status.details.get("history"):
            _curves([Epoch(**epoch) for epoch in history], live=True)

    watch(job, f"Training {job.arguments['method']}", show=live_curves)


def saved_curves(context: Context) -> None:
    if context.method.history:
        st.subheader("How it learned", anchor=False)
        _curves(context.method.history)
    if worth := context.method.signal_worth:
        lines = (
            f"\n- The signal **{md(name)}**: {alone:.1%} alone, and {without:.1%} without it."
            for name, (alone, without) in worth.items()
        )
        st.markdown("**What each signal is worth**\n" + "".join(lines))
        st.caption(
            "Held-out marks that were named right when the same networks were given fewer signals. "
            "Trained on just those, they may do better."
        )


def _curves(history: Sequence[Epoch], live: bool = False) -> None:
    drawn = plots.loss_curves, plots.violation_curves, plots.validation_curves
    for column, (title, note), plot in zip(st.columns(3), _PANELS.items(), drawn, strict=True):
        with column:
            figure = plot(history)
            st.markdown(f"**{title}**  \n:small[{note if figure.data else 'None in this run.'}]")
            if figure.data and live:  # The user's zoom and hidden lines outlast each update.
                mount(View("live_chart", figure.update_layout(uirevision=1).to_json()), title)
            elif figure.data:
                chart(figure, f"curves-{title}")

"""Steps found with no marks: the job, and rows of pictures to name, merge, split or drop."""

from collections.abc import Callable
from functools import partial
from html import escape

import streamlit as st

from supfl_core import plots
from supfl_core.base.content import fingerprint
from supfl_core.base.errors import InputError, SupFLError
from supfl_core.base.notes import listed
from supfl_core.base.text import counted, duration, timestamp
from supfl_core.export.pages import stills
from supfl_core.marking.files import sheet_files
from supfl_core.marking.steps import Steps
from supfl_core.methods.discovery.method import MOST_STEPS, DiscoveredSteps, suggest_steps
from supfl_core.project.training import discover, keep_as_marks
from supfl_ui.frame import navigation
from supfl_ui.frame.context import Context
from supfl_ui.frame.jobs import was_awaited, watch
from supfl_ui.frame.widgets import cards, chart, md, message
from supfl_ui.results import TaskResults

_PICTURES, _TIMELINES = 6, 8
_Row = tuple[str, list[str], list[str]]  # A step's figures in words, its pictures, their captions.


def steps(context: Context) -> None:
    if job := context.last_job("discover"):
        if watch(job, "Finding the steps").state == "running":
            return
        if (model := context.project.model_of(job)) and was_awaited(job):
            navigation.choose(model=model.id)
            st.rerun()
    if not (context.has_found_steps and isinstance(method := context.method, DiscoveredSteps)):
        _discovery_form(context, again=False)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"**{counted(len(method.steps), 'step')}**, found without marks. Name each once, and "
            "every video's steps and exports follow.",
            width="stretch",
        )
        _offer_undo(context)
        with st.popover("Find again"):
            _discovery_form(context, again=True)
        with st.popover("Keep as marks"):
            _marks_form(context, method)
    colours = plots.step_colours(context.step_names)
    where, refusal = st.session_state.pop("refused", ("", ""))
    with st.container():
        if refusal and where not in method.steps:
            st.error(refusal, icon=":material/error:")
    for number, (step, (words, pictures, captions)) in enumerate(_rows(context, method).items(), 1):
        with st.container(key=f"step-{number}", border=True):
            controls, examples = st.columns([5, 11])
            with controls.container(gap="xsmall"):
                _controls(context, method, step, number, words)
            with examples:
                cards("examples", pictures, captions, [colours[step]] * len(pictures))
            if where == step:
                st.error(refusal, icon=":material/error:")
    if context.video.path is None:  # With no pictures, a step is best known by when it comes.
        report = TaskResults(context).report
        chart(plots.run_timelines(report, list(report.runs)[:_TIMELINES], context.step_names))


def _discovery_form(context: Context, again: bool) -> None:
    task = context.task
    suggested = _suggested(context.task_key, context)
    advice = f"The recordings suggest about {counted(suggested, 'step')}, as a rule of thumb."
    if task.order:
        advice += f" order.txt lists {len(task.order)}, and that many get its names as a proposal."
    if not again:
        st.markdown(
            f"SupFL can look for the steps that these {counted(len(task.videos), 'recording')} "
            "share, with no marks at all. You then name each step once. A few marked videos "
            "usually give better steps."
        )
    with st.form("discover", border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            usual = min(len(task.order) or suggested, MOST_STEPS)
            count = st.number_input("Number of steps", 1, MOST_STEPS, usual, width=160)
            start = st.form_submit_button(
                "Find the steps", type="primary", icon=":material/search:"
            )
        st.caption(f"{advice} It makes a new model, and keeps this one." if again else advice)
    if start:
        context.start_job("discover", discover, count=count)


@st.cache_resource(max_entries=16, show_spinner="Counting the steps…")
def _suggested(key: str, _context: Context) -> int:
    return suggest_steps(_context.task.videos)


def _offer_undo(context: Context) -> None:
    """Of this model's steps alone. To undo a split is to go back to the model before it."""
    project, facts = context.project, context.model.facts
    now = project.steps()
    was_split = facts.split_from in context.models and facts.step_changes >= len(now.changes)
    own = {step.id for step in now.model.steps}
    last = [each for each in now.changes[-1:] if own & {step.id for step in each.before}]

    def undo() -> None:
        if was_split:
            project.delete_model(context.model)
            navigation.choose(model=facts.split_from)
        else:
            project.change_steps(Steps.undone)

    words = "The split" if was_split else md(last[0].words) if last else None
    action = partial(_trying, "", undo)
    st.button("Undo", icon=":material/undo:", help=words, disabled=not words, on_click=action)


def _controls(context: Context, method: DiscoveredSteps, step: str, place: int, words: str) -> None:
    project = context.project

    def change(edit: Callable[[Steps], Steps]) -> None:
        _trying(step, partial(project.change_steps, edit))

    def named(steps: Steps) -> Steps:
        holder = steps.find(" ".join(st.session_state[key].split()))
        if holder and holder.name != step and holder.name in set(method.steps) - {*method.proposed}:
            raise InputError(
                f"Another step is called {holder.name!r}. If they are one, merge them."
            )
        return steps.renamed(step, st.session_state[key], in_model=True)

    def split() -> None:
        navigation.choose(model=project.split_step(step, context.task.videos).name)

    # The key outlasts other steps' changes, or the next field would lose what is being typed.
    key = f"name-{context.model.id}-{step}"
    label = f"Name of step {place}"
    st.text_input(
        label,
        "" if project.steps().shown_as(step)[1].naming == "numbered" else step,
        max_chars=100,
        key=key,
        placeholder=f"{step}: type its name",
        on_change=partial(change, named),
        label_visibility="collapsed",
    )
    with st.container(horizontal=True, gap="small", vertical_alignment="center"):
        if step in method.proposed:
            st.badge("Proposed by order.txt", color="orange")
            confirm = partial(change, lambda steps: steps.renamed(step, step, in_model=True))
            st.button("Confirm", f"confirm-{key}", on_click=confirm, type="primary")
        if others := [other for other in method.steps if other != step]:
            with st.popover("Merge into", type="tertiary", key=f"merge-{key}"):
                for other in others:
                    merge = partial(change, partial(Steps.merged, name=step, into=other))
                    st.button(md(other), f"merge-{key}-{other}", on_click=merge, type="tertiary")
        st.button("Split", f"split-{key}", on_click=partial(_trying, step, split), type="tertiary")
        drop = partial(change, lambda steps: steps.dropped(step, in_model=True))
        hint = "Count it as idle time."
        st.button("Drop", f"drop-{key}", hint, drop, type="tertiary", disabled=not others)
    st.caption(words)


def _trying(step: str, action: Callable[[], object]) -> None:
    """A callback runs before the page is drawn, so a refusal waits for its place there."""
    try:
        action()
    except SupFLError as error:
        st.session_state["refused"] = step, message(error)


def _rows(context: Context, method: DiscoveredSteps) -> dict[str, _Row]:
    """In the usual order, each step's row. Naming keeps them."""
    grouping = [-1 if x.dropped else method.steps.index(x.name) for x in method.labels]
    edits = [path.stat().st_mtime_ns for path in sheet_files(context.project.work.folder)]
    videos, model = [video.name for video in context.task.videos], context.model
    key = fingerprint(context.source, videos, edits, model.path, model.modified, grouping)
    if st.session_state.get("step-rows", [None])[0] != key:
        shown = TaskResults(context)
        usual = dict.fromkeys([*shown.report.order, *method.steps])
        rows = {
            method.steps.index(step): _row(shown, step) for step in usual if step in method.steps
        }
        st.session_state["step-rows"] = key, rows
    return {method.steps[i]: row for i, row in st.session_state["step-rows"][1].items()}


def _row(shown: TaskResults, step: str) -> _Row:
    report, pictures, captions = shown.report, [], []
    if step not in report.order:
        return "No run has it.", [], []
    for example in report.examples(step, _PICTURES).itertuples():
        video = report.runs[example.run].video
        pictures += stills(video, [example.moment], 150, shown.context.workspace)
        captions.append(f"<small>{escape(example.run)} at {timestamp(example.moment, 0)}</small>")
    own = report.steps.set_index("name").loc[step]
    runs = f"In {own['runs']:.0f} of {counted(len(report.runs), 'run')}"
    return f"{runs}, usually for {duration(own['median_seconds'])}.", pictures, captions


def _marks_form(context: Context, method: DiscoveredSteps) -> None:
    names = [video.name for video in context.task.videos if not video.annotated]
    st.caption("A model that is trained on marks can say how sure it is, and what is normal.")
    chosen = st.multiselect("Videos whose steps look right", names, key="videos-to-keep")
    if st.button("Make marks", type="primary", disabled=not chosen):
        videos = [context.task.video(name) for name in chosen]
        marked = keep_as_marks(context.project.task, method, videos, context.workspace)
        if not marked:
            st.warning(f"No marks were made for {md(listed(chosen))}, so as to replace none.")
            return
        navigation.open_page("mark", video=marked[0])

"""The three parts of the DPP page."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import streamlit as st

from supfl_core.base.text import counted
from supfl_core.compare.dpp_sweep import against_likelihood, quick_dpp, sweep_stamp
from supfl_core.compare.estimates import FEWEST_VIDEOS
from supfl_core.datasets import pending
from supfl_core.dpp.synthetic import OperatingPoint, Trial, synthetic_omega_sweep, synthetic_study
from supfl_core.methods.baselines.dpp import SAMPLES, DppView, view_dpp
from supfl_core.methods.protocol import Method
from supfl_core.plots import dpp as plots
from supfl_core.project import targets
from supfl_core.project.jobs import Job, Status, jobs_of, start_job
from supfl_core.task import Task
from supfl_ui.frame.context import Context
from supfl_ui.frame.jobs import watch
from supfl_ui.frame.shell import messages
from supfl_ui.frame.widgets import chart, md, needs

_SEEDS = 8
_first_seed = st.cache_data(show_spinner="Running the study…")(synthetic_study)
_synthetic_sweep = st.cache_data(show_spinner="Fitting at each ω…")(synthetic_omega_sweep)


def study(context: Context) -> None:
    st.subheader("When the similarity is wrong", anchor=False)
    above = st.container()
    jobs = jobs_of(context.workspace, "dpp-study")
    start = partial(start_job, context.workspace, "dpp-study", targets.dpp_study, seeds=_SEEDS)
    done = _last_finished(f"Repeat with {_SEEDS} seeds", jobs, start)
    trials = [Trial(**row) for row in done.result] if done else _first_seed(1)
    leads = [trial.margin - trial.likelihood for trial in trials if trial.similarity == "too wide"]
    with above:
        chart(plots.margin_study(trials), key="dpp-study")
        st.caption(
            f"The paper's synthetic sets of 10 items, {counted(len(leads), 'seed')}. With too wide "
            "a similarity all items look alike, and the likelihood picks too few. There the margin "
            f"gains **{100 * sum(leads) / len(leads):.1f} points**."
        )


def sweep(context: Context) -> None:
    st.subheader("Precision against recall", anchor=False)
    above, done = st.container(), None
    if len(context.task.annotated) < 2:
        needs("Mark two videos or more to draw this curve for your task.", page="mark")
    elif not pending(context.task, context.workspace):
        start = partial(context.start_job, "dpp-sweep", targets.dpp_sweep)
        done = _last_finished("Draw it for this task", context.project.jobs("dpp-sweep"), start)
    if done:
        points = [OperatingPoint(**row) for row in done.result]
        with above:
            origin = _sweep_origin(context.task, done.details)
    else:
        points, origin = _synthetic_sweep(), "The paper's synthetic sets."
    with above:
        chart(plots.precision_recall(points), key="dpp-sweep")
        st.caption(
            f"{origin} In training a missed item costs ω and a wrong one costs 1. From the lowest "
            f"ω to the highest, the mean number of picks goes from **{points[1].picks:.1f} to "
            f"{points[-1].picks:.1f}**. {against_likelihood(points)}"
        )


def video(context: Context) -> None:
    method: Method[Any] | None
    if context.method.kernel:
        method, origin = context.method, f"The chosen model, {md(context.model.title)}."
    elif method := _quick(context.task_key, context.video.name, context):
        others = counted(len(method.trained_on), "other video")
        origin = (
            f"A large-margin DPP, fitted just now on {others}. "
            "Train dpp-lme, dpp-mle or dpplstm and choose it as the model to see that one."
        )
    else:
        origin = "No other video has marks to learn from, so all segments are equally good here."
    st.caption(origin)
    seed = st.session_state.setdefault("dpp-seed", 0)
    view = _view((context.key, context.video.name), seed, context, method)
    left, right = st.columns([2, 3], gap="large")
    with left:
        similarity = st.session_state.get("dpp-similarity", False)
        chart(plots.dpp_kernel(view, similarity), key="dpp-kernel")
        st.caption(
            "The kernel L is quality times similarity. Stripes are good segments. Blocks are "
            "segments that look alike, and so are seldom picked together."
        )
        st.toggle("Similarity alone", key="dpp-similarity")
    with right:
        chart(plots.dpp_samples(view, context.task.steps), key="dpp-samples")
        st.caption(
            "A segment's marginal is its chance of being in a sample. They add up to "
            f"{view.marginals.sum():.1f} picks, and greedy MAP takes that many. Least risk is the "
            f"one of {SAMPLES} samples that agrees best with the rest."
        )
        redraw = partial(st.session_state.update, {"dpp-seed": seed + 1})
        st.button("Draw new samples", icon=":material/casino:", on_click=redraw)


def _last_finished(label: str, jobs: list[Job], start: Callable[[], object]) -> Status | None:
    """Offer a job, follow it while it runs, and give the last of `jobs` that finished."""
    idle = not jobs or watch(jobs[-1]).state != "running"
    with messages():
        if idle and st.button(label, icon=":material/play_arrow:"):
            start()
            st.rerun()
    statuses = (job.status() for job in reversed(jobs))
    return next((status for status in statuses if status.result), None)


def _sweep_origin(task: Task, details: dict[str, Any]) -> str:
    """Say what a task's curve rests on, and warn if that has changed since."""
    if details["of"] != sweep_stamp(task):
        st.warning(
            "This curve is older than the task's videos or marks. Draw it again.",
            icon=":material/history:",
        )
    few = " So few can mislead." if details["scored"] < FEWEST_VIDEOS else ""
    return (
        f"Learned from {counted(details['learned'], 'video')} and scored on "
        f"**{counted(details['scored'], 'test video')}** of {md(task.name)}, "
        f"with picks matched to marks one to one.{few}"
    )


@st.cache_resource(max_entries=16, show_spinner="Fitting a DPP…")
def _quick(task_key: str, video_name: str, _context: Context) -> Method[Any] | None:
    return quick_dpp(_context.task, _context.video)


@st.cache_resource(max_entries=16, show_spinner=False)
def _view(key: Hashable, seed: int, _context: Context, _method: Method[Any] | None) -> DppView:
    return view_dpp(_context.video, _method, seed)

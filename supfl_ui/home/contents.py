"""What Home says about the open task."""

import statistics
from collections.abc import Sequence

import streamlit as st

from supfl_core import plots
from supfl_core.base.text import brief, counted, timestamp
from supfl_core.datasets import check_features
from supfl_core.signals.sources import origin_of
from supfl_core.task import Task
from supfl_core.teaching.demo_assets import demo_summary
from supfl_ui.frame.context import Context, forget_tasks
from supfl_ui.frame.extraction import offer_extraction
from supfl_ui.frame.navigation import page_button
from supfl_ui.frame.questions import reading_choices, table_roles
from supfl_ui.frame.storyboard import step_bars, storyboard
from supfl_ui.frame.text import md, message
from supfl_ui.frame.widgets import chart, step_chips
from supfl_ui.home.options import reading_options, signal_switches

_MOST_TIMELINES = 16


def demo_showcase(context: Context) -> None:
    summary, task = demo_summary(), context.task
    if reading_choices() or len(summary.assignment) != task.video(summary.video).n_segments:
        st.info(
            "The demo's example is not shown, because the demo is now read another way. Take "
            "back your choices below, or choose the demo's model, to see it again.",
            icon=":material/tune:",
        )
        next_step(context)
        return
    video = task.video(summary.video)
    st.markdown(
        "Here it has found the steps of a video that it never saw, after learning from one mark "
        "per step in a few others. A gap is idle time. The demo's videos are synthetic."
    )
    step_bars(video, summary, task.steps)
    storyboard(video, summary, task.steps, context.workspace)
    with st.container(horizontal=True):
        page_button("explore", "Explore this video", primary=True, video=video.name, model="demo")
        page_button("train", "Train a model")
        page_button("theory", "See why it works")


def next_step(context: Context) -> None:
    """Lead on to whatever this task needs next."""
    task = context.task
    st.subheader(md(task.name), anchor=False)
    ready = offer_extraction(task, context.source, context.workspace)
    has_model = any(model.path for model in context.models.values())
    with st.container(horizontal=True):
        if not task.annotated:
            label = "Name the steps" if has_model else "Find the steps that they share"
            if not has_model or context.has_found_steps:
                page_button("procedure", label, primary=ready, section="steps")
            page_button("mark", "Mark key-steps in a few videos")
        else:
            page_button("train", "Train a model", primary=ready and not has_model)
        if ready:
            label = "See the chapters" if has_model else "See chapters without training"
            page_button("summaries", label, primary=has_model and not context.has_found_steps)
            page_button("explore", "Explore a video")


def task_contents(context: Context) -> None:
    task = context.task
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader("What was read", anchor=False)
        st.button("Read again", icon=":material/refresh:", type="tertiary", on_click=forget_tasks)
    st.markdown(_overview(task))
    if task.order:
        kind = "Fixed order, each step once" if task.videos[0].order else "Usual order"
        st.markdown(f"**{kind}:** {' → '.join(map(md, task.order))}")
    signal_switches(task)
    for table in task.tables:
        title = f"Columns of {md(table.signal)}, as in {md(table.file)}"
        with st.expander(title, expanded=table is task.tables[0], icon=":material/table:"):
            table_roles(table)
    if task.notes:
        _notes(task.notes)
    reading_options(task)
    check_features(task)
    if task.steps:
        st.html(step_chips(plots.step_colours(task.steps), task.steps))
    if shown := task.annotated[:_MOST_TIMELINES]:
        chart(plots.timelines(shown, steps=task.steps), "annotations")
        if len(shown) < len(task.annotated):
            st.caption(f"The first {len(shown)} of {len(task.annotated)} annotated videos.")
    listing = st.expander(f"All {counted(len(task.videos), 'video')}", on_change="rerun")
    if listing.open:
        listing.dataframe(_video_table(task), hide_index=True)


def _notes(notes: Sequence[str]) -> None:
    lines = "\n".join(f"- {message(brief(note))}" for note in notes)
    st.info(f"**Decided while reading**\n{lines}", icon=":material/rule:")
    if long := [note for note in notes if brief(note) != note]:
        st.expander("The long notes in full").text("\n\n".join(long))


def _overview(task: Task) -> str:
    spec = task.spec
    length = timestamp(statistics.median(video.duration for video in task.videos), 0)
    segments = round(statistics.median(video.n_segments for video in task.videos))
    splits = f" It has {counted(len(task.splits), 'published split')}." if task.splits else ""
    return (
        f"**{counted(len(task.videos), 'video')}**, {len(task.annotated)} with steps or marks, and "
        f"**{counted(len(task.steps), 'named step')}**. A typical video lasts {length} and has "
        f"{counted(segments, 'segment')} of {spec.segment_frames / spec.fps:.2g} s, with features "
        f"from {origin_of(task.videos[0])} at {spec.backbone_fps or spec.fps:.3g} frames a second."
        f"{splits}"
    )


def _video_table(task: Task) -> list[dict[str, object]]:
    return [
        {
            "Video": video.name,
            "Seconds": round(video.duration, 1),
            "Segments": video.n_segments,
            "True steps": None if video.steps is None else len(video.steps),
            "Marks": len(video.marks),
            "Playable": video.path is not None,
        }
        for video in task.videos
    ]

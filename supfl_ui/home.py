"""Home: what was read and the next thing to do, how to read it otherwise, and other tasks."""

import statistics
import threading
from collections import defaultdict
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from supfl_core import plots
from supfl_core.base.annotations import Step
from supfl_core.base.signals import Signal
from supfl_core.base.summary import FoundStep, Summary
from supfl_core.base.text import brief, counted, timestamp
from supfl_core.base.video import Video
from supfl_core.datasets import DOWNLOADS, check_features
from supfl_core.marking.colours import ink_on, of_names
from supfl_core.marking.files import set_attributes
from supfl_core.procedure.groups import PERSON, values_of
from supfl_core.project import targets
from supfl_core.project.jobs import latest_job, start_job
from supfl_core.project.models import is_demo
from supfl_core.project.uploads import collections, remove_upload, store_uploads
from supfl_core.signals.sources import origin_of
from supfl_core.system.escaping import csv_text
from supfl_core.system.workspace import Workspace
from supfl_core.task import Task
from supfl_core.teaching.demo_assets import demo_summary
from supfl_core.video.backbones import BACKBONES
from supfl_ui.frame import shell
from supfl_ui.frame.context import Context, forget_tasks
from supfl_ui.frame.jobs import await_job, was_awaited, watch
from supfl_ui.frame.navigation import choices, choose, page_button
from supfl_ui.frame.questions import keep, reading_choices, table_roles, try_reading
from supfl_ui.frame.widgets import chart, download, md, message, step_chips, storyboard
from supfl_ui.server import access
from supfl_ui.server.access import offered_backbones, without_paths
from supfl_ui.work import work_notices

_MOST_TIMELINES = 16
_BARS_STYLE = """<style>
.timeline { display: grid; grid-template-columns: auto 1fr; gap: .4rem .8rem; font-size: .85rem; }
.timeline > * { position: relative; height: 2rem; line-height: 2rem; }
.timeline span { text-overflow: ellipsis; }
.timeline span { position: absolute; overflow: hidden; text-align: center; white-space: nowrap; }
</style>"""
_NUMBERS: dict[str, tuple[str, float]] = {
    "fps": ("Frames per second", 0.001),
    "segment_frames": ("Frames in a segment", 1),
    "stride_frames": ("Stride, in frames", 1),
}


def home() -> None:
    shell.frame("SupFL", "Mark the key-steps in a few videos, and it finds them in the rest.")
    context = shell.open_context(applies_model=False)
    with shell.messages():
        if context is None:
            opener()
        elif is_demo(context.task):
            demo_showcase(context)
            st.subheader("Open your own task", anchor=False)
            opener()
            recordings_editor(context)
            task_contents(context)
        else:
            with st.expander("Open another task", icon=":material/folder_open:"):
                opener()
            work_notices(context)
            with shell.messages():  # The form below may be the way out.
                next_step(context)
            recordings_editor(context)
            task_contents(context)
    warm_up()


@st.cache_resource(show_spinner=False)
def warm_up() -> None:
    """Load the compiled solvers while the visitor reads Home."""

    def load() -> None:
        from supfl_core import selection

        selection.warm_up()

    # The pause leaves the processor to the browser until the first page is drawn.
    timer = threading.Timer(2.0, load)
    timer.daemon = True
    timer.start()


# What was read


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


def step_bars(video: Video, summary: Summary, steps: Sequence[str]) -> None:
    """Draw the found steps under the true ones. Unlike a figure, this need not wait for Plotly."""
    rows = []
    both: dict[str, Sequence[Step | FoundStep]]
    both = {"True steps": video.steps or (), "Steps found": summary.steps}
    for title, spans in both.items():
        bars = (
            f'<span style="left: {span.start / video.duration:.2%}; color: {ink_on(colour)}; '
            f'width: {(span.end - span.start) / video.duration:.2%}; background: {colour}">'
            f"{escape(span.name)}</span>"
            for span, colour in zip(spans, of_names([s.name for s in spans], steps), strict=True)
        )
        rows.append(f"<div>{title}</div><div>{''.join(bars)}</div>")
    st.html(f'<div class="timeline">{"".join(rows)}</div>{_BARS_STYLE}')


def next_step(context: Context) -> None:
    """Lead on to whatever this task needs next."""
    task = context.task
    st.subheader(md(task.name), anchor=False)
    ready = context.offer_extraction()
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
            label = "See the steps" if has_model else "See steps without training"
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
        listing.dataframe([_video_row(video) for video in task.videos], hide_index=True)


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


def _video_row(video: Video) -> dict[str, object]:
    return {
        "Video": video.name,
        "Seconds": round(video.duration, 1),
        "Segments": video.n_segments,
        "True steps": None if video.steps is None else len(video.steps),
        "Marks": len(video.marks),
        "Playable": video.path is not None,
    }


# Reading it another way


def reading_options(task: Task) -> None:
    """The choices stay with the task. An empty field keeps what the task or its model says."""
    chosen = reading_choices()
    _list_choices(chosen)
    wanted: dict[str, Any] = {}
    with st.expander("Read it another way", icon=":material/tune:"), st.form("read", border=False):
        with st.container(horizontal=True):
            for name, (label, least) in _NUMBERS.items():
                wanted[name] = st.number_input(
                    label,
                    min_value=least,
                    value=type(least)(chosen[name]) if name in chosen else None,
                    placeholder=f"{getattr(task.spec, name):g}",
                    format="%g" if name == "fps" else "%d",
                )
            if people := sorted({user for video in task.videos for user in video.user_marks}):
                index = people.index(chosen["user"]) if chosen.get("user") in people else None
                wanted["user"] = st.selectbox("Whose marks train", people, index, placeholder="All")
        if any(video.path for video in task.videos):
            with st.container(horizontal=True):
                wanted["backbone"] = _backbone(task, chosen.get("backbone"))
                weights = st.text_input(
                    "Its weights",
                    chosen.get("weights", ""),
                    placeholder="A path. Only c3d needs one.",
                )
                wanted["weights"] = weights.strip() or None
        st.caption(
            "These hold for training and comparing. A trained model keeps the features and "
            "segments that it learned from."
        )
        columns = st.text_input(
            "Columns of its tables",
            chosen.get("columns", ""),
            placeholder="As their titles say. Or write: start=In,end=Out,step=Name,unit=frames",
        )
        wanted["columns"] = columns.strip() or None
        with st.container(horizontal=True):
            submitted = st.form_submit_button("Read it this way")
            if wanted.keys() & chosen.keys():
                defaults = dict.fromkeys(wanted)
                st.form_submit_button("Back to the defaults", on_click=keep, kwargs=defaults)
        if submitted:
            try_reading(**wanted)


def _list_choices(chosen: dict[str, Any]) -> None:
    """Taking an answer back asks its question again."""
    if not chosen:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Your choices**, kept with the task:", width="content")
        for name, value in chosen.items():
            st.button(
                md(f"{name}: {value}"),
                icon=":material/close:",
                help="Take this choice back. If it answered a question, you are asked again.",
                on_click=keep,
                kwargs={name: None},
            )


def _backbone(task: Task, chosen: str | None) -> str | None:
    offered = offered_backbones()
    options = offered or list(dict.fromkeys([*BACKBONES, *filter(None, [chosen])]))
    hint = "Or type a model on the hub, as microsoft/resnet-50, or a folder."
    return st.selectbox(
        "Backbone",
        options,
        options.index(chosen) if chosen in options else None,
        without_paths,
        help=None if offered else hint,
        placeholder=without_paths(task.spec.backbone or "The feature files"),
        accept_new_options=offered is None,
    )


def signal_switches(task: Task) -> None:
    """Nothing is drawn for a task whose one source has no name."""
    found: dict[str, list[Signal]] = defaultdict(list)
    for video in task.videos:
        for name, signal in video.raw_signals.items():
            found[name].append(signal)
    lines = {name: _described(every, len(task.videos)) for name, every in found.items()}
    if len(lines) < 2:
        for line in lines.values():
            st.markdown(f"**Its one signal:** {line}")
        return
    used = task.spec.signals
    with st.form("signals"):
        st.markdown(
            "**Signals** that models learn from. One that is switched off is still shown on Mark "
            "and Explore."
        )
        with st.container(gap="xsmall"):
            # With `used` in its key, a box follows a change of model or a choice taken back.
            wanted = [
                name
                for name, line in lines.items()
                if st.checkbox(line, name in used, key=f"signal-{name}-{used}")
            ]
        if st.form_submit_button("Use these signals"):
            if wanted:
                try_reading(signals=",".join(wanted))
            else:
                st.error("Keep at least one signal on.", icon=":material/error:")


def _described(every: list[Signal], n_videos: int) -> str:
    signal = every[0]
    size = "camera" if signal.kind == "camera" else counted(len(signal.channels), "channel")
    facts = [size, f"{signal.fps:.4g} a second"]
    if signal.motion_of:
        facts = [f"how things move in {md(signal.motion_of)}"]
    if len(every) < n_videos:
        facts.append(f"in {len(every)} of {n_videos} recordings")
    return f"{md(signal.name)} :gray[{', '.join(facts)}]"


def recordings_editor(context: Context) -> None:
    """Who made each recording, and whatever else recordings.csv can say of it."""
    panel = st.expander("People and groups", icon=":material/groups:", on_change="rerun")
    if not panel.open:
        return
    videos = context.task.videos
    table = pd.DataFrame(map(values_of, videos), pd.Index([v.name for v in videos], name="video"))
    with panel:
        st.caption(
            f"Procedure compares the recordings by any column. With one called “{PERSON}”, each "
            "person counts once. You can paste from a spreadsheet. What you save is kept with your "
            "work, and the task's own recordings.csv is not changed."
        )
        added = st.multiselect(
            "Add columns",
            [name for name in (PERSON, "skill", "day", "trial") if name not in table],
            placeholder="Choose, or type a name",
            accept_new_options=True,
        )
        new = [name.strip() for name in added if name.strip().casefold() not in ("", "video")]
        table = table.reindex(columns=list(dict.fromkeys([*table, *new]))).fillna("").astype(str)
        with st.form("recordings", border=False):
            key = f"recordings-{hash(table.to_csv())}"  # Marking in another tab must not reset it.
            edited = st.data_editor(table, key=key, disabled=["video"]).fillna("")
            if st.form_submit_button("Save", type="primary", disabled=table.columns.empty):
                cells: dict[str, dict[str, str]] = {}
                for (name, column), value in edited.stack().items():
                    if value != table.loc[name, column]:
                        cells.setdefault(name, {})[column] = value.strip()
                set_attributes(context.project.work, cells)
                st.toast("Saved." if cells else "There was no change to save.")
                st.rerun()
        rows = csv_text([["video", *table], *table.itertuples()])
        download("Download as recordings.csv", rows, "recordings.csv")


# Opening a task by path, upload or download


def opener() -> None:
    workspace = access.visitor_workspace()
    by_path, by_upload, by_download = st.tabs(["From a folder", "Upload", "Public data sets"])
    with by_path:
        _path_form()
    with by_upload, shell.messages():
        _upload_form(workspace)
    with by_download:
        for name in DOWNLOADS:
            _download(name, workspace)


def _open(task: object) -> None:
    forget_tasks()
    choose(task=task)
    st.rerun()


def _path_form() -> None:
    with st.form("path", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        where = "under this app's root" if access.is_shared() else "on this computer"
        path = st.text_input(f"A folder of videos or features, a .zip, or one video, {where}")
        if st.form_submit_button("Open", type="primary") and path.strip():
            _open(path.strip())
        if st.form_submit_button("Open the demo"):
            _open("demo")


def _upload_form(workspace: Workspace) -> None:
    with st.form("upload", border=False, clear_on_submit=True):
        files = st.file_uploader(
            "Videos, features and annotations, or one .zip. Open large files by their path.",
            accept_multiple_files=True,
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input(
                "Name of the task. Use it again to add more files.",
                placeholder="my-videos, or the name of the .zip",
            )
            if st.form_submit_button("Upload and open", type="primary") and files:
                _open(store_uploads([(file.name, file) for file in files], name, workspace))
    for path in collections(workspace):
        with st.container(horizontal=True):
            if st.button(md(path.name), key=f"uploaded-{path}", icon=":material/folder:"):
                _open(path)
            with st.popover("Remove", icon=":material/delete:", type="tertiary"):
                st.caption("This deletes the uploaded files. Your marks and models are kept.")
                if st.button(md(f"Remove {path.name}"), key=f"remove-{path}", type="primary"):
                    _remove(path, workspace)


def _remove(path: Path, workspace: Workspace) -> None:
    was_open = access.without_paths(str(path)) == access.without_paths(choices()["task"])
    remove_upload(path, workspace)
    if was_open:
        _open("demo")
    st.rerun()


def _download(name: str, workspace: Workspace) -> None:
    offer, kind = DOWNLOADS[name], f"fetch-{name}"
    job = latest_job(workspace, kind)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"**{md(offer.title)}** · {offer.size / 1e6:.0f} MB · {md(offer.licence)}  \n"
            f":small[{md(offer.credit)}]",
            width="stretch",
        )
        if st.button("Download and open", key=kind, disabled=bool(job and job.running)):
            await_job(start_job(workspace, kind, targets.fetch, name=name))
            st.rerun()
    if job and watch(job, "The download").state == "done" and was_awaited(job):
        _open(name)

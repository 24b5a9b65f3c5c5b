"""The parts of the Summaries page, from the top. All that the visitor asks is in the address."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import streamlit as st

from supfl_core import plots
from supfl_core.base.summary import UNFAMILIAR, Summary, confidence_percent
from supfl_core.base.text import counted
from supfl_core.base.video import Video
from supfl_core.export import FORMATS, Item, about, cautions, export_archive
from supfl_core.export.files import archive_name
from supfl_core.export.formats import COVERS_VIDEO
from supfl_core.export.lerobot import data_set_of, is_v3
from supfl_core.procedure.naming import score_steps
from supfl_core.project.project import VideoResult
from supfl_core.scores.picks import SCORE_TITLES, mean_scores
from supfl_core.scores.segmentation import NAMING_NOTES, STEP_SCORE_TITLES, StepScores
from supfl_core.system.outputs import unrecorded
from supfl_ui.frame import navigation
from supfl_ui.frame.context import Context
from supfl_ui.frame.widgets import chart, download, md, storyboard
from supfl_ui.results import (
    ROW_HEIGHT,
    STRIP,
    Constraints,
    TaskResults,
    large_export,
    scores_by_step,
    strip_row,
)

_score_steps: Callable[..., StepScores] = lru_cache(16)(score_steps)


def ask_request(context: Context) -> Constraints:
    """Draw the number of steps and the least length. A value out of range counts as none."""
    most = min(video.n_segments for video in context.task.videos)
    longest = max(video.duration for video in context.task.videos)
    k, least = navigation.parameter("picks", int), navigation.parameter("least", float)
    k = st.number_input(
        "Steps per video",
        min_value=1,
        max_value=most,
        value=None,
        placeholder="Auto",
        help="Benchmarks fix this at the task's number of steps, so their scores differ.",
        width=130,
        **navigation.bound("picks", k if k and 1 <= k <= most else None),
    )
    least = st.number_input(
        "Least length, s",
        min_value=0.0,
        max_value=longest,
        value=None,
        step=1.0,
        format="%g",
        placeholder="Any",
        help="No step is shorter than this, here or in the exports.",
        width=130,
        **navigation.bound("least", least if least and 0 < least <= longest else None),
    )
    return Constraints(k, least or 0)


def ask_videos(context: Context) -> list[Video]:
    """All videos, or the test videos alone where the task has both kinds."""
    videos = list(context.task.videos)
    test = [video for video in videos if context.roles.get(video.name) == "test"]
    if not 0 < len(test) < len(videos):
        return videos

    def changed() -> None:
        only = st.session_state["test-only"]
        navigation.show("split", "test" if only else None)
        if only and context.video not in test:
            navigation.choose(video=test[0].name)

    st.session_state["test-only"] = st.query_params.get("split") == "test"
    return test if st.toggle("Test videos only", key="test-only", on_change=changed) else videos


def export_bar(shown: TaskResults, results: list[VideoResult], this: list[VideoResult]) -> None:
    """Offer all `results`, or `this` video's. Either is empty if it could not be summarized."""
    context = shown.context
    formats = [key for key in FORMATS if _is_offered(key, context)]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        format = st.selectbox(
            "Export as", formats, format_func=lambda key: FORMATS[key].title, width=220
        )
        scopes = {False: "This video", True: f"All {counted(len(results), 'video')}"}
        offered = [every for every in scopes if (results if every else this)]
        kind = FORMATS[format]
        if kind.check_folder:  # A data set is wanted whole, so that choice comes first.
            offered.reverse()
        # Another count makes this another box, which starts from the choice in the one before.
        scope = f"export-scope-{offered}"
        index = offered.index(st.session_state.get(scope, offered[0]))
        everything = st.session_state[scope] = st.selectbox(
            "Videos", offered, index, scopes.__getitem__, key=f"{scope}-{len(results)}", width=170
        )
        chosen = results if everything else this
        items = [Item(result.video, result.final, method=context.method) for result in chosen]
        is_large = kind.needs_video or kind.check_folder is not None
        if is_large:
            start = st.button("Make the file", type="primary", icon=":material/movie:")
        else:
            _download_button(shown, items, format)
    if kind.covers_video:
        st.caption(COVERS_VIDEO)
    unfamiliar = cautions(items)  # The page has warned of these already.
    for caution in cautions(items, kind):
        if caution not in unfamiliar:
            st.warning(
                md(f"{caution} On this page, set “Least length”."), icon=":material/warning:"
            )
        elif format == "chapters":
            silent = "This format has no room for that warning, but “Steps (CSV)” has."
            st.warning(md(f"{caution} {silent}"), icon=":material/warning:")
    if is_large:
        large_export(context, [result.final for result in chosen], start, format)


def _is_offered(format: str, context: Context) -> bool:
    kind, root = FORMATS[format], data_set_of(context.video)
    if kind.check_folder:
        return root is not None and (format == "lerobot" or is_v3(root))
    if kind.needs_probabilities:
        return hasattr(context.method, "probabilities")
    # As a download "steps" is the same as "csv", and a step's clips are on the Procedure page.
    elsewhere = format == "steps" or kind.needs_step
    return not elsewhere and (context.video.path is not None or not kind.needs_video)


def _download_button(shown: TaskResults, items: list[Item], format: str) -> None:
    context, task = shown.context, shown.context.task
    options: dict[str, Any] = {**about(task), "steps": shown.steps, "workspace": context.workspace}

    def content() -> bytes:
        with TemporaryDirectory() as folder, unrecorded():
            return export_archive(items, folder, format, **options).read_bytes()

    name = archive_name([item.video for item in items], format, task.name)
    download(f"Download {Path(name).suffix or 'the file'}", content, name, type="primary")


def score_line(context: Context, results: list[VideoResult]) -> None:
    """On the videos that the model has not seen, if there are any."""
    annotated = [result for result in results if result.video.annotated]
    unseen = [result for result in annotated if not result.trained_on]
    labelled = [result for result in unseen or annotated if result.video.steps is not None]
    if not (scored := labelled or unseen):  # A model finds the marks that it learned from.
        return
    videos = counted(len(scored), "video")
    where = "not used in training" if unseen else "that it was trained on, which flatters it"

    def of_picks() -> str:
        return _figures(mean_scores(result.scores for result in scored), SCORE_TITLES)

    if not labelled:
        st.markdown(f"{of_picks()} :gray[on {videos} {where}]")
        return
    pairs = ((result.video, result.summary) for result in labelled)
    scores = _score_steps(*zip(*pairs, strict=True), context.method)
    label = f"F1@50 **{scores.f1_50:.1%}** on {videos} {where}. More scores"
    more = st.expander(label, key="more-scores", on_change="rerun")
    if not more.open:
        return
    more.markdown(
        f"{_figures(scores.as_dict(), STEP_SCORE_TITLES)}  \n"
        f":small[:gray[By the paper's measures: {of_picks()}. {NAMING_NOTES[scores.naming]}]]"
    )
    with more:
        scores_by_step(scores.by_step, scores.confusion)


def _figures(scores: Mapping[str, float], titles: Mapping[str, str]) -> str:
    return " · ".join(f"{md(titles[name])} **{value:.1%}**" for name, value in scores.items())


def way_into_review(results: list[VideoResult]) -> None:
    steps = [step for result in results for step in result.final.steps]
    given = sum(step.source == "person" for step in steps)
    words = f"A person has set {given:,} of these {counted(len(steps), 'step')}."
    if all(step.confidence is None for step in steps if step.source == "model"):
        words += " This model's confidence in its steps is not measured." * (given < len(steps))
    with st.container(horizontal=True, vertical_alignment="center"):
        navigation.page_button("mark", "Review the doubtful moments", review=1)
        st.caption(words)
    if strange := sum(not result.final.familiar for result in results):
        are, their = ("is", "its") if strange == 1 else ("are", "their")
        st.warning(
            f"{counted(strange, 'video')} {are} unlike all that the model learned from, so "
            f"{their} steps are not to be trusted. If one is sound, choose it below and say so.",
            icon=":material/warning:",
        )


def video_table(shown: TaskResults, results: list[VideoResult]) -> None:
    """A click anywhere in a row chooses its video."""
    results = sorted(results, key=lambda r: (r.final.familiar, -len(shown.findings[r.video.name])))
    rows = [_row(result, shown) for result in results]
    columns = [name for name in rows[0] if any(row[name] not in (None, "") for row in rows)]
    config = {
        "Video": st.column_config.TextColumn(width=130),
        "Steps": STRIP,
        "Least sure": st.column_config.NumberColumn(
            format="%d%%", help="The lowest confidence of a step that nobody has vouched for."
        ),
        "Worth a look": st.column_config.TextColumn(
            help="Judged without labels, against normal runs. Procedure has the details."
        ),
    }
    names = [result.video.name for result in results]

    def selected() -> None:
        if cells := st.session_state[key].selection.cells:
            navigation.choose(video=names[cells[0][0]])

    key = f"videos-{hash((*shown.context.key, *names))}"
    st.dataframe(
        rows,
        key=key,
        column_order=columns,
        column_config=config,
        row_height=ROW_HEIGHT,
        height=ROW_HEIGHT * min(len(rows), 10) + 38,
        placeholder="",
        on_select=selected,
        selection_mode="single-cell",
        hide_index=True,
    )


def _row(result: VideoResult, shown: TaskResults) -> dict[str, Any]:
    kinds = Counter(title.lower() for title, _ in shown.findings[result.video.name])
    role = "trained on" if result.trained_on else shown.context.roles.get(result.video.name)
    steps = result.final.steps
    notes = [role, any(step.source == "person" for step in steps) and "marked"]
    sure = [s.confidence for s in steps if s.source == "model" and s.confidence is not None]
    return strip_row(result, shown.steps) | {
        "Count": len(steps),
        "Least sure": confidence_percent(min(sure)) if sure else None,
        "Worth a look": ", ".join(f"{count} {kind}" for kind, count in kinds.items()),
        "Note": ", ".join(note for note in notes if note),
    }


def chosen_video(shown: TaskResults, result: VideoResult) -> None:
    video, summary = result.video, result.final
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader(md(video.name), anchor=False)
        asked = {name: value for name, value in vars(shown.request).items() if value}
        navigation.page_button("explore", "Explore it", lead="intervals", **asked)
        navigation.page_button("mark", "Correct its steps")
    _unfamiliar(shown.context, video, summary)
    if own := [f"{title}: {step}" if step else title for title, step in shown.findings[video.name]]:
        st.caption(f"Against normal runs, and without labels. {md('. '.join(own))}.")
    chart(plots.timeline(video, summary, steps=shown.steps, show_clusters=False), "chosen")
    if video.path:
        storyboard(video, summary, shown.steps, shown.context.workspace)


def _unfamiliar(context: Context, video: Video, summary: Summary) -> None:
    """The warning about an unfamiliar recording, and the user's last word on it."""
    trust, key = partial(context.project.trust, video.name), f"trust-{video.name}"
    if not summary.familiar:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(UNFAMILIAR, icon=":material/warning:")
            hint = "It then counts on Procedure and in all exports, with later models too."
            st.button("It is sound: count it", key=key, help=hint, on_click=trust, args=(True,))
    elif video.name in context.project.trusted:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("You said that this recording is sound.", width="content")
            st.button("Take that back", key=key, type="tertiary", on_click=trust, args=(False,))

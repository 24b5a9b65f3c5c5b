"""What Summaries shows of the videos: the way into review, a row for each, and the chosen one."""

from collections import Counter
from functools import partial
from typing import Any

import streamlit as st

from supfl_core import plots
from supfl_core.base.summary import UNFAMILIAR, Summary, confidence_percent
from supfl_core.base.text import counted
from supfl_core.base.video import Video
from supfl_core.project.project import VideoResult
from supfl_ui.frame import navigation
from supfl_ui.frame.context import Context
from supfl_ui.frame.storyboard import storyboard
from supfl_ui.frame.text import md
from supfl_ui.frame.widgets import chart
from supfl_ui.summaries.results import ROW_HEIGHT, STRIP, Shown, strip_row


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


def video_table(shown: Shown, results: list[VideoResult]) -> None:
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


def _row(result: VideoResult, shown: Shown) -> dict[str, Any]:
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


def chosen_video(shown: Shown, result: VideoResult) -> None:
    video, summary = result.video, result.final
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader(md(video.name), anchor=False)
        navigation.page_button(
            "explore", "Explore it", primary=False, lead="intervals", **shown.request.link()
        )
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

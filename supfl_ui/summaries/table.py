"""A sortable row per video, and the mean scores above it."""

from base64 import b64encode
from collections.abc import Mapping
from typing import Any

import streamlit as st

from supfl_core import plots
from supfl_core.base.text import counted
from supfl_core.plots.words import confidence_percent
from supfl_core.procedure.priorities import Concern
from supfl_core.procedure.scoring import score_steps
from supfl_core.project.summaries import VideoResult
from supfl_core.scores.segmentation import NAMING_NOTES, STEP_SCORE_TITLES, StepScores
from supfl_core.scores.tally import SCORE_TITLES, mean_scores
from supfl_ui.frame.context import Context
from supfl_ui.frame.navigation import choose
from supfl_ui.frame.steps import step_names
from supfl_ui.frame.text import md, percent
from supfl_ui.summaries.results import Request

_ROW_HEIGHT = 38
_HELP = {
    "f1": "The paper's F1. It rises with the number of picks, so compare it at equal k only.",
    "overlap_f1": "Stretches that overlap a true step by more than half. Peaks near the true k.",
    "mark_f1": "Picks matched one to one to marks in time. Not comparable with the paper's F1.",
}


def score_line(context: Context, results: list[VideoResult], request: Request) -> None:
    """The field's scores and the paper's, on the videos that the model has not seen, if any."""
    scored = [result for result in results if result.scores]
    unseen = [result for result in scored if not result.trained_on]
    if not scored:
        return
    videos = counted(len(unseen or scored), "video")
    where = f"{videos} not used in training" if unseen else f"{videos} that it was trained on"
    where += "" if unseen else ", which flatters it. Mark one more for an honest score."
    means = _figures(mean_scores(result.scores for result in unseen or scored), SCORE_TITLES)
    labelled = [result for result in unseen or scored if result.video.steps is not None]
    if not labelled:
        st.markdown(f"{means} :gray[on {where}]")
        return
    names = tuple(result.video.name for result in labelled)
    field = _step_scores(context.key, request, names, context, labelled)
    if len(labelled) < len(unseen or scored):
        where = f"the {len(labelled)} with true steps among {where}"
    st.markdown(
        f"{_figures(field.as_dict(), STEP_SCORE_TITLES)} :gray[on {where}]  \n"
        f":small[:gray[Of the picks: {means}. {NAMING_NOTES[field.naming]}]]"
    )


def _figures(scores: Mapping[str, float], titles: Mapping[str, str]) -> str:
    return " · ".join(f"{md(titles[name])} **{percent(value)}**" for name, value in scores.items())


@st.cache_resource(max_entries=16, show_spinner=False)
def _step_scores(
    key: tuple[str, str],
    request: Request,
    names: tuple[str, ...],
    _context: Context,
    _results: list[VideoResult],
) -> StepScores:
    videos, summaries = [r.video for r in _results], [r.summary for r in _results]
    return score_steps(videos, summaries, _context.method)


def video_table(
    context: Context, results: list[VideoResult], concerns: Mapping[str, Concern]
) -> None:
    """A click anywhere in a row chooses its video."""
    rows = [_row(result, context, concerns[result.video.name].brief) for result in results]
    columns = [name for name in rows[0] if any(row[name] not in (None, "") for row in rows)]
    config: dict[str, Any] = {
        SCORE_TITLES[name]: st.column_config.NumberColumn(
            format="%.1f%%", help=words, width="small"
        )
        for name, words in _HELP.items()
    }
    config["Steps"] = st.column_config.ImageColumn(
        width=260,
        help="Gaps are idle time. A step is in full colour up to its confidence, if that was "
        "measured. The thin band above shows the true steps, where there are any.",
    )
    config["Least sure"] = st.column_config.NumberColumn(
        format="%d%%", help="The lowest confidence of a step."
    )
    config["Missed"] = st.column_config.NumberColumn(help="True steps that have no pick.")
    config["Worth a look"] = st.column_config.TextColumn(
        width=320,
        help="Judged without labels, against the other videos. Procedure has the details.",
    )
    names = [result.video.name for result in results]

    def selected() -> None:
        if cells := st.session_state[key].selection.cells:
            choose(video=names[cells[0][0]])

    key = f"videos-{hash((*context.key, *names))}"
    st.dataframe(
        rows,
        key=key,
        column_order=columns,
        column_config=config,
        row_height=_ROW_HEIGHT,
        height=_ROW_HEIGHT * min(len(rows), 8) + 38,
        placeholder="",
        on_select=selected,
        selection_mode="single-cell",
        hide_index=True,
    )


def _row(result: VideoResult, context: Context, concern: str) -> dict[str, Any]:
    picture = plots.strip(result.video, result.final, step_names(context))
    scores = {SCORE_TITLES[name]: result.scores.get(name) for name in _HELP}
    role = "trained on" if result.trained_on else context.roles.get(result.video.name)
    notes = [not result.summary.familiar and "unfamiliar", role, result.corrected and "corrected"]
    sure = [
        confidence_percent(s.confidence) for s in result.final.steps if s.confidence is not None
    ]
    return {
        "Video": result.video.name,
        "Steps": f"data:image/svg+xml;base64,{b64encode(picture.encode()).decode()}",
        "Count": len(result.final.steps),
        "Least sure": min(sure, default=None),
        **{title: None if value is None else 100 * value for title, value in scores.items()},
        "Missed": len(result.missed) if result.video.steps else None,
        "Note": ", ".join(note for note in notes if note),
        "Worth a look": concern,
    }

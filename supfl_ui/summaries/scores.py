"""How well the model does where the truth is known: one score, and the others on request."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import pandas as pd
import streamlit as st

from supfl_core import plots
from supfl_core.base.text import counted
from supfl_core.procedure.naming import score_steps
from supfl_core.project.project import VideoResult
from supfl_core.scores.picks import SCORE_TITLES, mean_scores
from supfl_core.scores.segmentation import NAMING_NOTES, STEP_SCORE_TITLES, StepScores
from supfl_ui.frame.context import Context
from supfl_ui.frame.text import md, percent
from supfl_ui.frame.widgets import chart

_score_steps: Callable[..., StepScores] = lru_cache(16)(score_steps)
_BY_STEP = {
    "true": "True",
    "found": "Found",
    "precision": "Precision",
    "recall": "Its time named right",
    "f1_50": "F1@50",
    "taken_for": "Most taken for",
}
_SHARES = ["precision", "recall", "f1_50"]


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
    label = f"F1@50 **{percent(scores.f1_50)}** on {videos} {where}. More scores"
    more = st.expander(label, key="more-scores", on_change="rerun")
    if not more.open:
        return
    more.markdown(
        f"{_figures(scores.as_dict(), STEP_SCORE_TITLES)}  \n"
        f":small[:gray[By the paper's measures: {of_picks()}. {NAMING_NOTES[scores.naming]}]]"
    )
    with more:
        scores_by_step(scores.by_step, scores.confusion)


def scores_by_step(by_step: pd.DataFrame, confusion: pd.DataFrame) -> None:
    table = by_step[list(_BY_STEP)].copy()
    table[_SHARES] *= 100  # Streamlit's "percent" with a step cuts off, where it should round.
    shares = {n: st.column_config.NumberColumn(_BY_STEP[n], format="%.1f%%") for n in _SHARES}
    titles: dict[str, Any] = {"_index": "Step", **_BY_STEP, **shares}
    st.dataframe(table, column_config=titles, height="content", placeholder="–")
    chart(plots.confusion_matrix(confusion), "confusion")


def _figures(scores: Mapping[str, float], titles: Mapping[str, str]) -> str:
    return " · ".join(f"{md(titles[name])} **{percent(value)}**" for name, value in scores.items())

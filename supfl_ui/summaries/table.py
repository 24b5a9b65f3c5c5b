"""What Summaries shows, from the top: scores, doubts, a row per video, and the chosen one."""

from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, TypeAlias

import streamlit as st

from supfl_core import plots
from supfl_core.base.summary import UNFAMILIAR, confidence_percent, how_sure
from supfl_core.base.text import counted, timestamp
from supfl_core.procedure.findings import CONFIDENT, KIND_TITLES
from supfl_core.procedure.scoring import score_steps
from supfl_core.project.summaries import VideoResult, least_sure
from supfl_core.scores.picks import SCORE_TITLES, mean_scores
from supfl_core.scores.segmentation import NAMING_NOTES, STEP_SCORE_TITLES, StepScores
from supfl_ui.frame import navigation
from supfl_ui.frame.context import Context
from supfl_ui.frame.storyboard import storyboard
from supfl_ui.frame.text import md, percent
from supfl_ui.frame.widgets import chart
from supfl_ui.procedure.shown import Shown
from supfl_ui.summaries.results import Request

_ROW_HEIGHT = 38
_COLUMNS, _MOST_STEPS, _MOST_VIDEOS = 2, 4, 8
Findings: TypeAlias = Mapping[str, list[tuple[str, str | None]]]
"""For each video's name, the title and the step of each finding."""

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


def doubtful_places(results: list[VideoResult], request: Request) -> None:
    """Unfamiliar videos, and then the least sure steps."""
    if strange := [result.video.name for result in results if not result.final.familiar]:
        are, their = ("is", "its") if len(strange) == 1 else ("are", "their")
        st.warning(
            f"{counted(len(strange), 'video')} {are} unlike all that the model learned from, so "
            f"{their} steps are not to be trusted.",
            icon=":material/warning:",
        )
        with st.container(horizontal=True):
            for name in strange[:_MOST_VIDEOS]:
                navigation.link("explore", md(name), video=name, **request.link())
    if places := least_sure(results)[:_MOST_STEPS]:
        with st.container(gap=None):
            st.markdown("**The least sure steps**")
            columns = st.columns(_COLUMNS, gap=None)
        for i, (video, step) in enumerate(places):
            label = (
                f"**{how_sure(step)}** · {md(step.name)} · "
                f":gray[{md(video.name)} at {timestamp(video.centres[step.representative], 0)}]"
            )
            with columns[i % _COLUMNS]:
                where = {"video": video.name, "segment": step.representative}
                navigation.link("explore", label, **where, **request.link())
    elif all(step.confidence is None for result in results for step in result.final.steps):
        st.caption("This model's confidence in its steps is not measured.")


def findings_by_video(shown: Shown) -> Findings:
    """Those that Procedure lists as confident, and the steps that were not found."""
    findings = defaultdict(list)
    for row in shown.context.project.reviewed(shown.report).findings.itertuples():
        if row.confidence >= CONFIDENT or row.kind == "not_found":
            findings[row.video].append((KIND_TITLES[row.kind], row.step))
    return findings


def video_table(shown: Shown, results: list[VideoResult], findings: Findings) -> None:
    """A click anywhere in a row chooses its video."""
    context = shown.context
    results = sorted(results, key=lambda r: (r.final.familiar, -len(findings[r.video.name])))
    rows = [_row(result, shown, findings) for result in results]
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
        format="%d%%", help="The lowest confidence of a step that nobody has vouched for."
    )
    config["Worth a look"] = st.column_config.TextColumn(
        width=320,
        help="Judged without labels, against the other videos. Procedure has the details.",
    )
    names = [result.video.name for result in results]

    def selected() -> None:
        if cells := st.session_state[key].selection.cells:
            navigation.choose(video=names[cells[0][0]])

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


def _row(result: VideoResult, shown: Shown, findings: Findings) -> dict[str, Any]:
    picture = plots.strip(result.video, result.final, shown.steps)
    kinds = Counter(title.lower() for title, _ in findings[result.video.name])
    scores = {SCORE_TITLES[name]: result.scores.get(name) for name in _HELP}
    role = "trained on" if result.trained_on else shown.context.roles.get(result.video.name)
    notes = [not result.final.familiar and "unfamiliar", role, result.corrected and "corrected"]
    sure = [confidence_percent(step.confidence or 0) for _, step in least_sure([result])]
    return {
        "Video": result.video.name,
        "Steps": f"data:image/svg+xml;base64,{b64encode(picture.encode()).decode()}",
        "Count": len(result.final.steps),
        "Least sure": min(sure, default=None),
        **{title: None if value is None else 100 * value for title, value in scores.items()},
        "Note": ", ".join(note for note in notes if note),
        "Worth a look": ", ".join(f"{count} {kind}" for kind, count in kinds.items()),
    }


def chosen_video(shown: Shown, result: VideoResult, request: Request, findings: Findings) -> None:
    video, summary = result.video, result.final
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader(md(video.name), anchor=False)
        navigation.page_button("explore", "Explore it", primary=False, **request.link())
        navigation.page_button("mark", "Correct its chapters", mode="chapters")
    if not summary.familiar:
        st.warning(UNFAMILIAR, icon=":material/warning:")
    if own := [f"{title}: {step}" if step else title for title, step in findings[video.name]]:
        st.caption(f"Against the other videos, and without labels. {md('. '.join(own))}.")
    chart(plots.timeline(video, summary, steps=shown.steps, show_clusters=False), "chosen")
    if video.path:
        storyboard(video, summary, shown.steps, shown.context.workspace)

"""The Theory page's last section: the same checks on the chosen video and model."""

import streamlit as st

from supfl_core.base.text import timestamp
from supfl_core.plots.theory.slack import slack_per_segment
from supfl_core.teaching.video_check import VideoCheck, check_video
from supfl_core.theory import CONDITIONS, Condition
from supfl_core.theory.report import window_words
from supfl_ui.frame import navigation
from supfl_ui.frame.context import Context
from supfl_ui.frame.text import md
from supfl_ui.frame.widgets import chart, needs

_FACTORS = [2 ** (power / 2) for power in range(-6, 7)]


def real_video(context: Context) -> None:
    context.require_features()
    video = context.video
    source = (
        "its true representatives" if video.annotated else "the model's picks (it has no marks)"
    )
    words, control = st.columns([5, 2], gap="large", vertical_alignment="center")
    words.markdown(
        f"The three conditions in **{md(video.name)}**, for {source}. On real video they almost "
        "never hold in full, and selection works all the same. What matters is **how far they "
        "fail, and whether training lowers that**."
    )
    usual = _check(context.key, video.name, None, context).conditions.lam
    factor = control.select_slider(
        "λ",
        _FACTORS,
        value=1.0,
        format_func=lambda factor: f"{usual * factor:.3g}",
        help="Starts at the λ that the model was trained with, or else at the one that gives this "
        "many picks. Raw features are scaled to the embedding's spread, so one λ serves both.",
    )
    check = _check(context.key, video.name, None if factor == 1 else usual * factor, context)
    violated_shares(check, with_offenders=True)
    if check.learned is None:
        needs(
            "This model learns no embedding, so these are the raw features. Choose or train a "
            "SupFL model to see what training changes.",
            page="train",
        )
    elif getattr(context.method, "best_epoch", None) == 0:
        st.info("No epoch did better on validation, so this model kept the raw features.")
    elif getattr(context.method, "solver", None) == "intervals":
        st.caption(
            "This model cuts the video into intervals, which Theorem 1 does not cover. The check "
            "is on its embedding, with nearest-representative clusters. Time is part of that "
            "embedding by default, and so of the change."
        )
    slack_chart(check)
    _clusters(check)


def violated_shares(check: VideoCheck, with_offenders: bool = False) -> None:
    """A card for each condition: the share of its inequalities that fail, after and before."""
    for number, (name, column) in enumerate(zip(CONDITIONS, st.columns(3), strict=True), 1):
        share, before = check.conditions.violated[name], check.raw.violated[name]
        change = f"{100 * (share - before):+.1f} points" if abs(share - before) >= 5e-4 else None
        with column.container(border=True, gap="xsmall", height="stretch"):
            st.metric(
                f"**{number}. {CONDITIONS[name]}**: cases that fail",
                f"{_share(before)} → {_share(share)}" if check.learned else _share(share),
                delta=change if check.learned else None,
                help="A case is one of the condition's inequalities, for one choice of points.",
                delta_color="inverse",
                delta_description="through training" if check.learned else None,
            )
            if with_offenders:
                _offenders(check, name)


def slack_chart(check: VideoCheck) -> None:
    st.subheader("Slack of each segment", anchor=False)
    st.caption("The distance to spare before the condition breaks. Below zero, it is broken.")
    chart(slack_per_segment(check.video, check.conditions, check.learned and check.raw))


def _share(share: float) -> str:
    return "0%" if share == 0 else "<0.1%" if share < 5e-4 else f"{share:.1%}"


def _offenders(check: VideoCheck, name: Condition) -> None:
    video, segments = check.video, check.conditions.offenders(name)
    st.caption(
        "The worst segments. Click to see one on Explore." if segments else "No segment breaks it."
    )
    with st.container(gap=None):
        for segment in segments:
            step = "" if video.labels is None else f" · {md(video.labels[segment])}"
            short = -check.conditions.slacks[name][segment]
            label = f"{timestamp(video.centres[segment])}{step} · by {short:#.3g}"
            navigation.link("explore", label, video=video.name, segment=segment)


def _clusters(check: VideoCheck) -> None:
    video, conditions = check.video, check.conditions
    window = "No λ does that for all of them."
    if conditions.lam_window:
        window = f"All of them do for {window_words(*conditions.lam_window)}."
    st.subheader("Clusters", anchor=False)
    st.caption(f"A cluster meets conditions 3 and 2 when radius ≤ margin < gap. {window}")
    names = dict(zip(video.representatives.tolist(), video.representative_names, strict=True))
    rows = [
        {
            "Representative": timestamp(video.centres[cluster.representative]),
            "Step": names.get(cluster.representative, ""),
            "Size": cluster.size,
            "Radius": cluster.radius,
            "Margin": cluster.margin,
            "Gap": cluster.gap,
        }
        for cluster in conditions.clusters
    ]
    meanings = {
        "Radius": "From the representative to its farthest member.",
        "Margin": "λ divided by the size.",
        "Gap": "How much farther the nearest outsider is from a member than the representative "
        "is, at the least. Negative where the outsider is nearer.",
    }
    columns = {
        name: st.column_config.NumberColumn(help=meaning, format="%.3f")
        for name, meaning in meanings.items()
    }
    st.dataframe(rows, column_config=columns, hide_index=True, height="content")


@st.cache_resource(max_entries=32, show_spinner="Checking the conditions…")
def _check(key: tuple[str, str], video: str, lam: float | None, _context: Context) -> VideoCheck:
    return check_video(_context.method, _context.video, lam)

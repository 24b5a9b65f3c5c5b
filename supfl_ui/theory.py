"""The sections of the Theory page, in their order."""

from itertools import pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from supfl_core import plots
from supfl_core.base.errors import InputError
from supfl_core.base.text import counted, timestamp
from supfl_core.teaching.plane import TOUR, Arrangement
from supfl_core.teaching.training import (
    DIMENSIONS,
    DISTRACTIONS,
    STEPS,
    PlaneTraining,
    SeparableResult,
    VideoCheck,
    check_video,
    train_in_plane,
    train_separable,
)
from supfl_core.theory import CONDITIONS, Condition, recovery_phases
from supfl_core.theory.conditions import window_words
from supfl_core.views.playground import PlaygroundService
from supfl_ui.frame import navigation
from supfl_ui.frame.context import Context
from supfl_ui.frame.widgets import chart, md, message, needs
from supfl_ui.server.mounting import mount

_THEOREM = r"""
Write $d_{ij}$ for the distance from $i$ to $j$. Selection chooses the set $S$ that minimises

$$
\lambda\,|S| + \sum_j \min_{i \in S} d_{ij}.
$$

Let $G$ be the points nearest to a representative $i$. The convex relaxation of this problem
recovers the representatives if, for each of them:

| Condition | For all | It demands |
|---|---|---|
| 1. Medoid | $i'$ in $G$ | $\sum_{j \in G} d_{ij} \le \sum_{j \in G} d_{i'j}$ |
| 2. Inter-cluster | $j$ in $G$, $i'$ outside | $d_{ij} + \lambda / \lvert G \rvert < d_{i'j}$ |
| 3. Intra-cluster | $j$ and $i'$ in $G$ | $d_{i'j} \le d_{ij} + \lambda / \lvert G \rvert$ |

**Why that is enough.** The budgets $d_{ij} + \lambda/|G|$ add up to the cost of your choice.
Let any point $i'$ offer to serve the others, and add up what they would save on their budgets.
By 2, only its own cluster saves anything. By 3, no member loses. By 1, the savings come to at
most $\lambda$, which is what opening $i'$ costs. So no choice can cost less than the budgets.
"""

_EFFECTS: dict[Condition, str] = {
    "medoid": "Moves each star to the centre of its cluster.",
    "inter": "Pushes the clusters apart, by their margins.",
    "intra": "Pulls each cluster inside its margin.",
}
_SPINNER = "Training. The first time, loading PyTorch takes a few seconds…"

_FACTORS = [2 ** (power / 2) for power in range(-6, 7)]

_OWN = "Your playground"
_separable = st.cache_resource(show_spinner=_SPINNER)(train_separable)


def _pills(parameter: str, titles: dict[str, str]) -> str:
    chosen = navigation.one_of(parameter, titles)
    look: dict[str, Any] = {"format_func": titles.get, "label_visibility": "collapsed"}
    st.pills(
        parameter.title(), titles, required=True, **look, **navigation.bound(parameter, chosen)
    )
    return chosen


def current_playground() -> PlaygroundService:
    """The visitor's playground for the scene in the address. Its edits outlive a change of page."""
    name, arrives = navigation.one_of("scene", TOUR), "playgrounds" not in st.session_state
    playgrounds: dict[str, PlaygroundService] = st.session_state.setdefault("playgrounds", {})
    playground = playgrounds.setdefault(name, PlaygroundService(TOUR[name]))
    notice = st.container()  # Always there, so that what follows keeps its place.
    if arrives and "drawn" in st.query_params:
        try:
            playground.on_check(st.query_params["drawn"])
        except InputError as error:
            notice.warning(f"This is the scene as it starts, not the link's. {message(error)}")
    # From here on the address follows the playground, whose script also writes it after an edit.
    if st.query_params.get("drawn") != playground.link:
        navigation.show("drawn", playground.link)
    return playground


def tour() -> None:
    playground = current_playground()
    name = _pills("scene", {name: scene.title for name, scene in TOUR.items()})
    words, onward = st.columns([9, 2])
    words.markdown(f"{playground.scene.text}  \n:primary[**Try it.**] {playground.scene.task}")
    label, target = "On to training", ("section", "Training")
    if following := dict(pairwise(TOUR)).get(name):
        label, target = "Next scene", ("scene", following)
    onward.button(label, type="primary", on_click=navigation.show, args=target, width="stretch")
    mount(playground.view())
    with st.expander("The theorem in symbols, and its proof"):
        st.markdown(_THEOREM)


def in_the_plane() -> None:
    st.markdown(
        "In training the stars are given, by someone's marks, and λ is fixed. All that can change "
        "is where the points lie. **Each broken inequality becomes a loss**, as large as the "
        "amount by which it fails. Algorithm 1 repeats two steps: give each point to its nearest "
        "star, then nudge a network that moves the points, to lower the losses. Press **Play**, "
        "then switch a loss off."
    )
    losses = []
    for name, column in zip(CONDITIONS, st.columns(3), strict=True):
        with column.container(border=True, gap=None):
            if st.toggle(f"**{CONDITIONS[name]} loss**", value=True):
                losses.append(name)
            st.caption(_EFFECTS[name])
    run, figure = _in_plane(tuple(losses))
    chart(figure, key="theory-training")
    st.caption("Discs are the margins, to scale. A ringed point breaks a condition.")
    last = run.conditions[-1]
    after = f"After {counted(len(run.points) - 1, 'epoch')}"
    if last.holds:
        st.success(f"{after} all three conditions hold, so ADMM is sure to pick the stars.")
    else:
        broken = [title.lower() for name, title in CONDITIONS.items() if last.violated[name]]
        admm = "still picks" if run.recovery.recovered else "misses"
        st.warning(
            f"{after}, still broken: **{', '.join(broken)}**. "
            f"Nothing is guaranteed, and here ADMM {admm} the stars."
        )


def in_many_dimensions() -> None:
    st.markdown(
        f"The same training, on **synthetic** videos with {DIMENSIONS} features a "
        f"segment. Their {STEPS} steps are drowned by noise in {DISTRACTIONS} "
        "directions, as a change of light drowns a real step. From one mark per step, a linear "
        "map learns to ignore that noise."
    )
    outcomes = _separable()
    numbers, before, after = st.columns([2, 1, 1], gap="medium")
    with numbers:
        st.markdown(
            "| Before → after | All three hold | ADMM picks the marks |\n|-|-|-|\n"
            + _tally("Training videos", [o for o in outcomes if o.trained_on])
            + _tally("New videos", [o for o in outcomes if not o.trained_on])
        )
        st.caption("The losses see only the training videos. For a new one nothing is promised.")
        titles = {
            f"{o.check.video.name} ({'training' if o.trained_on else 'new'})": o for o in outcomes
        }
        outcome = titles[st.selectbox("Look at", list(titles), width=260)]
    with before:
        chart(plots.distance_picture(outcome.check.video.features, height=220))
        st.caption(
            "**Raw features.** Each segment against each other, in order of time: blue is near."
        )
    with after:
        chart(plots.distance_picture(outcome.embedding, height=220))
        st.caption("**After training.** Each step is a tight block, far from the rest.")
    violated_shares(outcome.check)
    slack_chart(outcome.check)


def _tally(title: str, group: list[SeparableResult]) -> str:
    holding = [(o.check.raw.holds, o.check.conditions.holds) for o in group]
    recovered = [(o.recovered_before, o.recovered_after) for o in group]
    counts = (np.sum(pairs, axis=0) for pairs in (holding, recovered))
    cells = (f"{before} → **{after}** of {len(group)}" for before, after in counts)
    return f"| {title} | {' | '.join(cells)} |\n"


@st.cache_resource(show_spinner=_SPINNER)
def _in_plane(losses: tuple[Condition, ...]) -> tuple[PlaneTraining, go.Figure]:
    run = train_in_plane(losses)
    return run, plots.training_in_plane(run.points, run.conditions)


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
    chart(plots.slack_per_segment(check.video, check.conditions, check.learned and check.raw))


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


def admm(dark: bool) -> None:
    st.markdown(
        "ADMM fills in a table **Z**: how much of each point (column) is served by each point "
        "(row). A row pays λ times its size, so most rows die out, and those that survive are the "
        "representatives. It stops when the cost of Z meets a proof that nothing costs less."
    )
    scenes = {_OWN: current_playground().arrangement} | {
        TOUR[name].title: TOUR[name].arrangement for name in ("sufficient", "fractional", "tie")
    }
    arrangement = scenes[_pills("points", {title: title for title in scenes})]
    chart(_steps(arrangement, dark))
    words, picture = st.columns([3, 2], gap="large", vertical_alignment="center")
    words.markdown(
        "With **p = ∞** a row's size is its largest entry, so a row that is already open serves "
        "more points for free. That is the case of Theorem 1. With **p = 2** the size is its "
        "length, which grows with every point served, so Z often stays fractional."
    )
    with picture:
        chart(
            plots.margins_in_plane(
                arrangement.points, arrangement.conditions, arrangement.names, 210
            )
        )


def phases() -> None:
    st.markdown(
        "Two round clusters are moved apart. The **floor** of the green region is condition 3: "
        "the larger cluster's margin must cover its radius. The **ceiling** is condition 2: the "
        "margins must stay narrower than the gap, and the smaller cluster's is the wider one. "
        "ADMM succeeds in all of the blue, so the theorem is safe but cautious."
    )
    left, right = st.columns(2, gap="large")
    one = left.slider("Points in one cluster", 3, 16, 8)
    other = right.slider("Points in the other", 3, 16, 8)
    chart(_phases((one, other)))


@st.cache_resource(max_entries=16, show_spinner="Running ADMM…", hash_funcs={Arrangement: repr})
def _steps(arrangement: Arrangement, dark: bool) -> go.Figure:
    return plots.admm_steps(arrangement.D, arrangement.lam, arrangement.names, dark=dark)


@st.cache_resource(max_entries=64, show_spinner="Running ADMM at each separation…")
def _phases(sizes: tuple[int, int]) -> go.Figure:
    return plots.phase_diagram(recovery_phases(sizes))

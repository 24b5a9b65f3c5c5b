"""The Theory page's first section: the playground, and the tour that leads through it."""

import streamlit as st

from supfl_core.teaching.tour import TOUR
from supfl_core.views.playground.service import PlaygroundService
from supfl_ui.frame import navigation
from supfl_ui.server.mounting import mount

_SCENES = list(TOUR)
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


def current_playground() -> PlaygroundService:
    """The visitor's playground for the scene in the address. Its edits outlive a change of page."""
    name = _current_scene()
    playgrounds: dict[str, PlaygroundService] = st.session_state.setdefault("playgrounds", {})
    return playgrounds.setdefault(name, PlaygroundService(TOUR[name]))


def tour() -> None:
    playground, name = current_playground(), _current_scene()
    scene, number = playground.scene, _SCENES.index(name)
    st.pills(
        "Scene",
        _SCENES,
        format_func=lambda name: TOUR[name].title,
        required=True,
        label_visibility="collapsed",
        **navigation.bound("scene", name),
    )
    words, onward = st.columns([7, 1])
    words.markdown(f"{scene.text}  \n:primary[**Try it.**] {scene.task}")
    label, target = "On to training", ("section", "Training")
    if number + 1 < len(_SCENES):
        label, target = "Next scene", ("scene", _SCENES[number + 1])
    onward.button(label, type="primary", on_click=navigation.show, args=target, width="stretch")
    mount(playground.view())
    with st.expander("The theorem in symbols, and its proof"):
        st.markdown(_THEOREM)


def _current_scene() -> str:
    asked = st.query_params.get("scene", "")
    return asked if asked in TOUR else _SCENES[0]

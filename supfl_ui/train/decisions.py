"""What validation decided while a model was trained."""

from typing import Any

import streamlit as st

from supfl_core.methods.protocol import Method, capabilities
from supfl_ui.frame.text import md, percent


def decisions(method: Method[Any]) -> None:
    """A line for each thing that was tried both ways. Most methods try nothing."""
    validation: Any = getattr(method, "validation", None)
    shares, lines = getattr(validation, "accuracy", {}), []
    if "with eq. (6)" in shares:
        outcomes = {0: " They were **left out** from then on.", 1: " They were **kept**."}
        outcome = outcomes.get(validation.loss_weight, "")
        lines.append(
            f"The three losses of eq. (6): {percent(shares['with eq. (6)'])} with them, and "
            f"{percent(shares['without eq. (6)'])} without.{outcome}"
            " Only a gain beyond the noise between videos drops them."
        )
    if "with unmarked videos" in shares:
        before, after = shares["marked videos alone"], shares["with unmarked videos"]
        lines.append(
            f"The unmarked videos: {percent(after)} with them, and {percent(before)} without. "
            f"They were **{'used' if after > before else 'left out'}**."
        )
    lines += _signal_worth(method, shares.get("all signals"))
    if lines:
        st.markdown("**What validation decided**\n" + "".join(f"\n- {line}" for line in lines))
        st.caption(
            "Shares of segments named as the marks suggest, in held-out videos and harder copies "
            "of them. They compare the choices, and are no score for new videos."
        )


def _signal_worth(method: Method[Any], together: float | None) -> list[str]:
    silent = getattr(method, "silent_signals", ())
    lines = [
        f"The signal **{md(name)}**: {percent(alone)} alone, and {percent(without)} without it."
        + " It did harm, and is **left out**." * (name in silent)
        for name, (alone, without) in capabilities(method).signal_worth.items()
    ]
    if lines and together is not None:
        lines.insert(
            0,
            f"All signals together: {percent(together)}. Below, the same networks are given fewer "
            "signals. Trained on just those, they may do better.",
        )
    return lines

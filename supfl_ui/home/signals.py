"""Home's list of the task's signals, where they are switched on and off."""

from collections import defaultdict

import streamlit as st

from supfl_core.base.signals import Signal
from supfl_core.base.task import Task
from supfl_core.base.text import counted
from supfl_ui.frame.questions import try_reading
from supfl_ui.frame.text import md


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
    facts = ["camera" if signal.kind == "camera" else counted(len(signal.channels), "channel")]
    facts.append(f"{signal.fps:.4g} a second")
    if len(every) < n_videos:
        facts.append(f"in {len(every)} of {n_videos} recordings")
    return f"{md(signal.name)} :gray[{', '.join(facts)}]"

"""The editor of marks and chapters.

The component saves through a `Desk` and gets suggestions from `Hints`, so neither reruns the page.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from statistics import median_high

import streamlit as st

from supfl_core.base.storage import fingerprint
from supfl_core.datasets import pending
from supfl_core.marking import Layer, MarkStore
from supfl_core.plots.style import PALETTE, step_colours
from supfl_ui.editor.desk import Desk, digest
from supfl_ui.editor.hints import Hints
from supfl_ui.frame.context import Context
from supfl_ui.server.components import component


def editor(
    context: Context, store: MarkStore, layer: Layer, names: Sequence[str], source: str | None
) -> None:
    """Edit one layer of the chosen video, which plays from `source`, offering the step `names`."""
    video, task = context.video, fingerprint(str(store.folder))
    colours = step_colours([*context.task.steps, *names])
    data = {
        "task": task,
        "desk": _desk(task, store).url,
        "hints": _hints(context).url,
        "video": video.name,
        "duration": video.duration,
        "source": source,
        "has_file": video.path is not None,
        "has_features": not pending(replace(context.task, videos=(video,)), context.workspace),
        "model": context.model.title,
        "layer": layer,
        "marks_at": store.marks_at(),
        "digest": digest(store, video.name),
        "usual_count": _usual_count(context),
        "names": list(colours),
        "palette": PALETTE,
        "steps": [asdict(step) | {"colour": colours[step.name]} for step in video.steps or ()],
    }
    mount = component("editor", Path(__file__).parent)
    mount(key="editor", data=data, on_outdated_change=lambda: None)


def _usual_count(context: Context) -> int | None:
    """How many marks to suggest. Until a model has learned that, the user's marks know best."""
    counts = [len(video.marks) for video in context.task.videos if video.marks]
    return median_high(counts) if counts and context.model.path is None else None


def _desk(task: str, store: MarkStore) -> Desk:
    # One for each task, kept for good: edits may still be on their way after the user moves on.
    desk: Desk = st.session_state.setdefault(f"mark-desk-{task}", Desk(store))
    desk.store = store
    return desk


def _hints(context: Context) -> Hints:
    hints: Hints | None = st.session_state.get("mark-hints")
    if hints is None or hints.task is not context.loaded or hints.model != context.model:
        hints = Hints(context.loaded, context.model, context.workspace)
        st.session_state["mark-hints"] = hints
    return hints

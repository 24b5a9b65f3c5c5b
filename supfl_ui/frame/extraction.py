"""Getting features out of video files, as a job that every page can show."""

import streamlit as st

from supfl_core.base.notes import listed
from supfl_core.base.text import counted
from supfl_core.datasets import pending
from supfl_core.datasets.extraction import awaiting_backbone, ready_to_train
from supfl_core.project import targets
from supfl_core.project.jobs import start_job
from supfl_core.project.opening import TaskRequest, extraction_job, job_kind, keep_options
from supfl_core.system.workspace import Workspace
from supfl_core.task import Task
from supfl_ui.frame.jobs import watch
from supfl_ui.frame.navigation import choose
from supfl_ui.frame.text import md


def offer_extraction(
    task: Task, source: TaskRequest, workspace: Workspace, *, quick: bool = True
) -> bool:
    """Offer to extract the features that are missing, or show the job. True if none are."""
    waiting = pending(task, workspace)
    if not waiting:
        return True
    job = extraction_job(source, workspace)
    if job and watch(job, "Extracting features").state == "running":
        return False
    st.info(
        f"SupFL has yet to look at {counted(len(waiting), 'video')}. It turns frames into features "
        "once and keeps them. You can mark videos and train while it works.",
        icon=":material/movie:",
    )
    with st.container(horizontal=True):
        chosen = source if st.button("Extract features", type="primary") else None
        # It changes the whole task, so it is offered only while the backbone has seen no video.
        is_offered = quick and len(awaiting_backbone(task.videos)) == len(task.videos)
        if (
            is_offered
            and "quick" in source.get("backbones", ["quick"])
            and task.spec.backbone != "quick"
            and st.button(
                "Use quick features instead",
                help="Colour, layout and motion. Much faster and needs no download, but sees less.",
            )
        ):
            chosen = {**source, "backbone": "quick"}
            chosen.pop("weights", None)
            changes = {"backbone": "quick", "weights": None}
            keep_options(source["path"], source.get("activity"), workspace, changes)
            choose(backbone=None, weights=None)
    if chosen:
        start_job(workspace, job_kind("extract", chosen), targets.extract, source=chosen)
        st.rerun()
    return False


def say_what_trains(task: Task) -> None:
    """Tell the user if a model that is trained now would go without the backbone."""
    if (signals := ready_to_train(task).spec.signals) != task.spec.signals:
        st.caption(
            f"The backbone has yet to see the marked videos, so a model that you train now learns "
            f"from {md(listed(signals))} alone. Train again when the features are extracted."
        )

"""Keeping the credit with labels that we know, wherever they have been copied to."""

import csv
from functools import cache
from pathlib import Path

from supfl_core.base.task import Task
from supfl_core.datasets.published import DOWNLOADS, ROBOT_STEPS
from supfl_core.system.workspace import Workspace


def with_known_credit(task: Task, folder: Path, workspace: Workspace) -> str:
    """The task's credit, or its download's, and robot-bottle's if the task has those steps."""
    credit = task.credit
    if folder.name in DOWNLOADS and folder.resolve().parent == workspace.downloads.resolve():
        credit = credit or DOWNLOADS[folder.name].credit
    robot = DOWNLOADS["robot-bottle"].credit
    ours = any(
        (video.name, step.start, step.end) in _robot_steps()
        for video in task.videos
        for step in video.steps or ()
    )
    return f"{credit} {robot}".strip() if ours and robot not in credit else credit


@cache
def _robot_steps() -> set[tuple[str, float, float]]:
    with ROBOT_STEPS.open(encoding="utf-8", newline="") as file:
        return {
            (row["video"].removesuffix(".mp4"), float(row["start"]), float(row["end"]))
            for row in csv.DictReader(file)
        }

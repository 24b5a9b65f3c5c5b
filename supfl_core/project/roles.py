"""Which videos are for training and which for testing, for one model of a task."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Literal

from supfl_core.base.errors import ModelError
from supfl_core.base.task import Task
from supfl_core.project.models import ModelEntry

Role = Literal["training", "test"]


def video_roles(task: Task, model: ModelEntry) -> dict[str, Role]:
    """The role of each video that has one, by name. Validation counts as training.

    A task with published splits has the roles of the first one whose test videos the model never
    saw. In any other, the annotated videos that a trained model did not learn from test it.
    """
    seen = _trained_on(model.path, model.modified) if model.path else frozenset()
    roles: dict[str, Role] = {}
    if task.splits:
        fair = [number for number, split in task.splits.items() if seen.isdisjoint(split.test)]
        train, validation, test = task.split(min(fair or task.splits))
        roles |= {video.name: "training" for video in train + validation}
        roles |= {video.name: "test" for video in test}
    elif seen:
        roles |= {video.name: "test" for video in task.annotated}
    return roles | {video.name: "training" for video in task.videos if video.name in seen}


@lru_cache(maxsize=64)
def _trained_on(path: Path, modified: int) -> frozenset[str]:
    from supfl_core.methods.model_file import read_model

    with suppress(ModelError):  # Whoever loads the model reports that.
        return frozenset(read_model(path)[0]["trained_on"])
    return frozenset()

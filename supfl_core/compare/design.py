"""What all methods in a comparison have in common: splits, seeds, k and tuning budget."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from supfl_core.base.checks import as_whole
from supfl_core.base.content import fingerprint
from supfl_core.base.errors import InputError
from supfl_core.base.task import DEFAULT_FRACTIONS, Split, Task, with_validation
from supfl_core.base.text import counted
from supfl_core.scores.picks import benchmark_k

DEFAULT_TUNING = 2
DEFAULT_FOLDS = 4
# Below this many videos a 15% test set holds fewer than five, so every video takes a turn.
CROSS_VALIDATE_BELOW = 30


@dataclass(frozen=True)
class Design:
    """The rules of a comparison. `Experiment` documents the fields."""

    seeds: tuple[int, ...] = (0,)
    splits: tuple[int, ...] | None = None
    folds: int | None = None
    fractions: tuple[float, ...] | None = None
    tuning: int = DEFAULT_TUNING
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "seeds", _distinct(self.seeds, "A seed", 0))
        object.__setattr__(self, "tuning", as_whole(self.tuning, "The tuning budget", 1))
        if self.splits is not None:
            object.__setattr__(self, "splits", _distinct(self.splits, "A split's number", 0))
        if self.folds is not None:
            object.__setattr__(self, "folds", as_whole(self.folds, "The number of folds", 2))
            if self.fractions is not None:
                raise InputError("Give a number of folds or fractions, not both.")


@dataclass(frozen=True)
class Fold:
    """One division of a task's annotated videos, and the k at which its test videos are scored.

    Attributes:
        task: The task's name.
        name: As in "split 1" or "fold 2".
        k: The number of picks, chosen without the test videos.
        train, validation, test: The names of the videos in each role.
        fingerprint: A hash of those videos' features, times, annotations and roles.
    """

    task: str
    name: str
    k: int
    train: tuple[str, ...]
    validation: tuple[str, ...]
    test: tuple[str, ...]
    fingerprint: str

    @property
    def kind(self) -> str:
        """What it is one of: "split" or "fold"."""
        return self.name.split()[0]


def splits_of(task: Task, design: Design) -> dict[str, Split]:
    """The named splits that `design` asks of `task`. Reads no features."""
    n = len(task.annotated)
    if n < 2:
        raise InputError(
            f"A comparison needs at least two videos with steps or marks, one to learn from and "
            f"one to score, and task {task.name!r} has {n}. Mark more, or add steps.csv."
        )
    if design.folds is not None:
        return _cross_validation(task, design.folds, design.splits)
    published = tuple(sorted(task.splits)) if design.fractions is None else ()
    if not (published or design.fractions or design.splits) and n < CROSS_VALIDATE_BELOW:
        return _cross_validation(task, min(DEFAULT_FOLDS, n), None)
    splits = {}
    for number in design.splits or published or (1,):
        parts = task.split(number, fractions=design.fractions)
        names = [tuple(video.name for video in part if video.annotated) for part in parts]
        splits[f"split {number}"] = _checked(Split(*names), f"Split {number} of {task.name!r}")
    return splits


def folds_of(task: Task, design: Design) -> list[Fold]:
    """The splits with their k, which the test videos have no say in, and their fingerprints."""
    splits = splits_of(task, design)
    prints = {
        video.name: fingerprint(
            video.name,
            video.features,
            video.times,
            (video.spec.fps, video.steps, video.marks, video.marks_at),
            sorted(video.user_marks.items()),
            (video.marked_until, video.idle, video.order),
        )
        for video in task.annotated
    }
    folds = []
    for name, split in splits.items():
        roles = (split.train, split.validation, split.test)
        k = benchmark_k([task.video(video) for video in split.train + split.validation])
        data = fingerprint([[prints[video] for video in role] for role in roles])
        folds.append(Fold(task.name, name, k, *roles, data))
    return folds


def _cross_validation(task: Task, folds: int, numbers: Sequence[int] | None) -> dict[str, Split]:
    names = sorted(video.name for video in task.annotated)
    if folds > len(names):
        raise InputError(
            f"Task {task.name!r} has {counted(len(names), 'annotated video')}, too few for "
            f"{folds} folds."
        )
    order = np.random.default_rng(0).permutation(len(names))
    splits = {}
    for number in numbers or range(1, folds + 1):
        if not 1 <= number <= folds:
            raise InputError(f"The folds are numbered from 1 to {folds}; there is no {number}.")
        test = tuple(names[i] for i in sorted(order[number - 1 :: folds]))
        rest = Split(tuple(name for name in names if name not in test), (), test)
        splits[f"fold {number}"] = with_validation(rest, DEFAULT_FRACTIONS, number)
    return splits


def _checked(split: Split, what: str) -> Split:
    if not split.train or not split.test:
        raise InputError(f"{what} needs annotated videos both to train on and to test on.")
    if shared := sorted(set(split.test) & set(split.train + split.validation)):
        raise InputError(f"{what} lists {shared[0]!r} for both training and test. Remove one.")
    return split


def _distinct(values: Sequence[int], what: str, least: int) -> tuple[int, ...]:
    if not len(values):
        raise InputError(f"{what} is needed, and the list is empty.")
    return tuple(dict.fromkeys(as_whole(value, what, least) for value in values))

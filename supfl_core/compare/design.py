"""What all methods in a comparison have in common: splits, seeds, marks, k and tuning budget."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from supfl_core.base.content import fingerprint
from supfl_core.base.errors import InputError
from supfl_core.base.notes import listed
from supfl_core.base.task import Split, Task, with_validation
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
    hold_out: str | None = None
    loose_marks: bool = False

    def arguments(self) -> dict[str, Any]:
        """The keywords with which `Experiment` has this design."""
        arguments = asdict(self)
        arguments["split"] = arguments.pop("splits")
        return arguments


@dataclass(frozen=True)
class Fold:
    """One division of a task's annotated videos, and the k at which its test videos are scored.

    Attributes:
        task: The task's name.
        name: As in "split 1", "fold 2", or "group B" for the videos that are held out together.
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
        """What it is one of: "split", "fold" or "group"."""
        return self.name.partition(" ")[0]


def splits_of(task: Task, design: Design) -> dict[str, Split]:
    """The named splits that `design` asks of `task`. Reads no features."""
    n = len(task.annotated)
    if n < 2:
        raise InputError(
            f"A comparison needs at least two videos with steps or marks, one to learn from and "
            f"one to score, and task {task.name!r} has {n}. Mark more, or add steps.csv."
        )
    if design.loose_marks and not any(video.steps for video in task.annotated):
        raise InputError(f"Loose marks are drawn in true steps, and task {task.name!r} has none.")
    if design.hold_out is not None:
        return _in_turn(task, _groups(task, design.hold_out), design.splits)
    if design.folds is not None:
        return _in_turn(task, _dealt(task, design.folds), design.splits)
    published = tuple(sorted(task.splits)) if design.fractions is None else ()
    if not (published or design.fractions or design.splits) and n < CROSS_VALIDATE_BELOW:
        return _in_turn(task, _dealt(task, min(DEFAULT_FOLDS, n)), None)
    splits = {}
    for number in design.splits or published or (1,):
        parts = task.split(number, fractions=design.fractions)
        names = [tuple(video.name for video in part if video.annotated) for part in parts]
        split, what = Split(*names), f"Split {number} of {task.name!r}"
        if not split.train or not split.test:
            raise InputError(f"{what} needs annotated videos both to train on and to test on.")
        if shared := sorted(set(split.test) & set(split.train + split.validation)):
            raise InputError(f"{what} lists {shared[0]!r} for both training and test. Remove one.")
        splits[f"split {number}"] = split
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
            (video.marked_until, video.idle, video.order, video.boundaries, video.fixed),
            (video.exhaustive, video.has_idle, video.many_runs),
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


def grouping_columns(task: Task) -> list[str]:
    """The columns of recordings.csv that sort all annotated videos into a few groups."""
    rows = [video.attributes for video in task.annotated]
    values = {column: {row.get(column, "") for row in rows} for column in rows[0]}
    return [column for column, own in values.items() if "" not in own and 1 < len(own) < len(rows)]


def _groups(task: Task, column: str) -> dict[str, list[str]]:
    """The names of the videos that share each value of the column."""
    known = list(dict.fromkeys(name for video in task.videos for name in video.attributes))
    if column not in known:
        offer = f"Its columns are {listed(known)}." if known else "Add one, with a row per video."
        raise InputError(f"Task {task.name!r} has no column {column!r} in recordings.csv. {offer}")
    groups: dict[str, list[str]] = {}
    for video in task.annotated:
        if not (value := str(video.attributes.get(column, ""))):
            raise InputError(f"recordings.csv gives no {column} for {video.name!r}. Fill it in.")
        groups.setdefault(value, []).append(video.name)
    if len(groups) == 1:
        raise InputError(
            f"All annotated videos of {task.name!r} have the same {column}, so holding it out "
            "would leave none to learn from."
        )
    # Padded, so that person 2 comes before person 10.
    ordered = sorted(groups, key=lambda value: re.sub(r"\d+", lambda n: n[0].zfill(20), value))
    return {f"group {value}": groups[value] for value in ordered}


def _dealt(task: Task, folds: int) -> dict[str, list[str]]:
    """The names of the videos, dealt out at random."""
    names = sorted(video.name for video in task.annotated)
    if folds > len(names):
        raise InputError(
            f"Task {task.name!r} has {counted(len(names), 'annotated video')}, too few for "
            f"{folds} folds."
        )
    order = np.random.default_rng(0).permutation(len(names))
    return {f"fold {i + 1}": [names[j] for j in order[i::folds]] for i in range(folds)}


def _in_turn(
    task: Task, tests: Mapping[str, Sequence[str]], numbers: Sequence[int] | None
) -> dict[str, Split]:
    """Hold out each of `tests`, or those that have these `numbers`, and learn from the rest."""
    names, splits = sorted(video.name for video in task.annotated), {}
    for number in numbers or range(1, len(tests) + 1):
        if not 1 <= number <= len(tests):
            raise InputError(
                f"The folds are numbered from 1 to {len(tests)}; there is no {number}."
            )
        title, test = list(tests.items())[number - 1]
        rest = Split(tuple(name for name in names if name not in test), (), tuple(sorted(test)))
        splits[title] = with_validation(rest, number)
    return splits

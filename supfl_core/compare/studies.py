"""What an experiment fits: the paper's four studies and ours.

All methods in a comparison get the same folds, seeds, marks, k and tuning budget. A study is a list
of variants, and each variant is fitted on every fold with every seed.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from supfl_core.base.content import fingerprint
from supfl_core.base.errors import InputError
from supfl_core.base.notes import listed
from supfl_core.base.text import counted
from supfl_core.base.video import Video
from supfl_core.compare.own_code import code_fingerprint
from supfl_core.compare.store import Cell, Design, Fold
from supfl_core.methods.registry import DEFAULT_METHOD, METHODS, make_method, method_class
from supfl_core.scores.picks import benchmark_k
from supfl_core.task import Split, Task, with_validation

DEFAULT_FOLDS = 4
# Below this many videos a 15% test set holds fewer than five, so every video takes a turn.
CROSS_VALIDATE_BELOW = 30

STUDIES = {
    "benchmark": "Methods compared",
    "ceiling": "What learning can give",
    "ablation": "Combinations of the three losses",
    "curves": "Gain by epoch",
    "sweep": "Effect of λ and ρ",
}
REFERENCE = "ufl"
PAPER_METHOD = "supfl-net"
ALWAYS = ("even", REFERENCE, "chapters")
WITH_LOSSES = ("supfl-linear", "supfl-net", "supfl-time")
"""The methods that minimize eq. (7), to which the paper's other three studies apply."""
LADDER = {
    REFERENCE: "raw features",
    "supfl-linear": "Algorithm 1",
    "lda": "a map fitted to every true label",
    "chapters": "time alone",
    DEFAULT_METHOD: "learning with time",
}
"""The rows of the "ceiling" study, and what each stands for."""

_LOSSES = ("medoid", "inter", "intra")
_LAMS = (1.0, 2.0, 4.0, 8.0, 16.0)  # For embeddings of unit radius, which the paper's are not.
_PAPER_LAMS = (0.001, 0.01, 0.1)
_RHOS = (0.01, 0.1, 1.0, 10.0)


# The folds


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


# The fits


class Variant(NamedTuple):
    """A row of a table: a method, and the changes of settings that validation chooses among."""

    name: str
    method: str
    candidates: Sequence[Mapping[str, Any]] = ({},)
    watched: bool = False


def variants_of(
    study: str,
    methods: Sequence[str] | None,
    design: Design,
    grids: Mapping[str, Sequence[float]] | None = None,
) -> list[Variant]:
    """A study by name. Those of the losses take one method, by default the paper's SupFL(N)."""
    if study not in STUDIES:
        raise InputError(f"There is no study {study!r}. Choose from {', '.join(STUDIES)}.")
    if study == "benchmark":
        if methods is None:
            # The others would fail on a task that has only marks, and ms-tcn takes minutes a fit.
            methods = [name for name, entry in METHODS.items() if entry.learns_from != "labels"]
        wanted = {method_class(name).name for name in (*methods, *ALWAYS)}
        return [Variant(name, name, _tried(name, design)) for name in METHODS if name in wanted]
    if study == "ceiling":
        if methods:
            raise InputError(f"The ceiling study has its own methods: {', '.join(LADDER)}.")
        return [Variant(name, name, [design.settings.get(name, {})]) for name in LADDER]

    method, *others = methods or [PAPER_METHOD]
    if others:
        raise InputError(f"The {study} study takes one method at a time.")
    if method not in WITH_LOSSES:
        raise InputError(
            f"This study is about SupFL's losses, so it takes {', '.join(WITH_LOSSES)}; "
            f"not {method!r}."
        )
    # A curve needs every epoch of every trial. In the other studies, most fits would fall back on
    # the raw features for gaining little, and all rows be alike.
    usual = {"patience": 0} if study == "curves" else {"min_gain": 0.0}
    given = {name: value for name, value in usual.items() if name in _settings(method, {})}
    given |= design.settings.get(method, {})
    rows: dict[str, dict[str, float]] = {}
    if study == "curves":
        rows[method] = {}
    elif study == "ablation":  # A loss that is left out gets weight 0, and the others keep theirs.
        for kept in (kept for size in (1, 2, 3) for kept in combinations(_LOSSES, size)):
            rows[" + ".join(kept)] = {f"rho_{loss}": 0.0 for loss in _LOSSES if loss not in kept}
    else:
        for setting, grid in (_usual_grids(method, given) if grids is None else grids).items():
            if not len(grid) or any(isinstance(value, str) for value in grid):
                raise InputError(f"A sweep of {setting} needs a list of numbers, not {grid!r}.")
            rows |= {f"{setting} = {value:g}": {setting: value} for value in grid}
    own = (Variant(name, method, [given | row], study == "curves") for name, row in rows.items())
    return [Variant(REFERENCE, REFERENCE), *own]


def _tried(method: str, design: Design) -> list[Mapping[str, Any]]:
    """The changes that tuning tries. The user's own settings are held fixed in all of them."""
    distinct: dict[str, Mapping[str, Any]] = {}
    for change in ({}, *method_class(method).tuning):
        changes = {**change, **design.settings.get(method, {})}
        distinct.setdefault(repr(_settings(method, changes)), changes)
    return list(distinct.values())[: design.tuning]


def _usual_grids(method: str, given: Mapping[str, Any]) -> dict[str, Sequence[float]]:
    lams = _PAPER_LAMS if given.get("preset") == "paper" else _LAMS
    grids = {"lam": lams, "rho_inter": _RHOS, "rho_intra": _RHOS}
    return {name: grid for name, grid in grids.items() if name in _settings(method, given)}


def cells_of(
    variant: Variant, tasks: Sequence[Task], folds: Sequence[Fold], design: Design, code: object
) -> Iterator[Cell]:
    """Every fit of a variant. A key covers all that decides an outcome, `code` included."""
    method, entry = variant.method, METHODS[variant.method]
    loose = design.loose_marks and entry.learns and entry.learns_from != "labels"
    deciding = (code, code_fingerprint(entry.registered)) if entry.registered else code
    candidates = [(changes, _settings(method, changes)) for changes in variant.candidates]
    words = {task.name: _supervision(method, candidates[0][1], task, loose) for task in tasks}
    for fold, seed in product(folds, design.seeds if entry.learns else (0,)):
        for changes, settings in candidates if fold.validation else candidates[:1]:
            fit = (method, seed, sorted(settings.items()), variant.watched, loose)
            key = fingerprint(deciding, fold.fingerprint, fold.k, fit)
            place, had = (fold.task, fold.name, variant.name), (loose, words[fold.task])
            yield Cell(*place, method, seed, changes, settings, variant.watched, key, *had)


def _supervision(method: str, settings: Mapping[str, Any], task: Task, loose: bool) -> str:
    """What a method learns from on a task, in a few words."""
    entry = METHODS[method]
    if not entry.learns:
        return "none"
    if entry.learns_from == "labels":
        return "every frame's label"

    def given(video: Video) -> str:
        if loose and video.steps:
            return "loose marks"
        if video.marks:
            return "the task's marks"
        return "true starts and ends" if entry.learns_from == "steps" else "exact middles"

    kinds = " or ".join(sorted(set(map(given, task.annotated))))
    named = entry.learns_from == "steps" and settings.get("use_names", True)
    return kinds if named else f"{kinds}, no names"


def _settings(method: str, changes: Mapping[str, Any]) -> dict[str, Any]:
    return asdict(make_method(method, **changes).settings)

"""Computing cells, here or on workers, and handing each one back as soon as it is done."""

import math
import pickle
import sys
import threading
import time
import zlib
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
from joblib.externals.loky.backend.reduction import dumps
from threadpoolctl import threadpool_limits

import supfl_core
from supfl_core.base.annotations import Mark
from supfl_core.base.arrays import Ints
from supfl_core.base.errors import SupFLError
from supfl_core.base.progress import Epoch
from supfl_core.base.video import Video
from supfl_core.compare.store import Cell, Fold, Outcome
from supfl_core.methods.protocol import Method
from supfl_core.methods.registry import METHODS, method_class
from supfl_core.procedure.naming import score_steps, without_annotations
from supfl_core.scores.picks import available_scores, mean_scores, runs
from supfl_core.scores.segmentation import NAMING_NOTES, Ratios
from supfl_core.signals.sources import in_memory
from supfl_core.system.executors import default_workers, executor, share
from supfl_core.task import Task

_UNIFORM_DRAWS = 20
_CURVE_POINTS = 10
# Starting workers costs a few seconds, so work that ends within that time is done on the spot.
_PATIENCE_SECONDS = 5.0
_POLL_SECONDS = 0.25
# PyTorch's random state belongs to the process, so fits on two threads would disturb each other.
_ONE_AT_A_TIME = threading.Lock()


def computed(
    cells: Sequence[Cell],
    folds: Sequence[Fold],
    tasks: Sequence[Task],
    workers: int | None,
    scheduler: str | None,
    stop: Callable[[], bool],
) -> Generator[tuple[Cell, Outcome], None, None]:
    """Compute the cells, the quick ones first. Once `stop()` is true no more are begun."""
    fold_of = {(fold.task, fold.name): fold for fold in folds}
    # With their features in hand, since a worker may not see our files.
    videos = {task.name: {v.name: in_memory(v) for v in task.annotated} for task in tasks}

    def here(cell: Cell) -> Outcome:
        return _compute(cell, fold_of[cell.task, cell.fold], videos[cell.task])

    waiting, start = sorted(cells, key=lambda cell: METHODS[cell.method].learns), time.monotonic()
    while waiting and not stop():
        if scheduler or _worth_workers(waiting, workers, time.monotonic() - start):
            break
        cell = waiting.pop(0)
        yield cell, here(cell)
    else:
        return

    with executor(workers, scheduler) as pool:
        shared = {task: share(pool, videos[task]) for task in {cell.task for cell in waiting}}
        classes = {name: _pickled_class(name) for name in {cell.method for cell in waiting}}
        running = {}
        for cell in waiting:
            code = supfl_core.__version__, classes[cell.method]
            fold = fold_of[cell.task, cell.fold]
            running[pool.submit(_compute_there, *code, cell, fold, shared[cell.task])] = cell
        while running:
            for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                cell, error = running.pop(future), future.exception()
                yield cell, Outcome(error=_cause(error)) if error else future.result() or here(cell)
            if stop():
                running = {future: cell for future, cell in running.items() if not future.cancel()}


def _worth_workers(waiting: Sequence[Cell], workers: int | None, spent: float) -> bool:
    if len(waiting) == 1 or (workers or default_workers()) == 1:
        return False
    fits = sum(METHODS[cell.method].learns for cell in waiting)
    return workers is not None or fits > 1 or spent > _PATIENCE_SECONDS


def _pickled_class(method: str) -> bytes:
    """A user's own class, code and all if it is from a notebook. Workers know SupFL's by name."""
    try:
        return bytes(dumps(METHODS[method].registered))
    except Exception:  # Such as a class that refers to an open file.
        return b""


def _compute_there(
    version: str, pickled_class: bytes, cell: Cell, fold: Fold, videos: Mapping[str, Video]
) -> Outcome | None:
    """None if the class cannot be unpickled here, which leaves the cell to the caller."""
    if version != supfl_core.__version__:
        return Outcome(
            error=f"A worker has SupFL {supfl_core.__version__}, and the experiment was started "
            f"with {version}. Install the same version on every machine."
        )
    try:
        own = pickle.loads(pickled_class)
    except Exception:
        return None
    return _compute(cell, fold, videos, own)


def _compute(
    cell: Cell, fold: Fold, videos: Mapping[str, Video], own: type[Method[Any]] | None = None
) -> Outcome:
    """Fit and score on one thread, so that the outcome does not depend on where it is computed."""
    try:
        # Made first, since only the thread pools of loaded libraries can be limited.
        draws = [
            (own or method_class(cell.method))(cell.seed + draw, **cell.changes)
            for draw in range(_UNIFORM_DRAWS if cell.method == "uniform" else 1)
        ]
        with _ONE_AT_A_TIME, ExitStack() as limits:
            if torch := sys.modules.get("torch"):
                limits.callback(torch.set_num_threads, torch.get_num_threads())
                torch.set_num_threads(1)
            limits.enter_context(threadpool_limits(1))
            return _fit_and_score(draws, cell, fold, videos)
    except Exception as error:  # One failing method must not cost the others their results.
        return Outcome(error=_cause(error))


def _fit_and_score(
    draws: Sequence[Method[Any]], cell: Cell, fold: Fold, videos: Mapping[str, Video]
) -> Outcome:
    """Scores are the mean over the draws. Picks and counts by step are those of the first."""
    start, method, curve = time.process_time(), draws[0], []
    train, validation = (
        [_loosely_marked(videos[name], cell.seed) if cell.loose else videos[name] for name in role]
        for role in (fold.train, fold.validation)
    )
    test = [videos[name] for name in fold.test]

    def picks(draw: Method[Any], video: Video) -> Ints:
        k = min(fold.k, video.n_segments)
        return draw.summarize(without_annotations(video), k=k).assignment

    def mean_score(videos: Sequence[Video]) -> dict[str, float]:
        return mean_scores(available_scores(v, picks(draw, v)) for draw in draws for v in videos)

    def watch(epoch: Epoch) -> None:
        """Of several runs, such as an ensemble's networks, only the first starts from nothing."""
        every = max(1, math.ceil(epoch.total / _CURVE_POINTS))
        if epoch.run == 0 and (epoch.number % every == 0 or epoch.number == epoch.total):
            curve.append({"epoch": epoch.number, **mean_score(test)})

    if method.learns:
        method.fit(train, validation, on_epoch=watch if cell.watched else None)
    scores, stretches = {}, {}
    for video in test:
        found = [picks(draw, video) for draw in draws]
        scores[video.name] = mean_scores(available_scores(video, each) for each in found)
        first, last = runs(found[0]).T
        stretches[video.name] = np.column_stack([found[0][first], last - first]).tolist()
    if getattr(method.settings, "refit", False):
        # It has learned the validation videos. Tuning goes by where its other runs ended.
        endings = {epoch.stage: epoch.validation for epoch in method.history if epoch.validation}
        held_out = mean_scores(endings.values())
    else:
        held_out = mean_score(validation)
    without_k = _without_k(draws, [video for video in test if video.steps])
    return Outcome(held_out, scores, stretches, curve, time.process_time() - start, **without_k)


def _without_k(draws: Sequence[Method[Any]], videos: Sequence[Video]) -> dict[str, Any]:
    """The fields of an `Outcome` that hold the field's scores."""
    if not videos:
        return {}
    try:
        found = [[draw.summarize(without_annotations(v)) for v in videos] for draw in draws]
    except Exception as error:  # A user's method that needs a k keeps its other scores.
        return {"remark": f"No scores, since it fails with no k given ({_cause(error)})."}
    scored = [score_steps(videos, own, draw) for own, draw in zip(found, draws, strict=True)]
    ratios: dict[str, Ratios] = {
        video.name: {score: np.mean([r[score] for r in own], axis=0).tolist() for score in own[0]}
        for video, *own in zip(videos, *(each.ratios for each in scored), strict=True)
    }
    remark, tallies = NAMING_NOTES[scored[0].naming], list(scored[0].tallies)
    return {"ratios": ratios, "remark": remark, "tallies": tallies}


def _loosely_marked(video: Video, seed: int) -> Video:
    """In place of its true steps, the video gets a named mark anywhere in each, as people mark.

    The places depend only on the seed and the video's name, so every method gets the same marks.
    """
    if not video.steps:
        return video
    rng = np.random.default_rng([seed, zlib.crc32(video.name.encode())])
    marks = tuple(
        Mark(rng.uniform(step.start, min(step.end, video.duration)), step.name)
        for step in video.steps
        if step.start < video.duration
    )
    in_order = tuple(sorted(marks, key=lambda mark: mark.time))
    return replace(without_annotations(video), marks=in_order, marks_at="middle")


def _cause(error: BaseException) -> str:
    return str(error) if isinstance(error, SupFLError) else f"{type(error).__name__}: {error}"

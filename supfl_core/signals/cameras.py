"""Cameras: the rows that a backbone makes of their pictures, on first use or ahead of it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, wait
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.notes import Notes
from supfl_core.base.progress import Progress
from supfl_core.base.segments import FeatureSpec, pool
from supfl_core.base.signals import VIDEO, Footage, Signal, file_of
from supfl_core.base.task import Task
from supfl_core.base.text import timestamp
from supfl_core.base.video import Video
from supfl_core.signals.sources import SignalSource
from supfl_core.system import executors
from supfl_core.system.progress_bar import progress_bar
from supfl_core.system.workspace import Workspace
from supfl_core.video import (
    feature_table,
    frame_count,
    is_cached,
    probe,
    segment_features,
    store_feature_table,
)

# Each worker loads the backbone for itself, which takes about as long as this much video.
_SECONDS_OF_VIDEO_PER_WORKER = 60


class FileSource(SignalSource):
    """Signals from files, which may be cameras. `workspace` caches what the backbone computes."""

    workspace: Workspace

    def _on_segments(self, signal: Signal) -> Floats:
        """A camera is cut on its own clock, and a segment takes the nearest of those."""
        if signal.kind != "camera" or signal.path is None:
            return super()._on_segments(signal)
        rows = segment_features(signal.path, self.spec, self.workspace)
        duration = probe(signal.path).duration
        if signal.name == VIDEO and duration != signal.duration:
            raise InputError(f"{signal.file} changed after it was listed. Open the task again.")
        if self.windows is not None:
            return pool(rows, self.windows)
        own, centres = camera_centres(duration, self.spec), self.times.mean(axis=1) - signal.offset
        return rows[np.searchsorted((own[:-1] + own[1:]) / 2, centres)]


def camera_centres(duration: float, spec: FeatureSpec) -> Floats:
    """(n,) the middle, in seconds, of each segment that `segment_features` gives a row for."""
    return np.asarray(spec.windows(frame_count(duration, spec)).mean(axis=1) / spec.fps)


class _Due(NamedTuple):
    """One camera of a video, whose features are not in the cache of `workspace`."""

    video: Video
    path: Footage
    spec: FeatureSpec
    workspace: Workspace


def pending(task: Task, workspace: Workspace | None = None) -> list[Video]:
    """The videos whose features have yet to be extracted. Nothing is decoded.

    Args:
        task: As `load_task` gives it.
        workspace: Whose cache to look in. By default the one that the task was loaded with.

    Returns:
        The videos that `prepare` would extract, in the task's order.
    """
    return list(dict.fromkeys(one.video for one in _due(task.videos, workspace)))


def prepare(
    task: Task,
    videos: Iterable[Video] | None = None,
    *,
    workers: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    executor: Executor | None = None,
    workspace: Workspace | None = None,
    first: Callable[[], Collection[str]] = tuple,
) -> Task:
    """Extract features from a task's video files now, and cache them.

    Without this, each video is decoded when its features are first used. Videos that have their
    features, as arrays or in the cache, are passed over. Wherever the work runs, the results go
    into the caller's cache.

    Args:
        task: As `load_task` gives it.
        videos: Which of its videos to extract. By default all.
        workers: The number of local processes, or None for as many as pay off. With 1 the work
            stays in this process.
        scheduler: The address of a Dask scheduler, to use instead of local processes. Its workers
            must see the videos at the same paths.
        progress: Called with the seconds of video that are done, their total, and a video's name.
        executor: An executor of your own, which takes the place of `workers` and `scheduler`.
        workspace: Whose cache to fill. By default the one that the task was loaded with.
        first: Gives the names of the videos to extract before the others. It is asked again
            whenever a video is done, so its answer may change meanwhile.

    Returns:
        The task without the files that turned out broken, which its `notes` name.

    Raises:
        FormatError: Every video of the task is broken.
        InputError: Both `workers` and `scheduler` are given, or a worker cannot see a video.

    Examples:
        The demo comes with arrays. Asking for another rate makes new features from its videos.

        >>> import supfl_core as sf
        >>> from supfl_core.datasets import pending
        >>> task = sf.load_task("demo", fps=1)
        >>> len(pending(task))
        12
        >>> task = sf.prepare(task, task.videos[:1])
        >>> len(pending(task))
        11
    """
    executors.check_placement(None if scheduler and workers == 1 else workers, scheduler)
    videos = task.videos if videos is None else list(videos)
    for video in videos:
        if workspace and isinstance(video.source, FileSource):
            video.source.workspace = workspace
    due = _due(videos)
    report = progress or progress_bar("Extracting features")
    if workers is None:
        footage = sum(one.video.duration for one in due)
        workers = min(executors.default_workers(), 1 + int(footage // _SECONDS_OF_VIDEO_PER_WORKER))
    with ExitStack() as stack:
        if executor is None and due and (scheduler or min(workers, len(due)) > 1):
            executor = stack.enter_context(
                executors.executor(None if scheduler else workers, scheduler)
            )
        extract = partial(_extract_on, executor) if executor else _extract_here
        faults = {one.video.name: (one.path, error) for one, error in extract(due, report, first)}
    if not faults:
        return task
    if len(faults) == len(task.videos):
        raise next(iter(faults.values()))[1]
    notes = Notes()
    for path, error in faults.values():
        note_broken(notes, file_of(path), error)
    kept = tuple(video for video in task.videos if video.name not in faults)
    return replace(task, videos=kept, notes=task.notes + notes.sentences())


def note_broken(notes: Notes, path: Path, error: Exception) -> None:
    """Record that a video file was skipped, with the first sentence of the reason."""
    cause = str(error).replace(str(path), "it").split(". ")[0].rstrip(".")
    notes.add("Broken videos were skipped", f"{path.name} ({cause})", kind="broken")


def note_footage(notes: Notes, path: Path) -> None:
    """Record what was decided about the length of a video file."""
    info = probe(path)
    if info.parts:
        decision = "Recordings that were joined into one file were read one after the other"
        joins = ", ".join(timestamp(part.end - info.origin) for part in info.parts[:-1])
        notes.add(decision, f"{path.name} (joined at {joins})")
    if info.held:
        decision = "Where the sound outlasts the pictures, the last picture stays up to the end"
        notes.add(decision, f"{path.name} (from {timestamp(info.duration - info.held)})")


def _due(videos: Iterable[Video], workspace: Workspace | None = None) -> list[_Due]:
    unread = [
        _Due(video, signal.path, source.spec, workspace or source.workspace)
        for video in videos
        if isinstance(source := video.source, FileSource)
        for signal in source.used.values()
        if signal.kind == "camera" and signal.path and not source.has_read(signal)
    ]
    return [one for one in unread if not is_cached(one.path, one.spec, one.workspace)]


def _extract_here(
    due: Sequence[_Due], progress: Progress, first: Callable[[], Collection[str]]
) -> Iterator[tuple[_Due, FormatError]]:
    total, done = sum(one.video.duration for one in due), 0.0

    def report(before: float, seconds: float, duration: float, name: str) -> None:
        progress(min(before + seconds, total), total, name)

    waiting = list(due)
    while waiting:
        urgent = first()
        waiting.sort(key=lambda one: one.video.name not in urgent)
        one = waiting.pop(0)
        try:
            feature_table(one.path, one.spec, one.workspace, partial(report, done))
        except FormatError as error:
            yield one, error
        done += one.video.duration
        progress(done, total, one.video.name)


def _extract_on(
    executor: Executor,
    due: Sequence[_Due],
    progress: Progress,
    first: Callable[[], Collection[str]],
) -> Iterator[tuple[_Due, FormatError]]:
    total, done = sum(one.video.duration for one in due), 0.0
    urgent = set(first())
    ordered = sorted(due, key=lambda one: (one.video.name not in urgent, -one.video.duration))
    futures = {executor.submit(_work, one.path, one.spec): one for one in ordered}
    try:
        while futures:
            future = wait(futures, return_when=FIRST_COMPLETED).done.pop()
            one = futures.pop(future)
            try:
                store_feature_table(one.path, one.spec, future.result(), one.workspace)
            except FormatError as error:
                yield one, error
            done += one.video.duration
            progress(done, total, one.video.name)
            if newly := set(first()) - urgent:
                urgent |= newly
                # Of the others, those that have not begun go to the end of the queue.
                for future, one in list(futures.items()):
                    if one.video.name not in urgent and future.cancel():
                        futures[executor.submit(_work, one.path, one.spec)] = futures.pop(future)
    finally:
        for future in futures:
            future.cancel()


def _work(path: Footage, spec: FeatureSpec) -> Floats:
    """Runs on a worker, which may be another machine with a workspace of its own."""
    if not (file := file_of(path)).is_file():
        raise InputError(
            f"A worker cannot see {file}. Keep the videos at the same path on every machine."
        )
    return feature_table(path, spec)

"""Extracting what cameras show and how it moves ahead of its use, here or on workers."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.notes import Notes
from supfl_core.base.progress import Progress
from supfl_core.base.signals import Signal, file_of
from supfl_core.base.video import Video
from supfl_core.signals.sources import SignalSource, as_trained, checked_duration
from supfl_core.system import executors
from supfl_core.system.progress_bar import progress_bar
from supfl_core.system.workspace import Workspace
from supfl_core.task import Task
from supfl_core.video.features import Extraction

# Each worker loads the backbone for itself, which takes about as long as this much video.
_SECONDS_OF_VIDEO_PER_WORKER = 60
_MOTION_SHARE = 0.3  # Of the time that a video takes, for progress. It includes the decoding.
_Urgent: TypeAlias = Callable[[], Collection[str]]


class _Due(NamedTuple):
    """A camera of a video, or its motion, whose rows are not in the cache."""

    video: Video
    signal: Signal
    extraction: Extraction

    @property
    def work(self) -> float:
        """In seconds of video."""
        return self.video.duration * (_MOTION_SHARE if self.signal.motion_of else 1 - _MOTION_SHARE)


def pending(task: Task, workspace: Workspace | None = None) -> list[Video]:
    """The videos whose features have yet to be extracted. Nothing is decoded.

    Args:
        task: As `load_task` gives it.
        workspace: Whose cache to look in. By default the one that the task was loaded with.

    Returns:
        The videos that `prepare` would extract, in the task's order.
    """
    return list(dict.fromkeys(one.video for one in _due(task.videos, workspace)))


def awaiting_backbone(videos: Iterable[Video]) -> dict[str, set[str]]:
    """The cameras that the backbone has yet to see, by the name of each video that has any."""
    waiting = defaultdict(set)
    for one in _due(videos):
        if not one.signal.motion_of:
            waiting[one.video.name].add(one.signal.name)
    return waiting


def ready_to_train(task: Task) -> Task:
    """The task without the backbone, while that has yet to see most of the marked videos.

    Motion comes quickly and needs no download, so a first model need not wait.
    """
    marked = [video for video in task.videos if video.annotated]
    waiting = awaiting_backbone(marked)
    others = tuple({*task.spec.signals}.difference(*waiting.values()))
    if 2 * len(waiting) <= len(marked) or not others:
        return task
    spec = replace(task.spec, signals=others)
    return replace(task, videos=tuple(as_trained(video, spec) for video in task.videos))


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
    into the caller's cache. The motion of all videos comes first, and needs no download: a model
    can learn from it while the backbone still runs, or if that fails.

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
        if workspace and isinstance(video.source, SignalSource):
            video.source.workspace = workspace
    due = _due(videos)
    cameras = {(one.video, one.signal.path) for one in due}
    footage = sum(video.duration for video, _ in cameras)
    bar, work, done = progress or progress_bar("Extracting features"), sum(d.work for d in due), 0.0

    def report(one: _Due, part: float, whole: float, _: str = "") -> None:
        seconds = round(footage * (done + part / whole * one.work) / work, 6)
        bar(min(seconds, footage), footage, one.video.name)

    if workers is None:
        workers = min(executors.default_workers(), 1 + int(footage // _SECONDS_OF_VIDEO_PER_WORKER))
    faults: dict[str, tuple[_Due, FormatError]] = {}
    with ExitStack() as stack:
        if executor is None and due and (scheduler or min(workers, len(cameras)) > 1):
            executor = stack.enter_context(
                executors.executor(None if scheduler else workers, scheduler)
            )
        for motion in (True, False):
            stage = [x for x in due if x.extraction.motion == motion and x.video.name not in faults]
            for one, future in (
                _as_done(executor, stage, first) if executor else _in_turn(stage, first)
            ):
                try:
                    if future:
                        one.extraction.store(future.result())
                    else:
                        one.extraction.table(partial(report, one))
                    checked_duration(one.signal, one.extraction)
                except FormatError as fault:
                    faults[one.video.name] = one, fault
                report(one, 1, 1)
                done += one.work
    if not faults:
        return task
    if len(faults) == len(task.videos):
        raise next(iter(faults.values()))[1]
    notes = Notes()
    for name, (one, error) in faults.items():
        note_broken(notes, file_of(one.extraction.path), error, name)
    kept = tuple(video for video in task.videos if video.name not in faults)
    return replace(task, videos=kept, notes=task.notes + notes.sentences())


def note_broken(notes: Notes, path: Path, error: Exception, name: str = "") -> None:
    """Record that a video file was skipped, with the first sentence of the reason."""
    cause = str(error).replace(str(path), "it").split(". ")[0].rstrip(".")
    notes.skip("Broken videos were skipped", name or path.stem, error, f"{path.name} ({cause})")


def _due(videos: Iterable[Video], workspace: Workspace | None = None) -> list[_Due]:
    return [
        _Due(video, signal, extraction)
        for video in videos
        if isinstance(source := video.source, SignalSource)
        for signal in source.used.values()
        if (extraction := source.extraction(signal, workspace))
        if not (source.has_read(signal) or extraction.is_cached())
    ]


def _in_turn(due: Sequence[_Due], first: _Urgent) -> Iterator[tuple[_Due, None]]:
    """The pieces of work for this process to do, the urgent ones first."""
    waiting = list(due)
    while waiting:
        urgent = first()
        waiting.sort(key=lambda one: one.video.name not in urgent)
        yield waiting.pop(0), None


def _as_done(
    executor: Executor, due: Sequence[_Due], first: _Urgent
) -> Iterator[tuple[_Due, Future[Floats]]]:
    """Hand out all pieces of work, and yield each when it has ended."""
    urgent = set(first())
    ordered = sorted(due, key=lambda one: (one.video.name not in urgent, -one.video.duration))
    futures = {executor.submit(_work, one.extraction): one for one in ordered}
    try:
        while futures:
            future = wait(futures, return_when=FIRST_COMPLETED).done.pop()
            yield futures.pop(future), future
            if newly := set(first()) - urgent:
                urgent |= newly
                # Of the others, those that have not begun go to the end of the queue.
                for future, one in list(futures.items()):
                    if one.video.name not in urgent and future.cancel():
                        futures[executor.submit(_work, one.extraction)] = futures.pop(future)
    finally:
        for future in futures:
            future.cancel()


def _work(extraction: Extraction) -> Floats:
    """Runs on a worker, which may be another machine with a workspace of its own."""
    if not (file := file_of(extraction.path)).is_file():
        raise InputError(
            f"A worker cannot see {file}. Keep the videos at the same path on every machine."
        )
    return replace(extraction, workspace=Workspace.default()).table()

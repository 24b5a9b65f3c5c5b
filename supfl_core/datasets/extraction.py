"""Extracting the features of a task's video files ahead of their use."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from dataclasses import replace
from functools import partial
from pathlib import Path

from supfl_core.base.arrays import Floats
from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.notes import Notes
from supfl_core.base.progress import Progress
from supfl_core.base.segments import FeatureSpec
from supfl_core.base.task import Task
from supfl_core.base.video import Video
from supfl_core.base.workspace import Workspace
from supfl_core.datasets.folder.recordings import BROKEN, fault
from supfl_core.datasets.sources import ExtractedFeatures
from supfl_core.video import feature_table, is_cached, store_feature_table


def pending(task: Task, workspace: Workspace | None = None) -> list[Video]:
    """The videos whose features have yet to be extracted."""
    return [
        video
        for video, source in _unread(task.videos)
        if not is_cached(source.path, source.spec, workspace or source.workspace)
    ]


def prepare(
    task: Task,
    videos: Iterable[Video] | None = None,
    *,
    progress: Progress | None = None,
    executor: Executor | None = None,
    workspace: Workspace | None = None,
) -> Task:
    """Extract and cache what `videos` (by default all) still lack, here or on `executor`.

    Returns the task without the files that turned out broken, which its notes name. `progress`
    counts seconds of video. `workspace` is by default the one that the task was loaded with.
    """
    unread = _unread(task.videos if videos is None else videos)
    for _, source in unread:
        source.workspace = workspace or source.workspace
    due = [(video, s) for video, s in unread if not is_cached(s.path, s.spec, s.workspace)]
    report = progress or (lambda done, total, what: None)
    results = _extract_on(executor, due, report) if executor else _extract_here(due, report)
    faults = {video.name: (video, error) for video, error in results}
    if not faults:
        return task
    if len(faults) == len(task.videos):
        raise next(iter(faults.values()))[1]
    notes = Notes()
    notes.add(BROKEN, *(fault(Path(video.path or ""), error) for video, error in faults.values()))
    kept = tuple(video for video in task.videos if video.name not in faults)
    return replace(task, videos=kept, notes=task.notes + notes.sentences())


def _unread(videos: Iterable[Video]) -> list[tuple[Video, ExtractedFeatures]]:
    sources = ((video, video.source) for video in videos if not video.source.loaded)
    return [(video, source) for video, source in sources if isinstance(source, ExtractedFeatures)]


def _extract_here(
    due: Sequence[tuple[Video, ExtractedFeatures]], progress: Progress
) -> Iterator[tuple[Video, FormatError]]:
    total, done = sum(video.duration for video, _ in due), 0.0

    def report(before: float, seconds: float, duration: float, name: str) -> None:
        progress(min(before + seconds, total), total, name)

    for video, source in due:
        try:
            feature_table(source.path, source.spec, source.workspace, partial(report, done))
        except FormatError as error:
            yield video, error
        done += video.duration
        progress(done, total, video.name)


def _extract_on(
    executor: Executor, due: Sequence[tuple[Video, ExtractedFeatures]], progress: Progress
) -> Iterator[tuple[Video, FormatError]]:
    total, done = sum(video.duration for video, _ in due), 0.0
    longest_first = sorted(due, key=lambda pair: -pair[0].duration)
    futures = {executor.submit(_work, s.path, s.spec): (video, s) for video, s in longest_first}
    try:
        for future in as_completed(futures):
            video, source = futures[future]
            try:
                store_feature_table(source.path, source.spec, future.result(), source.workspace)
            except FormatError as error:
                yield video, error
            done += video.duration
            progress(done, total, video.name)
    finally:
        for future in futures:
            future.cancel()


def _work(path: Path, spec: FeatureSpec) -> Floats:
    """Runs on a worker, which may be another machine with a workspace of its own."""
    if not path.is_file():
        raise InputError(
            f"A worker cannot see {path}. Keep the videos at the same path on every machine."
        )
    return feature_table(path, spec)

"""From a video file to a feature vector per segment, and how often to look at it for that."""

from __future__ import annotations

import math
import statistics
from collections import deque
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.content import fingerprint
from supfl_core.base.errors import FormatError, LimitError
from supfl_core.base.limits import MAX_SEGMENTS
from supfl_core.base.progress import Progress
from supfl_core.base.segments import FeatureSpec, check_fps, pool
from supfl_core.base.signals import Footage, file_of
from supfl_core.system.workspace import Workspace
from supfl_core.video import backbones, cache
from supfl_core.video import motion as flow
from supfl_core.video.backbones import (
    DEFAULT_BACKBONE,
    Backbone,
    backbone_class,
    full_name,
    load_backbone,
)
from supfl_core.video.decode import Painter, Picture, frames_at
from supfl_core.video.info import probe

# Up to so many seconds, so many samples a second. Steps last longer in longer recordings.
_RATES = ((20, 6.0), (90, 4.0), (600, 2.0), (5400, 1.0), (math.inf, 0.5))
_USUAL_SEGMENTS = 1500  # Up to here, moving λ feels instant.
MAX_SAMPLES = 1_000_000  # Nine hours at 30 a second. Their DINOv2 rows take 1.5 GB.
_VERSION = 2  # Of the cached tables. Raise it when decoding, motion or a backbone changes.
_SAMPLES_BETWEEN_REPORTS = 32
_LARGEST_SPARE = 224 * 224  # Pixels. A network that takes more is far slower than decoding.


def default_spec(
    durations: Iterable[float],
    backbone: str | None = None,
    weights: str | Path | None = None,
    fps: float | None = None,
    segment_frames: int | None = None,
    stride_frames: int | None = None,
    precision: str | None = None,
) -> FeatureSpec:
    """Fill in the settings left at None with what suits videos of these lengths.

    Args:
        durations: The videos' lengths, in seconds.
        backbone: A key of `BACKBONES`, a model on the hub, or a folder. By default "dinov2".
        weights: The path of the backbone's weights, to use in place of its own.
        fps: Samples a second. By default the backbone's own rate if it has one, and else from 6 for
            short videos down to 0.5 for very long ones.
        segment_frames: Samples in a segment. By default two strides.
        stride_frames: Samples from one segment's start to the next one's. With `segment_frames`
            also left out, it keeps the median video within 1,500 segments.
        precision: By default "int8" for DINOv2 with its published weights, and else "float32".

    Returns:
        The settings in full.

    Raises:
        InputError: The backbone is unknown, or a number is out of range.

    Examples:
        >>> default_spec([60.0, 75.0], "quick").fps
        4.0
    """
    lengths = list(durations) or [0.0]
    typical = statistics.median(lengths)
    backbone = full_name(str(backbone or DEFAULT_BACKBONE))
    precision = precision or ("int8" if backbone == "dinov2" and not weights else "float32")
    kind = backbone_class(backbone, precision)
    if fps is None:
        fps = kind.native_fps or next(rate for longest, rate in _RATES if typical <= longest)
    fps = check_fps(fps)
    if stride_frames is None and segment_frames is None:
        stride_frames = max(
            kind.shortest_stride,
            math.ceil(typical * fps / _USUAL_SEGMENTS),
            math.ceil(max(lengths) * fps / MAX_SEGMENTS),
        )
    if segment_frames is None and stride_frames is not None:
        segment_frames = 2 * FeatureSpec(stride_frames=stride_frames).stride_frames
    cut = FeatureSpec.for_frames(fps, segment_frames, stride_frames)
    # A model keeps this path, and may be used from another folder.
    source = None if weights is None else str(Path(weights).expanduser().absolute())
    return replace(cut, backbone=backbone, weights=source, precision=precision)


def frame_count(duration: float, spec: FeatureSpec) -> int:
    """How many samples cover a video. Sample i is the picture on show at (i + ½) / fps.

    Args:
        duration: The video's length, in seconds.
        spec: Its `fps` is the number of samples a second.

    Returns:
        The number of samples, which is at least 1.
    """
    return max(1, math.ceil(round(duration * spec.fps, 6)))


def segment_features(
    path: Footage,
    spec: FeatureSpec,
    workspace: Workspace | None = None,
    progress: Progress | None = None,
    *,
    motion: bool = False,
) -> Floats:
    """Compute a feature vector for each segment of a video file.

    The result is cached by the file's content and the settings, and an interrupted call resumes.

    Args:
        path: A video file on this computer, or a `Stretch` of one.
        spec: The backbone, the samples a second and the cut into segments, as from `default_spec`.
        workspace: Where the cache is kept. By default `Workspace.default()`.
        progress: Called with the seconds of video done, the seconds in all, and the video's name.
            It may raise to stop the work.
        motion: Describe how things move, in place of what the backbone sees.

    Returns:
        (n, d) float32: a row for each of `spec.windows(frame_count(duration, spec))`.

    Raises:
        FormatError: The file is missing, damaged, or not a video that can be decoded.
        LimitError: The video would have too many samples or segments.
        SupFLError: The backbone is unknown, or its weights cannot be had.

    Examples:
        >>> import supfl_core as sf
        >>> task = sf.load_task("demo")
        >>> video = task.videos[0]
        >>> from supfl_core.video import default_spec, probe
        >>> spec = default_spec([probe(video.path).duration], "quick", fps=1)
        >>> features = segment_features(video.path, spec)
        >>> features.ndim, features.dtype.name, is_cached(video.path, spec)
        (2, 'float32', True)
    """
    table = feature_table(path, spec, workspace, progress, motion=motion)
    windows = _windows(path, spec)
    if not motion and backbones.describes_segments(spec):
        return table
    if rate := spec.fps if motion else spec.backbone_fps:
        known = ~np.isnan(table[:, 0])  # Motion is unknown across a cut.
        own, wanted = _sample_times(len(table), rate), _sample_times(windows[-1, 1], spec.fps)
        table = _interpolated(table[known], own[known], wanted)
    return pool(table, windows)


def _sample_times(count: int, fps: float) -> Floats:
    return (np.arange(count) + 0.5) / fps


def _interpolated(rows: Floats, times: Floats, wanted: Floats) -> Floats:
    """The rows at the `wanted` times, on the lines between them. With no rows, zeros."""
    if not len(rows):
        return np.zeros((len(wanted), rows.shape[1]), np.float32)
    return np.array([np.interp(wanted, times, column) for column in rows.T], np.float32).T


def feature_table(
    path: Footage,
    spec: FeatureSpec,
    workspace: Workspace | None = None,
    progress: Progress | None = None,
    *,
    motion: bool = False,
) -> Floats:
    """Compute, or read from the cache, the rows behind `segment_features`.

    Args:
        path: A video file on this computer, or a `Stretch` of one.
        spec: The backbone, the samples a second and the cut into segments, as from `default_spec`.
        workspace: Where the cache is kept. By default `Workspace.default()`.
        progress: As for `segment_features`.
        motion: As for `segment_features`. The same pass keeps the pictures that `spec`'s backbone
            will need, if it names one.

    Returns:
        (rows, d): a row per sample, or for C3D per segment. Motion is NaN across a cut.

    Raises:
        SupFLError: As for `segment_features`.
    """
    workspace = workspace or Workspace.default()
    _windows(path, spec)  # Refuses a video that is too long, before any work.
    rows_from = partial(_motion_rows if motion else _backbone_rows, path, spec, workspace, progress)
    return cache.resumable_table(workspace, _key(path, spec, workspace, motion), rows_from)


def store_feature_table(
    path: Footage,
    spec: FeatureSpec,
    table: Floats,
    workspace: Workspace | None = None,
    *,
    motion: bool = False,
) -> None:
    """Cache a `feature_table` that was computed elsewhere, as on another machine.

    Args:
        path: This computer's copy of the video file.
        spec: The settings that the table was computed with.
        table: (rows, d), as `feature_table` returned it. It is not checked against the file.
        workspace: Where the cache is kept. By default `Workspace.default()`.
        motion: Whether it is the table of motion, and not the backbone's.

    Raises:
        FormatError: The video file cannot be read.
        StorageError: The cache could not be written.
    """
    workspace = workspace or Workspace.default()
    cache.store_table(workspace, _key(path, spec, workspace, motion), table)


def is_cached(
    path: Footage, spec: FeatureSpec, workspace: Workspace | None = None, *, motion: bool = False
) -> bool:
    """Whether `segment_features` would return without decoding. Cheap enough to ask often.

    Args:
        path: A video file on this computer, or a `Stretch` of one.
        spec: The backbone, the samples a second and the cut into segments, as from `default_spec`.
        workspace: Where the cache is kept. By default `Workspace.default()`.
        motion: As for `segment_features`.

    Returns:
        True if its features are in the cache. False if not, or if the file cannot be read.

    Raises:
        InputError: There is no such backbone.
    """
    workspace = workspace or Workspace.default()
    try:
        known = cache.may_be_known(path, workspace)
        return known and cache.is_complete(workspace, _key(path, spec, workspace, motion))
    except FormatError:
        return False


def _kind(spec: FeatureSpec) -> type[Backbone]:
    return backbone_class(spec.backbone or DEFAULT_BACKBONE, spec.precision)


def _windows(path: Footage, spec: FeatureSpec) -> Ints:
    name, samples = file_of(path).name, frame_count(probe(path).duration, spec)
    if samples > MAX_SAMPLES:
        raise LimitError(
            f"At fps = {spec.fps:g}, {name} would be sampled {samples:,} times, and the "
            f"limit is {MAX_SAMPLES:,}. Lower fps."
        )
    return spec.windows(samples, f"Video {name}")


def _weight_keys(spec: FeatureSpec, workspace: Workspace) -> list[str]:
    """What the weights are known by: their revision on the hub, or the content of their files."""
    if revision := backbones.hub_revision(spec):
        return [revision]
    files = _kind(spec).weight_files(backbones.local_weights(spec))
    return [cache.content_key(file, workspace) for file in files]


def _key(path: Footage, spec: FeatureSpec, workspace: Workspace, motion: bool = False) -> str:
    content = cache.content_key(path, workspace)
    if motion:
        return fingerprint(_VERSION, content, "motion", spec.fps)
    name = "folder" if backbones.is_folder(spec.backbone) else spec.backbone or DEFAULT_BACKBONE
    weights, fps = _weight_keys(spec, workspace), spec.backbone_fps or spec.fps
    cut = (spec.segment_frames, spec.stride_frames) if backbones.describes_segments(spec) else None
    return fingerprint(_VERSION, content, name, weights, fps, cut, spec.precision)


def _report(progress: Progress | None, path: Footage, share: float) -> None:
    if progress is not None:
        duration = probe(path).duration
        progress(share * duration, duration, file_of(path).stem)


def _backbone_painter(path: Footage, spec: FeatureSpec) -> Painter:
    """Saved models and feature files were made from these colours, and must go on getting them."""
    info = probe(path)
    return Painter(info, _kind(spec).picture_size(info.width, info.height), as_players=False)


def _backbone_times(path: Footage, spec: FeatureSpec) -> Floats:
    fps = spec.backbone_fps or spec.fps
    return _sample_times(frame_count(probe(path).duration, FeatureSpec(fps)), fps)


def _backbone_rows(
    path: Footage, spec: FeatureSpec, workspace: Workspace, progress: Progress | None, first: int
) -> Generator[Floats, None, None]:
    """Yield the backbone's rows from row `first` on, holding only one batch of pictures."""
    kind, times = _kind(spec), _backbone_times(path, spec)
    clips = kind.clips(len(times), _windows(path, spec))
    _report(progress, path, first / len(clips))
    backbone = load_backbone(kind, backbones.fetched_weights(spec), *_weight_keys(spec, workspace))
    samples = np.unique(clips[first:])

    def pictures() -> Generator[Picture, None, None]:
        spare, done = cache.SparePictures(workspace, _key(path, spec, workspace)), 0
        for picture in spare.starting_at(samples[0]):
            done += 1
            yield picture
        with closing(frames_at(path, times[samples[done:]])) as frames:
            yield from map(_backbone_painter(path, spec), frames)

    held: dict[int, Picture] = {}
    with closing(pictures()) as painted:
        coming = zip(samples.tolist(), painted, strict=True)
        for row in range(first, len(clips), backbone.batch_size):
            batch = clips[row : row + backbone.batch_size]
            earliest, latest = int(batch.min()), int(batch.max())
            held = {sample: picture for sample, picture in held.items() if sample >= earliest}
            while latest not in held:
                sample, picture = next(coming)
                held[sample] = picture
            yield backbone.describe(np.array([[held[i] for i in clip] for clip in batch.tolist()]))
            _report(progress, path, (row + len(batch)) / len(clips))


def _motion_rows(
    path: Footage, spec: FeatureSpec, workspace: Workspace, progress: Progress | None, first: int
) -> Generator[Floats, None, None]:
    """Yield the motion of each sample from `first` on, between its picture and one just after."""
    info = probe(path)
    times, gap = _sample_times(frame_count(info.duration, spec), spec.fps), flow.gap(info, spec.fps)
    # After the last picture, nothing would seem to move.
    starts = times[first:].clip(max=max(info.duration - gap - 0.5 / info.fps, 0))
    spare = None if first else _spare_pictures(path, spec, workspace)
    for_backbone = _backbone_times(path, spec).tolist() if spare else []
    moments = sorted(
        [(time, "before") for time in starts.tolist()]
        + [(time + gap, "after") for time in starts.tolist()]
        + [(time, "backbone") for time in for_backbone]
    )
    grey = Painter(info, flow.picture_size(info), grey=True)
    coloured = _backbone_painter(path, spec) if spare else grey
    befores, done = deque[Picture](), first
    _report(progress, path, done / len(times))
    with closing(frames_at(path, (time for time, _ in moments))) as frames:
        for (time, role), frame in zip(moments, frames, strict=True):
            if role == "before":
                befores.append(grey(frame))
            elif role == "after":
                yield flow.describe(befores.popleft(), grey(frame), gap)[None]
                done += 1
                if done % _SAMPLES_BETWEEN_REPORTS == 0 or done == len(times):
                    _report(progress, path, done / len(times))
            elif spare:
                spare.add(coloured(frame), is_last=time == for_backbone[-1])


def _spare_pictures(
    path: Footage, spec: FeatureSpec, workspace: Workspace
) -> cache.SparePictures | None:
    """Where to keep the backbone's pictures, unless it needs none or they take too much room."""
    if not spec.backbone or backbones.describes_segments(spec) or is_cached(path, spec, workspace):
        return None
    pixels = math.prod(_backbone_painter(path, spec).size)
    spare = cache.SparePictures(workspace, _key(path, spec, workspace))
    size = 3 * pixels * len(_backbone_times(path, spec))
    return spare if pixels <= _LARGEST_SPARE and spare.has_room(size) else None

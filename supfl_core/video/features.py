"""From a video file to a feature vector per segment, and how often to look at it for that."""

from __future__ import annotations

import math
import shutil
import statistics
import time
import zipfile
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.arrays import Floats, Ints
from supfl_core.base.content import fingerprint
from supfl_core.base.errors import FormatError, LimitError, StorageError
from supfl_core.base.limits import MAX_SEGMENTS
from supfl_core.base.progress import Progress, no_progress
from supfl_core.base.segments import FeatureSpec, check_fps, pool
from supfl_core.base.signals import Footage, file_of
from supfl_core.system.cache import Cache, cache_limit
from supfl_core.system.workspace import Workspace
from supfl_core.video import backbones
from supfl_core.video import motion as flow
from supfl_core.video.decode import Painter, Picture, frames_at, painter
from supfl_core.video.files import probe

# Up to so many seconds, so many samples a second. Steps last longer in longer recordings.
_RATES = ((20, 6.0), (90, 4.0), (600, 2.0), (5400, 1.0), (math.inf, 0.5))
_USUAL_SEGMENTS = 1500  # Up to here, moving λ feels instant.
MAX_SAMPLES = 1_000_000  # Nine hours at 30 a second. Their DINOv2 rows take 1.5 GB.
_VERSION = 2  # Of the cached tables. Raise it when decoding, motion or a backbone changes.
_TABLES, _PICTURES = "video-features", "video-pictures"
SECONDS_BETWEEN_SAVES = 5.0
_LARGEST_PART = 2**23  # Bytes.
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
    backbone = backbones.full_name(str(backbone or backbones.DEFAULT_BACKBONE))
    precision = precision or ("int8" if backbone == "dinov2" and not weights else "float32")
    kind = backbones.backbone_class(backbone, precision)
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
        >>> features.ndim, features.dtype.name
        (2, 'float32')
    """
    return Extraction(path, spec, workspace or Workspace.default(), motion).segments(progress)


@dataclass(frozen=True)
class Extraction:
    """The table behind `segment_features`, whose arguments these are, and its place in the cache.

    It has a row per sample, or for C3D per segment. Motion is NaN across a cut.
    """

    path: Footage
    spec: FeatureSpec
    workspace: Workspace = field(default_factory=Workspace.default)
    motion: bool = False

    def segments(self, progress: Progress | None = None) -> Floats:
        """The table's rows, averaged over each segment."""
        table, windows = self.table(progress), self._windows()
        if not self.motion and backbones.describes_segments(self.spec):
            return table
        if self.motion or self.spec.backbone_fps:
            known, wanted = ~np.isnan(table[:, 0]), _sample_times(windows[-1, 1], self.spec.fps)
            table = _interpolated(table[known], _sample_times(len(table), self._fps)[known], wanted)
        return pool(table, windows)

    def table(self, progress: Progress | None = None) -> Floats:
        """Read the table from the cache, or finish it. One process does, and the others wait."""
        self._windows()  # Refuses a video that is too long, before any work.
        cache, key = self.workspace.cache, self._key()
        if (table := cache.read(_TABLES, key)) is None:
            with cache.making(cache.path(_TABLES, key)):
                if (table := cache.read(_TABLES, key)) is None:
                    table = self._finish(_Parts(cache, _TABLES, key), progress or no_progress)
                    with suppress(StorageError):  # A full disk should not cost the result too.
                        self.store(table, key)
        return table

    def store(self, table: Floats, key: str | None = None) -> None:
        """Cache the finished table, which may come from another machine, and drop its parts."""
        cache, key = self.workspace.cache, key or self._key()
        cache.write(_TABLES, key, table)
        for kind in (_TABLES, _PICTURES):
            shutil.rmtree(cache.path(kind, key), ignore_errors=True)

    def is_cached(self) -> bool:
        """Whether `table` needs no decoding. Cheap to ask, and False if the file cannot be read."""
        cache = self.workspace.cache
        with suppress(FormatError):
            path = cache.may_know(self.path) and cache.path(_TABLES, self._key(), ".npz")
            if path and zipfile.is_zipfile(path):
                cache.use(path)  # Whoever asks counts on finding it later.
                return True
        return False

    def _key(self) -> str:
        spec, cache = self.spec, self.workspace.cache
        content = cache.key_of(self.path)
        if self.motion:
            return fingerprint(_VERSION, content, "motion", spec.fps)
        name = spec.backbone or backbones.DEFAULT_BACKBONE
        name = "folder" if backbones.is_folder(name) else name
        weights, cut = backbones.weight_keys(spec, cache), (spec.segment_frames, spec.stride_frames)
        own_cut = cut if backbones.describes_segments(spec) else None
        return fingerprint(_VERSION, content, name, weights, self._fps, own_cut, spec.precision)

    @property
    def _fps(self) -> float:
        return self.spec.fps if self.motion else self.spec.backbone_fps or self.spec.fps

    def _times(self) -> Floats:
        count = frame_count(probe(self.path).duration, FeatureSpec(self._fps))
        return _sample_times(count, self._fps)

    def _windows(self) -> Ints:
        name, samples = file_of(self.path).name, frame_count(probe(self.path).duration, self.spec)
        if samples > MAX_SAMPLES:
            raise LimitError(
                f"At fps = {self.spec.fps:g}, {name} would be sampled {samples:,} times, and the "
                f"limit is {MAX_SAMPLES:,}. Lower fps."
            )
        return self.spec.windows(samples, f"Video {name}")

    def _clips(self) -> Ints:
        return backbones.class_for(self.spec).clips(len(self._times()), self._windows())

    def _finish(self, parts: _Parts, progress: Progress) -> Floats:
        """Go on after the rows that an interrupted run has saved."""
        blocks, done = list(parts.read()), parts.saved
        total = len(self._times() if self.motion else self._clips())
        duration, name = probe(self.path).duration, file_of(self.path).stem
        progress(done / total * duration, duration, name)
        try:
            with closing((self._motion_rows if self.motion else self._backbone_rows)(done)) as rows:
                for block in rows:
                    blocks.append(block)
                    parts.add(block)
                    done += len(block)
                    progress(done / total * duration, duration, name)
        except BaseException:
            parts.save()
            raise
        return np.concatenate(blocks)

    def _painter(self) -> Painter:
        """Saved models and feature files were made from these colours, so they must stay."""
        info = probe(self.path)
        size = backbones.class_for(self.spec).picture_size(info.width, info.height)
        return painter(info, size, as_players=False)

    def _backbone_rows(self, first: int) -> Generator[Floats, None, None]:
        """Yield the backbone's rows from row `first` on, holding only one batch of pictures."""
        cache, times, clips = self.workspace.cache, self._times(), self._clips()
        backbone, samples = backbones.load_backbone(self.spec, cache), np.unique(clips[first:])

        def pictures() -> Generator[Picture, None, None]:
            spare = _Parts(cache, _PICTURES, self._key())
            yield from islice(chain.from_iterable(spare.read()), int(samples[0]), None)
            with closing(frames_at(self.path, times[samples[samples >= spare.saved]])) as frames:
                yield from map(self._painter(), frames)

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
                yield backbone.describe(np.array([[held[i] for i in clip] for clip in batch]))

    def _motion_rows(self, first: int) -> Generator[Floats, None, None]:
        """Yield the motion of each sample from `first` on, between its picture and one just after.

        Decoding can cost more than the backbone, so this pass keeps the pictures that it will need.
        """
        info, times, looks = probe(self.path), self._times(), replace(self, motion=False)
        gap = flow.gap(info, self.spec.fps)
        # After the last picture, nothing would seem to move.
        starts = times[first:].clip(max=max(info.duration - gap - 0.5 / info.fps, 0)).tolist()
        moments = [(at, "before") for at in starts] + [(at + gap, "after") for at in starts]
        if spare := None if first else looks._spare_pictures():
            moments += [(at, "backbone") for at in looks._times().tolist()]
            coloured = looks._painter()
        moments.sort()
        grey = painter(info, flow.picture_size(info), grey=True)
        befores = deque[Picture]()
        with closing(frames_at(self.path, (at for at, _ in moments))) as frames:
            for (_, role), frame in zip(moments, frames, strict=True):
                if role == "before":
                    befores.append(grey(frame))
                elif role == "after":
                    yield flow.describe(befores.popleft(), grey(frame), gap)[None]
                elif spare:
                    spare.add(coloured(frame)[None])
        if spare:
            spare.save()

    def _spare_pictures(self) -> _Parts | None:
        """Where to keep the backbone's pictures, unless it needs none or they take too much room.

        Together such pictures take at most a tenth of the cache. They go when the table is stored.
        """
        if not self.spec.backbone or backbones.describes_segments(self.spec) or self.is_cached():
            return None
        cache, info = self.workspace.cache, probe(self.path)
        pixels = math.prod(backbones.class_for(self.spec).picture_size(info.width, info.height))
        with suppress(OSError):  # Another process may delete a file meanwhile.
            taken = sum(file.stat().st_size for file in (cache.folder / _PICTURES).glob("*/*"))
            fits = taken + 3 * pixels * len(self._times()) <= cache_limit() / 10
            if fits and pixels <= _LARGEST_SPARE:
                return _Parts(cache, _PICTURES, self._key())
        return None


class _Parts:
    """An array that is cached as it grows. Each part is named by its first row, to form a chain."""

    def __init__(self, cache: Cache, kind: str, key: str) -> None:
        self.saved = 0
        """The rows in the parts that were read or saved so far."""
        self._cache, self._kind, self._key = cache, kind, key
        self._fresh: list[NDArray[Any]] = []
        self._last_save = time.monotonic()

    def read(self) -> Iterator[NDArray[Any]]:
        """Yield the parts, as far as the chain is whole."""
        while (part := self._cache.read(self._kind, f"{self._key}/{self.saved}")) is not None:
            self.saved += len(part)
            yield part

    def add(self, rows: NDArray[Any]) -> None:
        self._fresh.append(rows)
        is_due = time.monotonic() - self._last_save >= SECONDS_BETWEEN_SAVES
        if is_due or len(self._fresh) * rows.nbytes >= _LARGEST_PART:
            self.save()

    def save(self) -> None:
        if self._fresh:
            part, self._fresh = np.concatenate(self._fresh), []
            with suppress(StorageError):
                self._cache.write(self._kind, f"{self._key}/{self.saved}", part)
            self.saved += len(part)
        self._last_save = time.monotonic()


def _sample_times(count: int, fps: float) -> Floats:
    return (np.arange(count) + 0.5) / fps


def _interpolated(rows: Floats, times: Floats, wanted: Floats) -> Floats:
    """The rows at the `wanted` times, on the lines between them. With no rows, zeros."""
    if not len(rows):
        return np.zeros((len(wanted), rows.shape[1]), np.float32)
    return np.array([np.interp(wanted, times, column) for column in rows.T], np.float32).T

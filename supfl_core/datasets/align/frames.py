"""The frames of a task's arrays: their axis, their rate, and how labels lie on them."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from supfl_core.base.errors import AmbiguousError, InputError, LimitError
from supfl_core.base.limits import MAX_FEATURE_SIZE
from supfl_core.base.notes import Notes, listed
from supfl_core.base.options import ORIENTATIONS
from supfl_core.base.segments import FeatureSpec
from supfl_core.datasets.arrays.stored import StoredArray
from supfl_core.datasets.formats.source import Annotation

_FEW_FRAMES = 5
_FEW_IN_A_LONG_VIDEO = 0.005
_LARGEST_RATIO = 120
_USUAL_WINDOWS = (8, 16, 32, 64)
_USUAL_SIZES = {64, 128, 256, 384, 512, 768, 1024, 1280, 1536, 2048, 4096}
_OVERRUN = 1.1


@dataclass(frozen=True)
class LabelFit:
    """How labels lie on frames, and how many of the frames are kept.

    Where the frames are the rows of a sliding `window`, `n_frames` also counts those that are
    missing at both ends, and the first row is frame `first_row`.
    """

    frames_per_label: float
    n_frames: int
    window: int | None = None
    first_row: int = 0


def fit_window(n_rows: int, n_labels: int, stated: int | None = None) -> LabelFit | None:
    """The fit of rows that each describe a window of frames, and so fall short of the labels."""
    if not 0 < n_rows < n_labels:
        return None
    for window in (stated,) if stated else _USUAL_WINDOWS:
        stride = (n_labels - window) // max(n_rows - 1, 1)
        if stride < 1 or (not stated and 3 * window > n_labels):
            continue
        # Some extractors leave the last window out.
        whole = (n_labels - window) // stride + 1
        if stride < window and (n_rows == whole or (stride == 1 and n_rows == whole - 1)):
            first_row = (window + stride - 1) // (2 * stride)
            return LabelFit(1 / stride, -(-n_labels // stride), window, first_row)
    return None


def fit_lengths(n_frames: int, n_labels: int) -> LabelFit | None:
    """Trim a difference of a few frames, or resample by a whole ratio. None if neither fits."""
    shorter, longer = sorted((n_frames, n_labels))
    if shorter == 0:
        return None
    few = min(max(_FEW_FRAMES, _FEW_IN_A_LONG_VIDEO * longer), shorter / 3)
    if longer - shorter <= few:
        return LabelFit(1.0, shorter)
    ratio = round(longer / shorter)
    # Taking every r-th frame leaves a remainder of less than r.
    if 2 <= ratio <= _LARGEST_RATIO and abs(longer - ratio * shorter) <= min(ratio, shorter / 4):
        return LabelFit(ratio if n_frames > n_labels else 1 / ratio, n_frames)
    return None


def frame_axes(
    arrays: Mapping[str, StoredArray],
    stated: str | None,
    known: Sequence[Annotation],
    fps: float,
    notes: Notes,
) -> dict[str, int]:
    """The axis of frames, 0 or 1, for each video. The annotations that are `known` help."""
    shapes = {name: array.table_shape for name, array in arrays.items()}
    sizes = set.intersection(*map(set, shapes.values()))
    if stated:
        axes = dict.fromkeys(shapes, ORIENTATIONS.index(stated))
    elif len(sizes) == 2 or all(rows == columns for rows, columns in shapes.values()):
        frames = _frames_of_equals(next(iter(arrays.values())), known, fps, notes)
        axes = {name: shape.index(frames) for name, shape in shapes.items()}
    elif sizes:
        # The feature size is the length that all videos share. A square array goes with the rest.
        axes = {name: int(n in sizes) for name, (n, other) in shapes.items() if n != other}
        axes = dict.fromkeys(shapes, statistics.mode(axes.values())) | axes
    else:  # They are refused below, where the axis that varies less shows which array is odd.
        rows, columns = zip(*shapes.values(), strict=True)
        axes = dict.fromkeys(shapes, int(len(set(rows)) < len(set(columns))))
    _check_sizes({array.table_shape[1 - axes[name]]: array for name, array in arrays.items()})
    turned = [name for name, axis in axes.items() if axis and not stated]
    if turned and len(turned) < len(axes):
        notes.add("These arrays have a column per frame, and were transposed", *turned)
    elif turned and not any(one.n_labels or one.segments for one in known):
        notes.add("The arrays have a column per frame, and were transposed")
    return axes


def _frames_of_equals(
    array: StoredArray, known: Sequence[Annotation], fps: float, notes: Notes
) -> int:
    """All videos have the same two lengths, as a lone video does. Which one counts frames?"""
    rows, columns = array.table_shape
    counts = [one.n_labels for one in known if one.n_labels]
    for own in (one.segments for one in known if one.segments):
        counts.append(len(own.times) if len(own.times) in (rows, columns) else own.frames[-1, 1])
    frames = _frames_by_labels(rows, columns, int(counts[0])) if counts else None
    if frames is None:
        last = _last_time(known)
        frames = _frames_by_times(rows, columns, last and last * fps)
        if frames == rows != columns:
            notes.add(f"The {rows} × {columns} features were read as a row per frame")
    if frames is None or rows == columns:
        raise AmbiguousError(
            f"{array.path} has shape {array.table_shape}, and neither labels nor other videos "
            'tell which axis counts frames. Set `orientation` to "rows" if each row is a frame, '
            'or to "columns".',
            "orientation",
            ORIENTATIONS,
        )
    return frames


def _frames_by_labels(rows: int, columns: int, count: int) -> int | None:
    fits = {n: fit for n in (rows, columns) if (fit := fit_lengths(n, count))}
    close = [n for n, fit in fits.items() if fit.frames_per_label == 1]
    windows = {n: fit for n in (rows, columns) if (fit := fit_window(n, count))}
    close = close or [n for n, fit in windows.items() if fit.frames_per_label == 1]
    if close:
        return min(close, key=lambda n: abs(n - count))
    # Some length divides the labels by chance, so a whole ratio never turns an array.
    if [*(fits or windows)] == [rows] and rows not in _USUAL_SIZES:
        return rows
    # With no fit at all, the nearer length gives the refusal its most telling figures.
    return None if fits or windows else min(rows, columns, key=lambda n: abs(n - count))


def _frames_by_times(rows: int, columns: int, last_frame: float | None) -> int | None:
    """Our own layout has a row per frame, which holds unless something speaks against it."""
    if last_frame is not None:
        long_enough = [n for n in (rows, columns) if last_frame <= 1.02 * n + 1]
        filled = [n for n in long_enough if last_frame >= 0.9 * n]
        if len(fitting := filled or long_enough) == 1:
            return fitting[0]
        if long_enough and rows < columns and last_frame > rows / 2:
            return rows
    if rows not in _USUAL_SIZES and (rows > columns or columns in _USUAL_SIZES):
        return rows
    return rows if rows > 4 * columns and columns < min(_USUAL_SIZES) else None


def _check_sizes(by_size: Mapping[int, StoredArray]) -> None:
    if len(by_size) > 1:
        found = listed(f"{array.table_shape} in {array.path.name}" for array in by_size.values())
        raise InputError(
            f"The videos differ in feature size: {found}. Compute them all with one network, "
            "and check `orientation` if it is set."
        )
    if (size := max(by_size)) > MAX_FEATURE_SIZE:
        raise LimitError(
            f"{by_size[size].path} has a feature size of {size:,}, and the limit is "
            f"{MAX_FEATURE_SIZE:,}. Reduce the features, by pooling or PCA."
        )


def _last_time(known: Iterable[Annotation]) -> float | None:
    """The latest moment that annotations in seconds speak of."""
    timed = (one for one in known if one.n_labels is None and not one.in_frames)
    return max((time for one in timed for time in one.times), default=None)


def usual_fps(annotations: Iterable[Annotation], model: FeatureSpec | None) -> float:
    """The rate to assume: the model's, or that of the features that come with these annotations."""
    of_format = next((one.fps for one in annotations if one.fps), FeatureSpec().fps)
    return model.fps if model else of_format


def unstated_fps(
    what: str,
    n_frames: Mapping[str, int],
    durations: Mapping[str, float],
    known: Sequence[Annotation],
    model: FeatureSpec | None,
    notes: Notes,
) -> float:
    """Work the rate out from `durations`, or else take the model's or the data set's usual one.

    Any other guess would move annotations that count seconds, so then the user is asked.
    `what` starts each message, where the signal has a name.
    """
    # Arrays with a row for each of the data set's own segments say nothing of a rate.
    rows = n_frames.keys() - {one.video for one in known if one.segments}
    rates = [n_frames[name] / durations[name] for name in rows & durations.keys()]
    if rates and max(rates) <= _OVERRUN * min(rates):
        rate = statistics.median(rates)
        rate = round(rate) if abs(rate - round(rate)) < 0.02 * rate else float(f"{rate:.4g}")
        notes.add(f"{what}No fps is set; the videos' lengths give {rate:g} feature frames a second")
        return rate
    usual = usual_fps(known, model)
    is_known = model or any(one.fps for one in known)
    for one in known:
        last = _last_time([one]) if (name := one.video) in rows else None
        if last is not None and (not is_known or last > _OVERRUN * n_frames[name] / usual + 1):
            raise AmbiguousError(
                f"{what}The annotations count seconds, so how many of the {n_frames[name]:,} rows "
                f"of {name!r} make a second? Set `fps` to that rate.",
                "fps",
            )
    decision = f"No fps is set, so {usual:g} frames a second was assumed; set `fps` if it is not"
    notes.add(what + decision)
    return usual

"""What to do when a video has more frames than labels, or fewer."""

from dataclasses import dataclass

_FEW_FRAMES = 5
_FEW_IN_A_LONG_VIDEO = 0.005
_LARGEST_RATIO = 120


@dataclass(frozen=True)
class Fit:
    """How labels lie on frames, and how many of the frames are kept."""

    frames_per_label: float
    n_frames: int


def fit_lengths(n_frames: int, n_labels: int) -> Fit | None:
    """Trim a difference of a few frames, or resample by a whole ratio. None if neither fits."""
    shorter, longer = sorted((n_frames, n_labels))
    if shorter == 0:
        return None
    few = min(max(_FEW_FRAMES, _FEW_IN_A_LONG_VIDEO * longer), shorter / 3)
    if longer - shorter <= few:
        return Fit(1.0, shorter)
    ratio = round(longer / shorter)
    # Taking every r-th frame leaves a remainder of less than r.
    if 2 <= ratio <= _LARGEST_RATIO and abs(longer - ratio * shorter) <= min(ratio, shorter / 4):
        return Fit(ratio if n_frames > n_labels else 1 / ratio, n_frames)
    return None

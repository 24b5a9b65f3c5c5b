"""Limits on input, set above real use and checked before anything is allocated."""

import math

from supfl_core.base.errors import LimitError

MAX_SEGMENTS = 20_000  # Where all distances are held. Their float32 matrix takes 1.6 GB.
MAX_RECORDING_SEGMENTS = 200_000  # Of any video. Chapters and steps need no such matrix.
MAX_FEATURE_SIZE = 65_536
MAX_STEPS = 20_000  # Of one video, marks included.
MAX_ARRAY_BYTES = 4 * 2**30
MAX_ANNOTATION_BYTES = 32 * 2**20
MAX_LABELS = 5_000_000  # In a file with a label per frame.
MAX_TABLE_ROWS = 200_000
MAX_TABLE_COLUMNS = 256  # Those further right are not looked at.
MAX_NESTING = 64
MAX_ARCHIVE_BYTES = 64 * 2**30
MAX_ARCHIVE_ENTRIES = 100_000
MAX_FOLDER_ENTRIES = 200_000
MAX_STEP_NAMES = 200  # For supfl-time, whose decoder takes the square of that in time.
MAX_VISITOR_BYTES = 2 * 2**30  # All that one visitor of a shared app keeps there.
MAX_VISITOR_JOBS = 4  # Running or waiting.
PRECISIONS = ("int8", "float32")  # The only numbers that a backbone computes with.


def check_segment_count(n: int, what: str = "This video") -> None:
    """Refuse more segments than a matrix of distances can hold, naming the stride that would fit.

    Args:
        n: The number of segments.
        what: The subject of the message.

    Raises:
        LimitError: `n` is above `MAX_SEGMENTS`.
    """
    if n > MAX_SEGMENTS:
        raise LimitError(
            f"{what} has {n:,} segments, and the limit is {MAX_SEGMENTS:,} for training and for "
            "all that compares every two segments. The methods supfl-time and chapters summarize "
            f"up to {MAX_RECORDING_SEGMENTS:,}. {_fitting_stride(n, None, MAX_SEGMENTS)}"
        )


def check_recording_length(n: int, stride: int | None, what: str) -> None:
    """Refuse more segments than any video may have, naming the stride that would fit.

    Args:
        n: The number of segments.
        stride: The stride in frames that gave so many, if it is known.
        what: The subject of the message.

    Raises:
        LimitError: `n` is above `MAX_RECORDING_SEGMENTS`.
    """
    if n > MAX_RECORDING_SEGMENTS:
        raise LimitError(
            f"{what} has {n:,} segments, and the limit is {MAX_RECORDING_SEGMENTS:,}. Split it, or "
            f"lengthen the stride. {_fitting_stride(n, stride, MAX_RECORDING_SEGMENTS)}"
        )


def _fitting_stride(n: int, stride: int | None, limit: int) -> str:
    if stride is None:
        return f"It would fit with a stride {math.ceil(n / limit)} times as long."
    return f"It would fit with stride_frames = {math.ceil(n * stride / limit)}."


def check_point_count(n: int, candidates: int) -> None:
    """Refuse plain points whose matrix of costs would be larger than the longest video's.

    Args:
        n: The number of points.
        candidates: The number of candidates to represent them.

    Raises:
        LimitError: Their product is above the square of `MAX_SEGMENTS`.
    """
    if n * candidates > MAX_SEGMENTS**2:
        raise LimitError(
            f"The costs of {candidates:,} candidates for {n:,} points are too many to hold. The "
            f"limit is {MAX_SEGMENTS:,} by {MAX_SEGMENTS:,}, or as many in another shape. Take a "
            "sample of the points, or give `select` fewer candidates."
        )


def check_step_count(n: int, what: str) -> None:
    """Refuse more steps and marks than one video may have.

    Args:
        n: The number of steps and marks.
        what: The subject of the message, such as a file's name.

    Raises:
        LimitError: `n` is above `MAX_STEPS`.
    """
    if n > MAX_STEPS:
        raise LimitError(
            f"{what} has more than {MAX_STEPS:,} steps and marks, which is the limit for one "
            "video. List each step once, not once a frame."
        )


def check_bytes(size: int, limit: int, what: str, remedy: str) -> None:
    """Refuse something that takes, or claims to take, more than `limit` bytes.

    Args:
        size: Its size in bytes.
        limit: The largest size allowed, in bytes.
        what: The subject of the message, such as a file's name.
        remedy: A sentence that tells the user what to do.

    Raises:
        LimitError: `size` is above `limit`.
    """
    if size > limit:
        raise LimitError(
            f"{what} takes {-(-size // 2**20):,} MiB, and the limit is {limit // 2**20:,} MiB. "
            f"{remedy}"
        )

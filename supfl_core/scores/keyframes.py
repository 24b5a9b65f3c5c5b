"""Agreement with several people's choices of keyframes or marks.

Keyframes are scored by the VSUMM evaluation (de Avila et al. 2011), which matches colours.
One summary that stands for all the people is the greedy oracle of the supplement, eq. (35).
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from supfl_core.base.annotations import Mark
from supfl_core.base.arrays import Bools, Floats, Ints
from supfl_core.base.errors import FormatError, InputError
from supfl_core.base.text import counted
from supfl_core.scores.picks import harmonic_mean

Matching: TypeAlias = Literal["maximum", "first"]
IMAGE_SUFFIXES = (".jpeg", ".jpg", ".png", ".bmp", ".webp", ".tif", ".tiff")
BINS = 16
THRESHOLD = 0.5


@dataclass(frozen=True)
class UserScore:
    """Against one person. `cus_a` is recall; `cus_e` is unmatched frames per frame of theirs."""

    cus_a: float
    cus_e: float
    precision: float
    f1: float


@dataclass(frozen=True)
class KeyframeScore:
    """How well keyframes agree with people's. The scores run from 0 to 1.

    Attributes:
        frames: The image files that were scored.
        precision: The share of them that match one of a person's, as a mean over people.
        recall: The share of a person's frames that are matched, as a mean over people.
        f1: The mean over people of the harmonic mean of those two.
        users: The scores against each person.
    """

    frames: tuple[Path, ...]
    precision: float
    recall: float
    f1: float
    users: tuple[UserScore, ...]

    def __str__(self) -> str:
        return (
            f"{counted(len(self.frames), 'frame')}, precision {self.precision:.1%}, "
            f"recall {self.recall:.1%}, F1 {self.f1:.1%}"
        )


def compare_keyframes(
    automatic: str | Path,
    users: Sequence[str | Path],
    matching: Matching = "maximum",
    threshold: float = THRESHOLD,
) -> KeyframeScore:
    """Score a folder of keyframes against one folder per person.

    Args:
        automatic: The folder of images to score.
        users: A folder of images for each person.
        matching: "maximum" is the supplement's largest one-to-one matching. "first" is the original
            tool's: each of a person's frames takes the first automatic frame that is alike and
            still free.
        threshold: Two frames are alike if the L1 distance of their hue histograms is below this.
            It lies above 0 and up to 2.

    Returns:
        The mean scores, and those against each person.

    Raises:
        InputError: A folder is missing or has no images, or an option is out of range.
        FormatError: An image cannot be read.
    """
    frames = keyframe_files(automatic)
    ours = _histograms(frames)
    alike = [_alike(ours, _histograms(own), threshold) for own in _user_files(users)]
    return _score(frames, alike, matching)


def oracle_keyframes(users: Sequence[str | Path], threshold: float = THRESHOLD) -> KeyframeScore:
    """Merge people's keyframes into the greedy oracle, eq. (35), and score it against them.

    Args:
        users: A folder of images for each person.
        threshold: Two frames are alike if the L1 distance of their hue histograms is below this.

    Returns:
        The oracle's frames, which are some of the people's, and their scores.

    Raises:
        InputError: A folder is missing or has no images, or `threshold` is out of range.
        FormatError: An image cannot be read.
    """
    files = _user_files(users)
    theirs = [_histograms(own) for own in files]
    candidates = [path for own in files for path in own]
    alike = [_alike(np.concatenate(theirs), own, threshold) for own in theirs]
    chosen = sorted(greedy_oracle(alike), key=lambda i: _frame_order(candidates[i]))
    return _score([candidates[i] for i in chosen], [pairs[chosen] for pairs in alike], "maximum")


def hue_histogram(image: NDArray[np.uint8]) -> Floats:
    """The normalised 16-bin hue histogram of an RGB image (height, width, 3). Grey has hue 0."""
    red, green, blue = image.reshape(-1, 3).T.astype(np.int32)
    top = np.maximum(np.maximum(red, green), blue)
    chroma = np.maximum(top - np.minimum(np.minimum(red, green), blue), 1)
    # Whole numbers throughout: OpenCV's hues are rounded, which moves pixels between bins.
    sixths = np.select(
        [top == red, top == green],
        [green - blue, blue - red + 2 * chroma],
        red - green + 4 * chroma,
    )
    degrees = (60 * sixths // chroma) % 360
    return np.bincount(255 * degrees // 360 // BINS, minlength=BINS) / len(degrees)


def count_pairs(alike: Bools, matching: Matching = "maximum") -> int:
    """The number of one-to-one matches in `alike`, of shape (automatic frames, user frames)."""
    if matching not in get_args(Matching):
        raise InputError(f"matching is 'maximum' or 'first', not {matching!r}.")
    if matching == "maximum":
        return len(_largest_matching(alike)[0])
    free = np.ones(len(alike), dtype=bool)
    for partners in alike.T:
        free[np.flatnonzero(partners & free)[:1]] = False
    return int(np.count_nonzero(~free))


def keyframe_files(folder: str | Path) -> list[Path]:
    """The images in a folder, with Frame31 before Frame121."""
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give a folder of keyframe images.")
    visible = [path for path in folder.iterdir() if not path.name.startswith(".")]
    images = [path for path in visible if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file()]
    if not images:
        inner = sorted(path for path in visible if path.is_dir())
        hint = f" Name the folders inside it, such as {inner[0]}." if inner else ""
        raise InputError(f"{folder} holds no images ({', '.join(IMAGE_SUFFIXES)}).{hint}")
    return sorted(images, key=_frame_order)


def _user_files(users: Sequence[str | Path]) -> list[list[Path]]:
    if isinstance(users, str | Path) or not users:
        raise InputError("Give a list of folders of keyframes, one for each person.")
    return [keyframe_files(folder) for folder in users]


def _frame_order(path: Path) -> tuple[list[int], str]:
    return [int(number) for number in re.findall(r"\d+", path.stem)], path.name


def _histograms(files: Sequence[Path]) -> Floats:
    return np.array([hue_histogram(_read_image(path)) for path in files])


def _read_image(path: Path) -> NDArray[np.uint8]:
    import cv2

    try:
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    except (OSError, cv2.error):
        image = None
    if image is None:
        raise FormatError(f"{path} cannot be read as an image. Replace it or move it away.")
    return np.asarray(image[..., ::-1])


def _alike(ours: Floats, theirs: Floats, threshold: float) -> Bools:
    if not 0 < threshold <= 2:
        raise InputError(f"The threshold is an L1 distance above 0 and up to 2, not {threshold}.")
    return np.asarray(np.abs(ours[:, None] - theirs).sum(axis=2) < threshold)


def _score(frames: Sequence[Path], alike: Sequence[Bools], matching: Matching) -> KeyframeScore:
    users = []
    for pairs in alike:
        matches, (ours, theirs) = count_pairs(pairs, matching), pairs.shape
        precision, recall = matches / ours, matches / theirs
        errors = (ours - matches) / theirs
        users.append(UserScore(recall, errors, precision, harmonic_mean(precision, recall)))
    means = np.mean([(user.precision, user.cus_a, user.f1) for user in users], axis=0).tolist()
    return KeyframeScore(tuple(frames), means[0], means[1], means[2], tuple(users))


def greedy_oracle(alike: Sequence[Bools], tie_break: Floats | None = None) -> list[int]:
    """Add the candidate that most raises the mean F-score over people, for as long as one does.

    `alike[u]` has shape (candidates, picks of person u) and says which pairs may be matched.
    Among equal gains the lowest `tie_break` wins. Returns candidates in the order chosen.
    """
    n = len(alike[0])
    order = np.arange(n) if tie_break is None else np.argsort(tie_break, kind="stable")
    sizes = np.array([pairs.shape[1] for pairs in alike])
    chosen: list[int] = []
    reached = 0.0
    while len(chosen) < n:
        matches = np.column_stack([_matches_with_each(pairs, chosen) for pairs in alike])
        # Rounded, so that the order of a sum does not decide a tie.
        f_scores = (2 * matches / (len(chosen) + 1 + sizes)).mean(axis=1).round(12)
        f_scores[chosen] = 0
        best = int(order[f_scores[order].argmax()])
        if f_scores[best] <= reached:
            break
        reached = f_scores[best]
        chosen.append(best)
    return chosen


def oracle_marks(user_marks: Mapping[str, tuple[Mark, ...]]) -> tuple[Mark, ...]:
    """Choose, among everyone's marks, those that best agree with all of them. Sorted by time.

    A mark may be matched to each person's mark nearest in time, unless it is further away than
    half-way to that mark's neighbours. Of equally good marks, the most central is kept.
    """
    people = [np.sort([mark.time for mark in marks]) for marks in user_marks.values() if marks]
    candidates = [mark for marks in user_marks.values() for mark in marks]
    if len(people) > 1:
        times = np.array([mark.time for mark in candidates])
        gaps = [np.abs(times[:, None] - own) for own in people]
        alike = [_nearest_in_reach(*pair) for pair in zip(gaps, people, strict=True)]
        remoteness = np.sum([gap.min(axis=1) for gap in gaps], axis=0)
        candidates = [candidates[i] for i in greedy_oracle(alike, remoteness)]
    return tuple(sorted(candidates, key=lambda mark: mark.time))


def _nearest_in_reach(gaps: Floats, own: Floats) -> Bools:
    nearest = gaps.argmin(axis=1)[:, None] == np.arange(len(own))
    if len(own) == 1:
        return np.asarray(nearest)
    spacing = np.pad(np.diff(own), 1)
    return np.asarray(nearest & (gaps <= np.maximum(spacing[:-1], spacing[1:]) / 2))


def _largest_matching(alike: Bools) -> tuple[Ints, Ints]:
    """The rows and the columns of as many pairs as can be matched one to one."""
    rows, columns = np.nonzero(alike)
    if np.all(np.diff(rows)):
        # No row has a choice, as with marks. So loading a task is spared SciPy's 0.2 s of imports.
        columns, firsts = np.unique(columns, return_index=True)
        return rows[firsts], columns
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(alike, maximize=True)
    return rows[alike[rows, columns]], columns[alike[rows, columns]]


def _matches_with_each(alike: Bools, chosen: list[int]) -> Ints:
    """(candidates,) how many of a person's picks are matched if each joins the `chosen` ones."""
    rows, taken = _largest_matching(alike[chosen])
    # A pick is free for a new candidate if it has no partner, or one that can move to a free pick.
    partners, free = alike[chosen][rows], np.bincount(taken, minlength=alike.shape[1]) == 0
    while (freed := taken[partners[:, free].any(axis=1) & ~free[taken]]).size:
        free[freed] = True
    return np.asarray(len(taken) + alike[:, free].any(axis=1))

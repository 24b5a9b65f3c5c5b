"""One summary that stands for several people's: the greedy oracle of the supplement, eq. (35)."""

from collections.abc import Mapping, Sequence

import numpy as np

from supfl_core.base.annotations import Mark
from supfl_core.base.arrays import Bools, Floats, Ints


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


def largest_matching(alike: Bools) -> tuple[Ints, Ints]:
    """The rows and the columns of as many pairs as can be matched one to one."""
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(alike, maximize=True)
    return rows[alike[rows, columns]], columns[alike[rows, columns]]


def _matches_with_each(alike: Bools, chosen: list[int]) -> Ints:
    """(candidates,) how many of a person's picks are matched if each joins the `chosen` ones."""
    rows, taken = largest_matching(alike[chosen])
    # A pick is free for a new candidate if it has no partner, or one that can move to a free pick.
    partners, free = alike[chosen][rows], np.bincount(taken, minlength=alike.shape[1]) == 0
    while (freed := taken[partners[:, free].any(axis=1) & ~free[taken]]).size:
        free[freed] = True
    return np.asarray(len(taken) + alike[:, free].any(axis=1))

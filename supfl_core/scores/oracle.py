"""One summary that stands for several people's: the greedy oracle of the supplement, eq. (35)."""

from collections.abc import Mapping, Sequence

import numpy as np

from supfl_core.base.annotations import Mark
from supfl_core.base.arrays import Bools, Floats


def greedy_oracle(alike: Sequence[Bools], tie_break: Floats | None = None) -> list[int]:
    """Add the candidate that most raises the mean F-score over people, for as long as one does.

    `alike[u]` has shape (candidates, picks of person u) and says which pairs may be matched.
    Among equal gains the lowest `tie_break` wins. Returns candidates in the order chosen.
    """
    n = len(alike[0])
    order = np.arange(n) if tie_break is None else np.argsort(tie_break, kind="stable")
    sizes = np.array([pairs.shape[1] for pairs in alike])
    matchings = [_GrowingMatching(pairs) for pairs in alike]
    chosen: list[int] = []
    reached = 0.0
    while len(chosen) < n:
        matches = np.column_stack([matching.size_with_each() for matching in matchings])
        # Rounded, so that the order of a sum does not decide a tie.
        f_scores = (2 * matches / (len(chosen) + 1 + sizes)).mean(axis=1).round(12)
        f_scores[chosen] = 0
        best = int(order[f_scores[order].argmax()])
        if f_scores[best] <= reached:
            break
        reached = f_scores[best]
        chosen.append(best)
        for matching in matchings:
            matching.add(best)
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


class _GrowingMatching:
    """A maximum matching of the chosen candidates to one person's picks, by augmenting paths."""

    def __init__(self, alike: Bools) -> None:
        self._alike = alike
        self._partner = np.full(alike.shape[1], -1)

    def size_with_each(self) -> Floats:
        """(candidates,) how large the matching would be with each candidate added."""
        can_be_freed = list(self._moves())
        return np.asarray(np.sum(self._partner >= 0) + self._alike[:, can_be_freed].any(axis=1))

    def add(self, candidate: int) -> None:
        moves = self._moves()
        pick = next((pick for pick in moves if self._alike[candidate, pick]), None)
        while pick is not None:
            candidate, self._partner[pick] = self._partner[pick], candidate
            pick = moves[pick]

    def _moves(self) -> dict[int, int | None]:
        """Each pick that is free (None), or can be freed: where its partner would move to."""
        taken = np.flatnonzero(self._partner >= 0)
        moves: dict[int, int | None] = dict.fromkeys(np.flatnonzero(self._partner < 0).tolist())
        queue = list(moves)
        for target in queue:
            for pick in taken[self._alike[self._partner[taken], target]].tolist():
                if pick not in moves:
                    moves[pick] = target
                    queue.append(pick)
        return moves

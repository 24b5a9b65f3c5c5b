"""Dividing a task's videos into training, validation and test sets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from supfl_core.base.checks import as_whole
from supfl_core.base.errors import InputError

DEFAULT_FRACTIONS = (0.70, 0.15, 0.15)


@dataclass(frozen=True)
class Split:
    """Video names by role."""

    train: tuple[str, ...]
    validation: tuple[str, ...] = ()
    test: tuple[str, ...] = ()


def seeded_split(names: Sequence[str], fractions: Sequence[float], seed: int) -> Split:
    """Deal the names out at random. Training is served first, then test, then validation."""
    _, for_validation, for_test = _shares(fractions)
    shuffled = _shuffled(names, seed)
    n_test = _count(for_test, len(names), available=len(names) - 1)
    n_held = n_test + _count(for_validation, len(names), available=len(names) - 1 - n_test)
    parts = shuffled[n_held:], shuffled[n_test:n_held], shuffled[:n_test]
    return Split(*(tuple(sorted(part)) for part in parts))


def with_validation(split: Split, fractions: Sequence[float], seed: int) -> Split:
    """Published splits have no validation set: take one from the training videos."""
    if split.validation:
        return split
    n = _count(_shares(fractions)[1], len(split.train), available=len(split.train) - 1)
    held = set(_shuffled(split.train, seed)[:n])
    train = tuple(name for name in split.train if name not in held)
    return Split(train, tuple(sorted(held)), split.test)


def _shares(fractions: Sequence[float]) -> list[float]:
    total = sum(fractions)
    whole = math.isclose(total, 1) or math.isclose(total, 100)
    if len(fractions) != 3 or not whole or min(fractions) < 0 or fractions[0] == 0:
        raise InputError(
            f"A split takes three shares that add up to 1 or 100, as in (60, 20, 20), "
            f"with some for training; got {tuple(fractions)}."
        )
    return [fraction / total for fraction in fractions]


def _shuffled(names: Sequence[str], seed: int) -> list[str]:
    seed = as_whole(seed, "A seed", 0)
    ordered = sorted(names)
    return [ordered[i] for i in np.random.default_rng(seed).permutation(len(ordered))]


def _count(share: float, n: int, available: int) -> int:
    return max(0, min(max(1, round(share * n)), available)) if share else 0

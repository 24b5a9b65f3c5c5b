"""How long jobs report to whoever is watching."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

Progress: TypeAlias = Callable[[float, float, str], None]
"""Called with the work done, the work in all, and a few words on the current piece."""


@dataclass(frozen=True)
class Epoch:
    """One point of the training curves. Epoch 0 is the model before any update.

    Attributes:
        number: The epochs done so far.
        total: The epochs planned.
        losses: The value of each loss, by name.
        violated: The share of the inequalities of each condition of Theorem 1 that fail.
        validation: Scores on the validation videos, by name: "f1", "overlap_f1" or "mark_f1".
        stage: Names the run when a fit makes several, as in "fold 2 of 3".
        run: How many runs of the fit came before this one.
        runs: How many runs the fit has planned.
    """

    number: int
    total: int
    losses: Mapping[str, float] = field(default_factory=dict)
    violated: Mapping[str, float] = field(default_factory=dict)
    validation: Mapping[str, float] = field(default_factory=dict)
    stage: str = ""
    run: int = 0
    runs: int = 1


OnEpoch: TypeAlias = Callable[[Epoch], bool | None]
"""Called after each epoch. Returning True stops training and keeps what was learned so far."""


def no_progress(done: float, total: float, what: str) -> None:
    """The `Progress` that tells nobody."""

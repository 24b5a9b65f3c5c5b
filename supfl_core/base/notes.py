"""The record of what loading decided on the user's behalf."""

from collections.abc import Iterable

_LISTED = 8


class Notes:
    """Decisions grouped by kind, so that a thousand videos give one note and not a thousand."""

    def __init__(self) -> None:
        self._cases: dict[str, dict[str, None]] = {}

    def add(self, decision: str, *cases: str) -> None:
        """Record a decision, written as a sentence with no full stop, and what it applied to."""
        self._cases.setdefault(decision, {}).update(dict.fromkeys(cases))

    def sentences(self) -> tuple[str, ...]:
        return tuple(
            f"{decision}: {', '.join(cases)}." if cases else f"{decision}."
            for decision, cases in self._cases.items()
        )


def listed(names: Iterable[str]) -> str:
    """The first few names, and a count of the rest."""
    every = list(names)
    rest = len(every) - _LISTED
    return ", ".join(every[:_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")

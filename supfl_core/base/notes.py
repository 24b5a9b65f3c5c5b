"""The record of what loading decided on the user's behalf."""

from collections.abc import Iterable, Mapping
from typing import Literal, TypeAlias

NoteKind: TypeAlias = Literal["decision", "broken", "unmarked", "tail", "work", "order"]
_LISTED = 8


class Note(str):
    """A sentence for the user. Code tells notes apart by `kind`, so that their wording is free.

    Attributes:
        kind: "broken" names video files that could not be read, "unmarked" names videos with no
            steps or marks, "tail" those whose marks stop long before their end, "work" is about
            stored work that is not in use, "order" is about names that order.txt and the marks do
            not share, and "decision" is any other choice that loading made.
        skipped: The recordings that were left out for a fault, each with the reason.
    """

    kind: NoteKind
    skipped: Mapping[str, str]

    def __new__(
        cls, text: str, kind: NoteKind = "decision", skipped: Mapping[str, str] | None = None
    ) -> "Note":
        note = super().__new__(cls, text)
        note.kind, note.skipped = kind, skipped or {}
        return note


class Notes:
    """Collects the cases of each decision, so that a thousand videos give one note."""

    def __init__(self) -> None:
        self._cases: dict[tuple[str, NoteKind], dict[str, None]] = {}
        self._skipped: dict[str, dict[str, str]] = {}

    def add(self, decision: str, *cases: str, kind: NoteKind = "decision") -> None:
        """Record a decision.

        Args:
            decision: A sentence with no full stop.
            *cases: What it applied to, such as the names of files.
            kind: See `Note`.
        """
        self._cases.setdefault((decision, kind), {}).update(dict.fromkeys(cases))

    def skip(self, decision: str, name: str, reason: object, case: str = "") -> None:
        """Record that a recording was left out for a fault, which makes a command exit with 1.

        Args:
            decision: As for `add`. The note's kind is "broken".
            name: The recording's name.
            reason: The error, or a sentence.
            case: What the note lists. By default the name.
        """
        self.add(decision, case or name, kind="broken")
        self._skipped.setdefault(decision, {})[name] = str(reason)

    def sentences(self) -> tuple[Note, ...]:
        """One note for each decision, with its cases."""
        return tuple(
            Note(
                f"{decision}: {', '.join(cases)}." if cases else f"{decision}.",
                kind,
                self._skipped.get(decision),
            )
            for (decision, kind), cases in self._cases.items()
        )


def listed(names: Iterable[str]) -> str:
    """The first few names, and a count of the rest."""
    every = list(names)
    rest = len(every) - _LISTED
    return ", ".join(every[:_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")

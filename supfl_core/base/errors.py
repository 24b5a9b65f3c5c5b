"""Errors that name their cause. Their messages are shown to users as they are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


class SupFLError(Exception):
    """Base of every error that bad input or a failing environment raises."""


class InputError(SupFLError, ValueError):
    """An argument, path or array cannot be used."""


class FormatError(InputError):
    """A file is damaged, or is not what it claims to be."""


class AmbiguousError(InputError):
    """The input has several readings. Passing `option` with one of `choices` settles it.

    Args:
        message: The question, as it is shown to the user.

    Attributes:
        option: The name of the argument that answers it, such as "fps".
        choices: The possible answers. Empty where the answer is a number, such as a frame rate.
    """

    def __init__(self, message: str, option: str, choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.option = option
        self.choices = tuple(choices)

    @property
    def question(self) -> str:
        """The message without the sentence on how to answer, for a form that takes the answer."""
        return str(self).partition(" Set `")[0]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickling would otherwise call `__init__` with the message alone."""
        return type(self).__new__, (type(self), *self.args), vars(self)


class ColumnsError(AmbiguousError, FormatError):
    """It is unclear which column of a table is which, or what unit its times have.

    Args:
        message: The question, as it is shown to the user.
        choices: Values of `columns` that answer it, where there are few.

    Attributes:
        keys: What `columns` calls each column: its title, or else its number from 0.
        rows: The table's first rows, below its header.
        known: What is clear already, as the keys and values of `columns`.
    """

    def __init__(
        self,
        message: str,
        choices: Sequence[str],
        keys: Sequence[str],
        rows: Sequence[Sequence[str]],
        known: Mapping[str, str],
    ) -> None:
        super().__init__(message, "columns", choices)
        self.keys, self.rows, self.known = keys, rows, known


@dataclass(frozen=True)
class TablePreview:
    """The top of a table of measurements, and what its columns were taken for.

    Attributes:
        signal: The name of its signal.
        file: The name of its file.
        roles: By each column's title, or its number if it has none: "time", "frame", "track",
            "recording", "label", "counter", "ignore" or "channel".
        rows: The first rows, as text.
    """

    signal: str
    file: str
    roles: Mapping[str, str]
    rows: Sequence[Sequence[str]]


class RolesError(AmbiguousError, FormatError):
    """It is unclear what a column of a table of measurements is, or what unit its clock has.

    Args:
        message: The question, as it is shown to the user.
        choices: Values of `signal_columns` that answer it, where there are few.

    Attributes:
        table: Its first rows, with the roles that are clear already.
    """

    def __init__(self, message: str, choices: Sequence[str], table: TablePreview) -> None:
        super().__init__(message, "signal_columns", choices)
        self.table = table


class LimitError(InputError):
    """The input is past one of the limits in `supfl_core.base.limits`."""


class ModelError(InputError):
    """A model is damaged, too new, untrained, or made for other features."""


class StorageError(SupFLError):
    """A file could not be written. What was there before is unchanged."""


class NetworkError(SupFLError):
    """A download failed."""

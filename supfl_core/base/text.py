"""How times, counts and tables are written for people."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

_NOTEBOOK_ROWS = 25
_BRIEF = 500


@dataclass(frozen=True)
class ResultTable:
    """A table of results.

    Attributes:
        title: Its caption.
        header: The columns' titles.
        rows: Its lines of text.
        notes: Sentences to print under it.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()


def timestamp(seconds: float, decimals: int = 1) -> str:
    """Write a time as 1:23.5, or 1:02:03.5 from an hour up."""
    minutes, rest = divmod(math.floor(seconds * 10**decimals + 0.5) / 10**decimals, 60)
    hours, minutes = divmod(int(minutes), 60)
    clock = f"{hours}:{minutes:02d}" if hours else str(minutes)
    return f"{clock}:{rest:0{decimals + 3 if decimals else 2}.{decimals}f}"


def duration(seconds: float) -> str:
    """Write "0.17 s", "4.2 s", "42 s" or "1:42 min"."""
    if seconds < 59.5:
        return f"{seconds:.{2 if seconds < 0.995 else 1 if seconds < 9.95 else 0}f} s"
    return f"{timestamp(seconds, 0)} {'min' if seconds < 3599.5 else 'h'}"


def rounded_inwards(low: float, high: float, decimals: int) -> tuple[str, str]:
    """The ends of low ≤ x < high, so that both lie in it, with more decimals if need be."""
    for places in range(max(decimals, 0), 17):
        first, last = math.ceil(low * 10**places), math.inf
        if math.isfinite(high):
            last = math.ceil(high * 10**places) - 1
        if first <= last:
            return f"{first / 10**places:.{places}f}", f"{last / 10**places:.{places}f}"
    return repr(low), repr(low)


def counted(n: int, noun: str) -> str:
    """Write "1 video" or "3 videos"."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def brief(note: str) -> str:
    """A note, cut short if it names very many cases."""
    return note if len(note) <= _BRIEF else textwrap.shorten(note, _BRIEF, placeholder=" …")


def html_table(
    caption: str,
    header: Sequence[str],
    rows: Sequence[Sequence[object]],
    footnotes: Iterable[str] = (),
) -> str:
    """A table for notebook display, with all text escaped and long tables cut short."""

    def line(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(c))}</{tag}>" for c in cells) + "</tr>"

    body = "".join(line("td", row) for row in rows[:_NOTEBOOK_ROWS])
    more = [f"… and {len(rows) - _NOTEBOOK_ROWS} more"] if len(rows) > _NOTEBOOK_ROWS else []
    notes = "".join(f"<p><small>{escape(n)}</small></p>" for n in (*more, *footnotes) if n)
    return f"<p><b>{escape(caption)}</b></p><table>{line('th', header)}{body}</table>{notes}"

"""Bytes to text, however the file was saved."""

import math
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from charset_normalizer import from_bytes

from supfl_core.base.errors import FormatError, SupFLError
from supfl_core.base.limits import MAX_ANNOTATION_BYTES, check_bytes
from supfl_core.base.notes import Notes

# Terminal colours, control characters other than spaces, lone surrogates, and zero-width marks.
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\u200b\u2060\ufeff\u00ad]"
)
_FENCED = re.compile(r"\s*```\w*(\n.*\n)```\s*", re.S)


@contextmanager
def refusing(problem: str, remedy: str) -> Iterator[None]:
    """Make a FormatError of whatever a library raises, since a faulty file can cause any error."""
    try:
        yield
    except (SupFLError, MemoryError):
        raise
    except Exception as error:
        cause = repr(error) if isinstance(error, KeyError) else str(error) or "it ends too early"
        raise FormatError(f"{problem} ({cause}). {remedy}") from error


def read_bytes(path: Path) -> bytes:
    """The content of an annotation file, if it is within the limit."""
    remedy = "Split it into a file per video, or move it away if it holds no annotations."
    check_bytes(path.stat().st_size, MAX_ANNOTATION_BYTES, f"The annotation file {path}", remedy)
    return path.read_bytes()


def read_text(path: Path, notes: Notes) -> str:
    return decode(read_bytes(path), path, notes)


def encoding_of(content: bytes) -> str | None:
    """Tell the encoding from the content, or from its beginning. None if it fits none."""
    # Short or repetitive files mislead the library's ranking, and ours are both. So valid UTF-8
    # always wins, and UTF-16 needs a byte-order mark or a zero in most of every other byte.
    head, offered = content[:400], ["utf_8", "cp1252"]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(len(head) / 4, 2 * min(even, odd)):
        offered = ["utf_16_le" if odd > even else "utf_16_be"]
    fits = from_bytes(content, cp_isolation=["utf_16", "utf_32", *offered], threshold=math.inf)
    best = next((fit for fit in fits if fit.encoding == "utf_8"), fits.best())
    # A byte-order mark of UTF-8, read as Windows-1252, means that the rest is damaged.
    return None if best is None or str(best).startswith("ï»¿") else best.encoding


def decode(content: bytes, path: Path, notes: Notes) -> str:
    """Text with "\\n" for every line ending and no byte-order mark."""
    encoding = encoding_of(content)
    if encoding is None or "\0" in (text := content.decode(encoding)):
        raise FormatError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    if encoding == "cp1252":
        notes.add("Files that are not Unicode were read as Windows-1252", path.name)
    if "\r" in text:
        text = re.sub(r"\r\r\n|\r\n?", "\n", text)
    text = text.replace("\ufeff", "").removesuffix("\x1a")
    fenced = _FENCED.fullmatch(text)  # As copied from a chat or a Markdown page.
    return fenced[1] if fenced else text


def tidy(text: str) -> str:
    """Text as it looks: composed characters, single spaces, and nothing invisible."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def folded(text: str) -> str:
    """The form in which two spellings of one name are equal."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


def as_number(text: str) -> str:
    """Write 007 and 7.0 as 7, since spreadsheets turn one into another. Other text stays."""
    found = re.fullmatch(r"(\d+)(\.0+)?", text)
    return found[1].lstrip("0") or "0" if found else text


def quoted(text: str) -> str:
    """A piece of a file, short enough for a message."""
    return repr(text if len(text) <= 60 else text[:60] + "…")

"""Bytes to text, however the file was saved."""

import math
import re
import unicodedata
from pathlib import Path

from charset_normalizer import from_bytes

from supfl_core.base.errors import FormatError
from supfl_core.base.limits import MAX_ANNOTATION_BYTES, check_bytes
from supfl_core.base.notes import Notes

# Terminal colours, control characters other than spaces, lone surrogates, and zero-width marks.
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\u200b\u2060\ufeff\u00ad]"
)
_FENCED = re.compile(r"\s*```\w*(\n.*\n)```\s*", re.S)


def read_bytes(path: Path) -> bytes:
    """The content of an annotation file, if it is within the limit."""
    remedy = "Split it into a file per video, or move it away if it holds no annotations."
    check_bytes(path.stat().st_size, MAX_ANNOTATION_BYTES, f"The annotation file {path}", remedy)
    return path.read_bytes()


def read_text(path: Path, notes: Notes) -> str:
    return decode(read_bytes(path), path, notes)


def encoding_of(content: bytes) -> str | None:
    """Tell the encoding from the content, or from its beginning. None if it fits none."""
    # Short or repetitive files mislead the library's ranking, and ours are both. So UTF-16 with no
    # byte-order mark is offered only where zero bytes abound, and valid UTF-8 always wins.
    wide = 4 * content[:400].count(0) > len(content[:400])
    offered = ["utf_16", "utf_32", *(("utf_16_le", "utf_16_be") if wide else ("utf_8", "cp1252"))]
    fits = from_bytes(content, cp_isolation=offered, threshold=math.inf)
    best = max(fits, key=lambda fit: (fit.encoding == "utf_8", "\n" in str(fit)), default=None)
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

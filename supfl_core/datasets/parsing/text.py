"""Bytes to text, however the file was saved."""

import codecs
import re
import unicodedata
from pathlib import Path

from supfl_core.base.errors import FormatError
from supfl_core.base.limits import MAX_ANNOTATION_BYTES, check_bytes
from supfl_core.datasets.notes import Notes

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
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


def encoding_of(content: bytes) -> str:
    """Tell the encoding from the content, or from its beginning."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if content.startswith(mark):
            return encoding
    head = content[:400]
    # Mostly Latin text in UTF-16 has a zero in every other byte.
    for offset, encoding in ((1, "utf-16-le"), (0, "utf-16-be")):
        if head[offset::2].count(0) > max(len(head) / 4, 2 * head[1 - offset :: 2].count(0)):
            return encoding
    try:
        content.decode()
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8"


def decode(content: bytes, path: Path, notes: Notes) -> str:
    """Text with "\\n" for every line ending and no byte-order mark."""
    encoding = encoding_of(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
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

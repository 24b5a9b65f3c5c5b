"""Bytes to text, however it was saved, and to XML and JSON with no entities and a bounded depth."""

import io
import json
import math
import re
import unicodedata
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from charset_normalizer import from_bytes

from supfl_core.base.errors import FormatError, LimitError
from supfl_core.base.limits import MAX_ANNOTATION_BYTES, MAX_NESTING, check_bytes
from supfl_core.base.notes import Notes
from supfl_core.datasets.files import refusing

# Terminal colours, control characters other than spaces, lone surrogates, and zero-width marks.
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\u200b\u2060\ufeff\u00ad]"
)
_FENCED = re.compile(r"\s*```\w*(\n.*\n)```\s*", re.S)

_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.S)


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


def parse_xml(content: str | bytes, path: Path, keep: bool = True) -> Element:
    """The root element, with namespaces taken off the tags.

    XML that is malformed, declares entities or is nested too deeply is refused. Without `keep`
    that is all: elements are emptied as they are read, to spare the memory.
    """
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import iterparse

    file = io.StringIO(content.lstrip()) if isinstance(content, str) else io.BytesIO(content)
    parents: list[Element] = []
    with refusing(f"{path} is not valid XML", "Export it again."):
        try:
            for event, element in iterparse(file, ("start", "end")):
                if event == "start":
                    parents.append(element)
                    _check_depth(len(parents), path)
                else:
                    parents.pop().tag = element.tag.rpartition("}")[2]
                    if parents and not keep:
                        parents[-1].clear()
        except DefusedXmlException as error:
            raise FormatError(
                f"{path} declares XML entities, which are never expanded. Remove its DOCTYPE."
            ) from error
    return element


def parse_json(text: str, path: Path) -> Any:
    """One JSON value, or a list of them if there is one to a line."""
    depth = 0
    for token in _JSON_TOKEN.finditer(text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        _check_depth(depth, path)
    with refusing(f"{path} is not valid JSON", "Export it again."):
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            return [json.loads(line) for line in text.split("\n") if line.strip()]


def expecting_layout(path: Path, place: str, tool: str) -> AbstractContextManager[None]:
    """Name the file in whatever goes wrong while its JSON is taken for a tool's."""
    return refusing(f"{path}, {place}: it is not as {tool} writes it", "Export it again as JSON.")


def _check_depth(depth: int, path: Path) -> None:
    if depth > MAX_NESTING:
        raise LimitError(
            f"{path} is nested more than {MAX_NESTING} levels deep, which is the limit. "
            "Export it again from the tool that made it."
        )

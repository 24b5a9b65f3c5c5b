"""XML and JSON, with no entities and a bounded depth."""

import json
import re
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from supfl_core.base.errors import FormatError, LimitError
from supfl_core.base.limits import MAX_NESTING

_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.S)


class _DepthCheck:
    """A parser target that counts levels and keeps nothing."""

    def __init__(self, path: Path) -> None:
        self._path, self._depth = path, 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        _check_depth(self._depth, self._path)

    def end(self, tag: str) -> None:
        self._depth -= 1


def check_xml(content: str | bytes, path: Path) -> None:
    """Refuse XML that is malformed, declares entities or is nested too deeply."""
    _parse(content, path, _DepthCheck(path))


def parse_xml(text: str, path: Path) -> Element:
    """The root element, with namespaces taken off the tags."""
    text = text.lstrip()
    check_xml(text, path)
    root: Element = _parse(text, path, TreeBuilder())
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def parse_json(text: str, path: Path) -> Any:
    """One JSON value, or a list of them if there is one to a line."""
    depth = 0
    for token in _JSON_TOKEN.finditer(text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        _check_depth(depth, path)
    try:
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            return [json.loads(line) for line in text.split("\n") if line.strip()]
    except ValueError as error:
        raise FormatError(f"{path} is not valid JSON: {error}. Export it again.") from error


def _parse(content: str | bytes, path: Path, target: Any) -> Any:
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import XMLParser

    parser = XMLParser(target=target)
    try:
        parser.feed(content)
        return parser.close()
    except DefusedXmlException as error:
        raise FormatError(
            f"{path} declares XML entities, which are never expanded. Remove its DOCTYPE."
        ) from error
    except LimitError:
        raise
    except (ParseError, LookupError, ValueError) as error:
        raise FormatError(f"{path} is not valid XML: {error}. Export it again.") from error


def _check_depth(depth: int, path: Path) -> None:
    if depth > MAX_NESTING:
        raise LimitError(
            f"{path} is nested more than {MAX_NESTING} levels deep, which is the limit. "
            "Export it again from the tool that made it."
        )

"""XML and JSON, with no entities and a bounded depth."""

import io
import json
import re
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from supfl_core.base.errors import FormatError, LimitError
from supfl_core.base.limits import MAX_NESTING
from supfl_core.datasets.parsing.text import refusing

_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.S)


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

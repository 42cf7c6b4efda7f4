"""A GEXF file, read by networkx. It is handed a copy that is within the limits, in the dialect it knows."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

from memstudio.core.formats.graphml.reader import refuse_doctype
from memstudio.core.formats.input_files import read_as_utf8
from memstudio.core.formats.property_graph.cells import as_declared, as_json, as_list
from memstudio.core.formats.property_graph.columns import OWN
from memstudio.core.formats.property_graph.foreign_records import UNDIRECTED
from memstudio.core.formats.property_graph.raw_graph import RawGraph, Row, add_field
from memstudio.core.model.errors import InputError
from memstudio.core.model.graph import Limits
from memstudio.core.model.progress import Progress, silent

NAMESPACE = "http://www.gexf.net/1.2draft"
_ROOT = re.compile(r"<(?:\w+:)?(\w+)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_DRAWING = ("color", "size", "position", "shape", "thickness")
_CHUNK_BYTES = 1024 * 1024
_ATTRIBUTE = "@"
"""Before an attribute's id, so that networkx cannot take one for a label, a key or a weight."""


def is_gexf(head: str) -> bool:
    return bool((root := _ROOT.search(_COMMENT.sub("", head))) and root[1] == "gexf")


def read_gexf(path: Path, *, limits: Limits, progress: Progress = silent) -> RawGraph:
    import networkx  # slow to import, and seldom needed

    data, sha256, problems = read_as_utf8(path, limits)
    raw = RawGraph(path, "gexf", sha256, limits, problems=problems)
    copy = _Copy(raw)
    try:
        graph = networkx.read_gexf(io.BytesIO(copy.make(data, progress)))
    except (networkx.NetworkXError, LookupError, TypeError, ValueError, RuntimeError, SyntaxError) as error:
        raise InputError(f"{path} is not valid GEXF ({error}). Export it again.") from None
    for key, (line, written) in copy.nodes.items():
        raw.nodes.append(Row(copy.gather(written, graph.nodes[key], "node"), line))
    found = {fields["id"]: fields for _, _, fields in graph.edges(data=True)}
    for number, (line, written) in enumerate(copy.edges):
        fields = copy.gather(written, found[str(number)], "edge")
        if fields.get(OWN) and fields.get("label") == fields.get("relation"):
            fields.pop("label", None)
        raw.edges.append(Row(fields, line))
    return raw


class _Copy:
    """networkx refuses mixed directions, forgets an undirected edge's order, and stops at one bad number.

    So its copy has only directed edges and only text, and what was written is kept here.
    """

    def __init__(self, raw: RawGraph) -> None:
        self.nodes: dict[str, tuple[int, dict[str, str]]] = {}
        self.edges: list[tuple[int, dict[str, str]]] = []
        self._raw, self._tree = raw, ElementTree.TreeBuilder()
        self._parser = expat.ParserCreate("UTF-8")
        self._open: list[tuple[str, dict[str, Any]]] = []
        self._attributes: dict[tuple[str, str], dict[str, str]] = {}
        self._defaults: dict[str, dict[str, dict[str, str]]] = {}
        self._record_start = self._skipped_lines = self._copied = self._size = 0

    def make(self, data: bytes, progress: Progress) -> bytes:
        parser, start, self._size = self._parser, len(data) - len(data.lstrip()), len(data)
        self._skipped_lines = data.count(b"\n", 0, start)
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = lambda *_: refuse_doctype(self._raw, self._line)
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._add_text
        try:
            for place in range(start, len(data), _CHUNK_BYTES):
                progress("Reading", place, len(data))
                self._check_size(place - start)
                parser.Parse(data[place : place + _CHUNK_BYTES], False)
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            raise InputError(
                f"{self._raw.path}, line {self._line}: this is not well-formed XML "
                f"({expat.ErrorString(error.code)}). It may have been cut short. Mend it, or export it again."
            ) from None
        copy: bytes = ElementTree.tostring(_flatten(self._tree.close()))
        del self._tree
        return copy

    def gather(self, written: dict[str, str], found: dict[str, Any], kind: str) -> dict[str, Any]:
        fields: dict[str, Any] = dict(written)
        defaults = self._defaults.get(kind, {})
        unset = {name: each["default"] for name, each in defaults.items() if name not in found}
        self._copied += sum(len(text) + 32 for text in unset.values())
        if self._copied > max(4 * self._raw.limits.record_bytes, 20 * self._size):
            raise InputError(
                f"{self._raw.path}: the defaults of its attributes would add too much to its records. "
                "Shorten them, or raise the setting limits.record_bytes."
            )
        for name, value in (found | unset).items():
            if declared := self._attributes.get((kind, name)):
                name, value = declared.get("title") or name[1:], _convert(value, declared.get("type", ""))
            elif name in ("id", "label"):
                continue
            if fields.get(name) != value:
                add_field(fields, name, as_json(value))
        return fields

    @property
    def _line(self) -> int:
        return self._parser.CurrentLineNumber + self._skipped_lines

    def _check_size(self, position: int) -> None:
        if position - self._record_start > self._raw.limits.record_bytes:
            raise self._raw.too_large(self._line)

    def _around(self, tag: str) -> Iterator[dict[str, str]]:
        return (written for name, written in reversed(self._open) if name == tag)

    def _start(self, name: str, written: dict[str, str]) -> None:
        tag = name.rpartition(":")[2]
        if len(self._open) >= self._raw.limits.json_depth:
            raise self._raw.too_deep(self._line)
        if tag in ("node", "edge", "attribute"):
            self._check_size(self._parser.CurrentByteIndex)
            self._record_start = self._parser.CurrentByteIndex
        if tag in _DRAWING and self._open and self._open[-1][0] in ("node", "edge"):
            self._add_drawing(tag, written)
        self._tree.start(tag, self._restate(tag, written))
        self._open.append((tag, written))

    def _add_drawing(self, tag: str, written: dict[str, str]) -> None:
        """networkx would refuse the file for a colour in hexadecimal, and reads none of an edge's."""
        values = {
            name: as_declared(text, "int" if text.isdigit() else "float")
            for name, text in written.items()
            if name != "hex"
        }
        drawing = written | values
        record = self._open[-1][1]
        if isinstance(record.setdefault("viz", {}), dict):
            record["viz"][tag] = drawing["value"] if drawing.keys() == {"value"} else drawing

    def _restate(self, tag: str, written: dict[str, str]) -> dict[str, str]:
        if "undirected" in (written.get("defaultedgetype"), tag == "edge" and written.get("type")):
            self._raw.warn_once(self._line, UNDIRECTED)
        if tag == "gexf":
            return {"xmlns": NAMESPACE}
        if tag == "graph":
            self._raw.header |= written
            return {"defaultedgetype": "directed", "timeformat": "string"}
        if tag == "node":
            return self._add_node(written)
        if tag == "edge":
            if written.get("type") in ("directed", "undirected", "mutual"):  # networkx puts verbs there too
                written["direction"] = written.pop("type")
            self.edges.append((self._line, written))
            return {"id": str(len(self.edges) - 1)} | {e: written.get(e, "") for e in ("source", "target")}
        if tag == "attribute":
            name = _ATTRIBUTE + written.get("id", "")
            self._attributes[next(self._around("attributes"), {}).get("class", ""), name] = written
            return {"id": name, "title": name, "type": "string"}
        if tag == "attvalue":
            name = written.get("for", written.get("id", ""))
            is_declared = (self._open[-2][0], _ATTRIBUTE + name) in self._attributes
            written = written | {"for": _ATTRIBUTE + name if is_declared else name}
        if "timestamp" in written:
            written = {"start": written["timestamp"], "end": written["timestamp"]} | written
        times = {"start": "", "end": ""} if tag in ("attvalue", "spell") else {}
        return times | {name: text for name, text in written.items() if ":" not in name and name != "xmlns"}

    def _add_node(self, written: dict[str, str]) -> dict[str, str]:
        if parent := next(self._around("node"), {}).get("id"):
            written.setdefault("pid", parent)
        key = written.get("id", "")
        while key in self.nodes:  # networkx would let a repeat overwrite the first
            key = f"{key} {len(self.nodes)}"
        self.nodes[key] = self._line, written
        return {"id": key}

    def _add_text(self, text: str) -> None:
        self._tree.data(text)
        if len(self._open) > 2 and self._open[-1][0] == "default":
            kind, declared = self._open[-3][1].get("class", ""), self._open[-2][1]
            declared["default"] = declared.get("default", "") + text
            self._defaults.setdefault(kind, {})[_ATTRIBUTE + declared.get("id", "")] = declared
        elif len(self._open) > 2 and self._open[-2][0] == "meta":
            self._raw.header[self._open[-1][0]] = self._raw.header.get(self._open[-1][0], "") + text

    def _end(self, _name: str) -> None:
        self._tree.end(self._open.pop()[0])


def _flatten(root: ElementTree.Element) -> ElementTree.Element:
    """networkx reads only the first list of nodes and of edges, though a node may hold more of both."""
    found = {tag: list(root.iter(tag)) for tag in ("node", "edge")}
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child.tag not in ("nodes", "edges", "node", "edge")]
    for graph in root.findall("graph")[:1]:
        for tag, records in found.items():
            ElementTree.SubElement(graph, f"{tag}s").extend(records)
    return root


def _convert(value: Any, type_name: str) -> Any:
    if isinstance(value, list):  # it changes with time
        return [
            {"value": _convert(each, type_name), "start": start, "end": end} for each, start, end in value
        ]
    if not type_name.startswith("list"):
        return as_declared(value, type_name)
    if (items := as_list(value)) != [value]:
        return items
    items = value[1:-1].split(",") if value.startswith("[") and value.endswith("]") else value.split("|")
    return [as_declared(item.strip(), type_name.removeprefix("list")) for item in items if item.strip()]

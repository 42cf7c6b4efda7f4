"""Node-link JSON, as networkx and D3 have it: one document with a list of nodes and a list of links."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from memstudio.core.formats.decoding import NoGraphError, read_as_utf8
from memstudio.core.formats.json_stream import Found, JsonStream
from memstudio.core.formats.memory_file.spellings import Members, fold
from memstudio.core.formats.property_graph import columns
from memstudio.core.formats.property_graph.foreign import UNDIRECTED
from memstudio.core.formats.property_graph.parts import Part, Row, add_field
from memstudio.core.model.errors import InputError
from memstudio.core.model.graph import Limits
from memstudio.core.model.progress import Progress, silent

_NODES = ("nodes", "vertices")
_LINKS = ("links", "edges")
_SECTIONS = (*_NODES, *_LINKS, "relations", "relationships")
_OF_MEMORY_FILES = ("entities", "entitytype", "observations", "relationtype")
_START = re.compile(r"(?:\s++|(?://|#|```)[^\n]*+|(?!))*+\{")
_TOKEN = re.compile(r'"((?:[^"\\]++|\\.|(?!))*+)"?(\s*+:\s*+(?=([\[{]?)))?|[\[\]{}]', re.DOTALL)


def is_node_link(head: str) -> bool:
    """Goes by the keys of the first object, since a memory file's records may have links too."""
    if not (start := _START.match(head)):
        return False
    depth, keys, lists = 1, set(), set()
    for token in _TOKEN.finditer(head, start.end()):
        if token[1] is None:
            depth += 1 if token[0] in "[{" else -1
        elif token[2] and depth == 1:
            keys.add(fold(token[1]))
            if token[3]:
                lists.add(fold(token[1]))
            if fold(token[1]) in _OF_MEMORY_FILES:
                return False
        if not depth:
            break
    has_nodes, has_links = not lists.isdisjoint(_NODES), not lists.isdisjoint(_LINKS)
    is_cut_off = depth > 0
    if has_nodes and (has_links or is_cut_off):
        return True
    return (has_nodes or has_links) and (is_cut_off or keys.isdisjoint(("type", "name", "from")))


class _Dialect:
    record_start = rb'\{\s*+"(?:id|source)"\s*+:'

    def __init__(self) -> None:
        self.take_plain_line: Callable[[bytes, int], bool] = lambda text, line: False

    def is_section(self, key: str) -> bool:
        return fold(key) in _SECTIONS

    def is_record(self, members: dict[str, Any], section: str) -> bool:
        return False


def read_node_link(path: Path, *, limits: Limits, progress: Progress = silent) -> Part:
    data, sha256, problems = read_as_utf8(path, limits)
    part = Part(path, "node-link", sha256, limits, problems=problems)
    for found in JsonStream(path, data, _Dialect(), limits=limits, problems=problems, progress=progress):
        _add(part, found)
    errors = [problem for problem in problems if problem.severity == "error"]
    if errors and not part.nodes and not part.edges:
        raise NoGraphError(
            f"{path}, line {errors[0].line}: {errors[0].message.partition('. ')[0]}. No node or link was "
            "found in the file. Each node needs an “id”, and each link a “source” and a “target”."
        )
    _resolve_positions(part, is_whole=not errors)
    if part.header.get("directed") is False and any("_src" not in row.fields for row in part.edges):
        part.warn(None, UNDIRECTED)
    return part


def _add(part: Part, found: Found) -> None:
    value, line, text, section, key = found
    if key is not None and not section:
        add_field(part.header, key, value)
        if isinstance(value, list) and any(isinstance(item, dict) for item in value):
            part.warn(line, "This list was kept with the import, but not read as records.", f"{key}: {text}")
        return
    if isinstance(value, dict) and value.keys() == {"data"}:  # Cytoscape's wrapping
        value = value["data"]
    if fold(section) in _NODES and type(value) in (str, int) and key is None:
        value = {"id": value}
    elif fold(section) not in _NODES and isinstance(value, list) and len(value) == 2:
        value = {"source": value[0], "target": value[1]}
    row = Row(value if isinstance(value, dict) else {}, line, text)
    if not isinstance(value, dict):
        part.leave_out(row, "This is not a node or a link: a JSON object was expected.")
    elif fold(section) in _NODES:
        if key is not None:
            value.setdefault("id", key)
        part.nodes.append(row)
    elif columns.find_ends(tuple(value)):
        part.edges.append(row)
    else:
        part.leave_out(row, "This is not among the nodes, and has no “source” or no “target”.")


def _resolve_positions(part: Part, is_whole: bool) -> None:
    """Older files name an end by its place in the list of nodes."""
    ends = [(row.fields, name) for row in part.edges for name in columns.find_ends(tuple(row.fields)) or ()]
    if not ends or not part.nodes or any(type(fields[name]) is not int for fields, name in ends):
        return
    ids = [Members(row.fields).take(columns.ID) for row in part.nodes]
    if any(str(each).removeprefix("-").replace(".", "", 1).isdigit() for each in ids):
        return
    if not is_whole:
        raise InputError(
            f"{part.path}: its links name nodes by their place in the list, and a record cannot be read, "
            f"so the places are in doubt. Mend this first: {part.problems[0]}"
        )
    for place, row in enumerate(part.nodes):
        if ids[place] is None:
            ids[place] = row.fields["id"] = place
    for fields, name in ends:
        if 0 <= fields[name] < len(ids):
            fields[name] = ids[fields[name]]

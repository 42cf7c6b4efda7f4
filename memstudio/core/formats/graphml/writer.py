"""A graph as one GraphML file. The same graph always gives the same bytes."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from memstudio.core.formats.property_graph.own_rows import COLUMNS, Cells, OwnRows, encode_json
from memstudio.core.model.graph import Graph
from memstudio.core.model.progress import Progress, silent

_ELEMENTS_PER_CHUNK = 2048
_TYPES = {str: "string", float: "double", bool: "boolean"}
_ATTRIBUTES = {"node": ("id",), "edge": ("id", "source", "target")}
_FIELDS = {
    "node": COLUMNS["entity"] | {"observations": str},
    "edge": {name: kind for name, kind in COLUMNS["relation"].items() if not name.endswith("_label")},
}
# A parser turns a raw carriage return into a line feed, and in an attribute all three into spaces.
_IN_TEXT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
_IN_ATTRIBUTE = _IN_TEXT | str.maketrans({'"': "&quot;", "\n": "&#10;", "\t": "&#9;"})


def render_graphml(graph: Graph, *, progress: Progress = silent) -> Iterator[bytes]:
    elements = _list_elements(OwnRows(graph, progress, escaping=True))
    while chunk := "".join(islice(elements, _ELEMENTS_PER_CHUNK)):
        yield chunk.encode()


def _list_elements(rows: OwnRows) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for tag, fields in _FIELDS.items():
        for name, kind in fields.items():
            if name not in _ATTRIBUTES[tag]:
                key = _key(tag, name)
                yield f'  <key id="{key}" for="{tag}" attr.name="{name}" attr.type="{_TYPES[kind]}"/>\n'
    yield '  <graph edgedefault="directed">\n'
    notes: defaultdict[str, list[Cells]] = defaultdict(list)
    for note in rows.observations():
        note.pop("entity_label", None)
        notes[note.pop("entity")].append(note)
    for cells in rows.entities():
        if own_notes := notes.pop(cells["id"], None):
            cells["observations"] = encode_json(own_notes)
        yield _render("node", cells)
    for cells in rows.relations():
        yield _render("edge", cells)
    yield "  </graph>\n</graphml>\n"


def _key(tag: str, name: str) -> str:
    """Gephi knows the label and the weight by the ids of their keys."""
    return name if name in ("label", "weight") else f"{tag}_{name}"


def _render(tag: str, cells: Cells) -> str:
    attributes = "".join(
        f' {name}="{cells[name].translate(_IN_ATTRIBUTE)}"' for name in _ATTRIBUTES[tag] if name in cells
    )
    data = "".join(
        f'      <data key="{_key(tag, name)}">{_spell(cells[name])}</data>\n'
        for name in _FIELDS[tag]
        if name in cells and name not in _ATTRIBUTES[tag]
    )
    return f"    <{tag}{attributes}>\n{data}    </{tag}>\n"


def _spell(cell: object) -> str:
    return "true" if cell is True else str(cell).translate(_IN_TEXT)

"""Common kinds of file that hold no graph that can be read here, told by how they begin."""

import re
from pathlib import Path

from memstudio.core.formats.input_files import NoGraphError

_AS_TRIPLES = "Convert it to a table with the columns subject, predicate and object."
_AS_GRAPHML = "Convert it to GraphML."
_UNPACK = "Unpack it, and import what it holds."
_AS_MARKDOWN = "Save its text as Markdown."
_NO_MEMORY = "Name a file that holds a graph or notes."
_COMMENTS = r"(?:\s++|(?:#|//|%|--)[^\n]*+|/\*(?s:.*?)\*/|(?!))*+"
_PROLOGUE = r"(?:\s++|<\?[^>]*+>|<!--(?s:.*?)-->|<!(?i:doctype)(?:[^>\[]++|\[[^\]]*+\]|(?!))*+>|(?!))*+"
_TERM = r"(?:<[^<>\s]*:[^<>\s]*>|_:\w+)"

_BINARY = (
    (rb"PK\x03\x04(?s:.*?)word/", "a Word document", _AS_MARKDOWN),
    (rb"PK\x03\x04", "a ZIP archive", _UNPACK),
    (rb"\x1f\x8b\x08|BZh\d1AY|\xfd7zXZ\0|\x28\xb5\x2f\xfd", "a compressed file", _UNPACK),
    (rb"7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar[\0 ]", "an archive", _UNPACK),
    (rb"%PDF-", "a PDF document", _AS_MARKDOWN),
    (rb"\xd0\xcf\x11\xe0", "an old Office document", "Save it as CSV or Markdown."),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "a picture", _NO_MEMORY),
    (
        rb"\x80[\x02-\x05][\x95c}\](]",
        "a Python pickle",
        "Opening one can run code, so have its program write JSON.",
    ),
    (rb"ARROW1\0", "an Arrow table", "Save it as parquet or CSV."),
    (rb"DZV1", "a Neo4j dump", "Load it into Neo4j, and export it with APOC as JSON or CSV."),
)
_TEXT = (
    (rf"{_COMMENTS}(?:@prefix\s|@base\s|(?i:prefix)\s+[\w-]*:\s*<)", "RDF Turtle", _AS_TRIPLES),
    (rf"{_COMMENTS}{_TERM}\s+{_TERM}\s+[<_\"]", "RDF N-Triples", _AS_TRIPLES),
    (rf"{_PROLOGUE}<(?:rdf:RDF|Ontology)\b", "RDF/XML or OWL", _AS_TRIPLES),
    (
        r'\s*+(?:\[\s*+)?\{\s*+"@(?:context|graph|id)"(?!(?s:.*)"(?:nodes|entities|entityType)"\s*:)',
        "JSON-LD",
        _AS_TRIPLES,
    ),
    (rf"{_COMMENTS}(?:strict\s+)?(?:di)?graph\b[^{{\[\n,;]*+\s*\{{", "Graphviz DOT", _AS_GRAPHML),
    (rf"{_COMMENTS}(?:graph|flowchart)\s+(?:T[BD]|BT|LR|RL)\b", "a Mermaid diagram", _AS_GRAPHML),
    (rf"{_COMMENTS}(?i:\*(?:vertices|network))\s", "a Pajek network", _AS_GRAPHML),
    (
        rf"{_COMMENTS}(?i::begin\b|(?:create|merge|match)\s*\((?![\w ]*\)[,;\t|] *\w)"
        r"|unwind\s+[\[$]|create\s+constraint\s)",
        "a Cypher script",
        "Run it in Neo4j, and export the graph with APOC as JSON or CSV.",
    ),
    (
        rf"{_COMMENTS}(?i:create\s+table\s|insert\s+into\s|pragma\s+\w+\s*=|begin\s+transaction;)",
        "an SQL script",
        "Export its tables as CSV.",
    ),
    (rf"{_PROLOGUE}(?i:<html)\b", "a web page", "If you meant to download a file, fetch its raw form."),
    (r"version https://git-lfs", "a Git LFS pointer", "Fetch the file itself with `git lfs pull`."),
    (
        rf"{_COMMENTS}(?:---\s++)?(?:entities|nodes|edges|relations):\s*\n\s*-?\s*\w+:",
        "YAML",
        "Convert it to JSON.",
    ),
)


def refuse_other_kinds(path: Path, head: bytes, text: str) -> None:
    kinds = [(kind, way_out) for pattern, kind, way_out in _BINARY if re.match(pattern, head)]
    kinds += [(kind, way_out) for pattern, kind, way_out in _TEXT if re.match(pattern, text)]
    for kind, way_out in kinds[:1]:
        raise NoGraphError(f"{path}: This looks like {kind}, which memstudio does not read. {way_out}")

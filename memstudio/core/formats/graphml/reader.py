"""A GraphML file, parsed piece by piece. No DTD is read, so no entity is expanded and nothing is fetched."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NoReturn, TextIO
from xml.parsers import expat

from memstudio.core.formats.decoding import hash_file, read_as_utf8, read_head
from memstudio.core.formats.graphml.elements import Elements
from memstudio.core.formats.property_graph.parts import Part, Row
from memstudio.core.model.errors import InputError
from memstudio.core.model.graph import Limits
from memstudio.core.model.progress import Progress, silent

_CHUNK_CHARACTERS = 1024 * 1024
_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]{0,80}encoding\s*=\s*["']([\w.-]{1,40})["']""")


def read_graphml(path: Path, *, limits: Limits, progress: Progress = silent) -> Part:
    """XML has no way to resume after damage, so what comes before it is read and the rest reported."""
    sha256 = hash_file(path, limits)
    for encoding in _list_encodings(read_head(path)):
        part = Part(path, "graphml", sha256, limits)
        with suppress(UnicodeError), path.open(encoding=encoding) as file:
            return _parse(part, file, progress)
    data, _, problems = read_as_utf8(path, limits)
    part = Part(path, "graphml", sha256, limits, problems=problems)
    return _parse(part, io.TextIOWrapper(io.BytesIO(data), "utf-8"), progress)


def _list_encodings(head: bytes) -> Iterator[str]:
    """The bytes come before the declaration, which an editor leaves as it is when it saves."""
    yield json.detect_encoding(head)
    if declared := _DECLARED_ENCODING.match(head):
        with suppress(LookupError, UnicodeError):
            name = codecs.lookup(declared[1].decode()).name
            if "<?xml".encode(name) == b"<?xml" and not name.startswith(("utf", "idna", "raw", "unicode")):
                yield "cp1252" if name == "iso8859-1" else name


def _parse(part: Part, file: TextIO, progress: Progress) -> Part:
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    start = file.read(_CHUNK_CHARACTERS)
    chunk = start.lstrip()
    elements = Elements(part, parser, skipped_lines=start.count("\n", 0, len(start) - len(chunk)))

    def refuse_doctype(*_: object) -> NoReturn:
        raise InputError(
            f"{part.path}, line {elements.line}: the file has a DTD, which is never read, because its "
            "entities can expand without end or pull in other files. Remove the <!DOCTYPE …> declaration."
        )

    parser.StartDoctypeDeclHandler = refuse_doctype
    size, fed, data = part.path.stat().st_size, 0, b""
    try:
        while chunk:
            progress("Reading", min(fed, size), size)
            data = chunk.encode()
            fed += len(data)
            parser.Parse(data, False)
            elements.check_size(fed)
            chunk = file.read(_CHUNK_CHARACTERS)
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        cause = f"This is not well-formed XML ({expat.ErrorString(error.code)})."
        if not chunk:
            cause = "The file ends before its closing tag. It may have been cut short."
        if not elements.has_records:
            raise InputError(
                f"{part.path}, line {elements.line}: {cause} Mend it, or save it anew."
            ) from None
        text = _line_around(data, parser.ErrorByteIndex - fed + len(data))
        part.leave_out(Row({}, elements.line, text or " "), cause, "Everything from here on was left out.")
    elements.finish()
    return part


def _line_around(data: bytes, position: int) -> str:
    position = max(position, 0)
    start = max(data.rfind(b"\n", 0, position) + 1, position - 120)
    return data[start : start + 240].partition(b"\n")[0].decode(errors="ignore")

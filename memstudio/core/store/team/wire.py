"""What a server and a copy send each other: a JSON header and Arrow tables, each after its length."""

import io
import json
from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa

from memstudio.core.model.errors import InputError
from memstudio.core.model.rows import CONTENT, VERSION
from memstudio.core.store.edit import Edit

Header = dict[str, Any]

PROTOCOL = 1
SAVED = b"saved"
"""The answer to an edit is one part, which is a page, and then this or an error."""
_LENGTH = 8
_LONGEST_PART = 2**40
_MANY_ROWS = 100_000
_ALIGNED = pa.ipc.IpcReadOptions(ensure_alignment=pa.ipc.Alignment.DataTypeSpecific)
_COMPRESSED = pa.ipc.IpcWriteOptions(compression="lz4")
_EDIT_TABLES = (CONTENT, VERSION, VERSION, VERSION)


def pack(header: Header, tables: Sequence[pa.Table] = (), *, compress: bool = False) -> bytes:
    """Into one buffer, since a page can be gigabytes. An edit is not compressed, as its size has a limit."""
    text, message = json.dumps(header).encode(), io.BytesIO()
    message.write(as_part(text + b" " * (-len(text) % _LENGTH)))  # so that tables can be read where they lie
    for table in tables:
        start, is_large = message.seek(_LENGTH, io.SEEK_END), len(table) >= _MANY_ROWS
        options = _COMPRESSED if compress and is_large else None
        with pa.ipc.new_stream(message, table.schema, options=options) as writer:
            writer.write_table(table if is_large else table.combine_chunks(), _MANY_ROWS)
        length = message.tell() - start
        message.seek(start - _LENGTH)
        message.write(length.to_bytes(_LENGTH))
    return message.getvalue()


def as_part(part: bytes) -> bytes:
    return len(part).to_bytes(_LENGTH) + part


def read_part(read: Callable[[int], bytes]) -> bytes:
    if (length := int.from_bytes(read(_LENGTH))) > _LONGEST_PART:  # such as the start of a proxy's own page
        raise InputError("The message is malformed or cut short.")
    return read(length)


def unpack(message: bytes, schemas: Sequence[pa.Schema] = ()) -> tuple[Header, list[pa.Table]]:
    """The bytes come from another computer, so Arrow checks every offset in them before they are used."""
    rest, parts = memoryview(message), []
    for _ in range(1 + len(schemas)):
        end = _LENGTH + int.from_bytes(rest[:_LENGTH])
        parts.append(rest[_LENGTH:end])
        rest = rest[end:]
    try:
        header, tables = (
            json.loads(bytes(parts[0])),
            [pa.ipc.open_stream(part, options=_ALIGNED).read_all() for part in parts[1:]],
        )
        for table in tables:
            table.validate(full=True)
    except (ValueError, OSError, RecursionError, pa.ArrowException) as error:
        raise InputError("The message is malformed or cut short.") from error
    if rest or not isinstance(header, dict) or [table.schema for table in tables] != list(schemas):
        raise InputError("The message is malformed: it does not have the expected parts.")
    return header, tables


def pack_edit(edit: Edit, **more: Any) -> bytes:
    header = {"kind": edit.kind, "detail": edit.detail, "target": edit.target, **more}
    tables = (edit.contents, edit.created, edit.before, edit.after)
    pairs = zip(tables, _EDIT_TABLES, strict=True)
    return pack(header, [rows if rows.schema == schema else rows.cast(schema) for rows, schema in pairs])


def unpack_edit(message: bytes) -> tuple[Header, Edit]:
    """The edit's `base` is the head at which it was planned."""
    header, tables = unpack(message, _EDIT_TABLES)
    kind, detail, base = field(header, "kind", str), field(header, "detail", dict), field(header, "head", int)
    target = None if header.get("target") is None else field(header, "target", int)
    return header, Edit(kind, detail, base, tables[0], tables[1], tables[2], tables[3], target)


def field(header: Header, name: str, kind: type) -> Any:
    value = header.get(name)
    if type(value) is not kind or (type(value) is int and not 0 <= value < 2**53):
        raise InputError(f"The message is malformed: {name} is missing or of the wrong type.")
    return value

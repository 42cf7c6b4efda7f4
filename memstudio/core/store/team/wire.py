"""What a server and a copy send each other: a JSON header and Arrow tables, each after its length."""

import io
import json
import mmap
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import pyarrow as pa

from memstudio.core.model.errors import InputError
from memstudio.core.model.rows import CONTENT, VERSION
from memstudio.core.store.database import work_folder_of
from memstudio.core.store.edit import Edit
from memstudio.core.store.storage_errors import explain

Header = dict[str, Any]

PROTOCOL = 1
SAVED = b"saved"
"""The answer to an edit is one part, which is a page, and then this or an error."""
_LENGTH = 8
_LONGEST_PART = 2**40
_MANY_ROWS = 100_000
_KEPT_IN_MEMORY = 1024**2
_ALIGNED = pa.ipc.IpcReadOptions(ensure_alignment=pa.ipc.Alignment.DataTypeSpecific)
_COMPRESSED = pa.ipc.IpcWriteOptions(compression="lz4")
# Their places among the fields of Message and RecordBatch, in Arrow's Message.fbs.
_HEADER_FIELD, _COMPRESSION_FIELD = 2, 3
_EDIT_TABLES = (CONTENT, VERSION, VERSION, VERSION)


def pack(header: Header) -> bytes:
    text = json.dumps(header).encode()
    return as_part(text + b" " * (-len(text) % _LENGTH))  # so that tables can be read where they lie


def write(message: IO[bytes], header: Header, tables: Sequence[pa.Table | pa.RecordBatchReader]) -> None:
    """What comes from a reader may be large, and is compressed."""
    message.write(pack(header))
    for rows in tables:
        start, is_table = message.seek(_LENGTH, io.SEEK_END), isinstance(rows, pa.Table)
        with pa.ipc.new_stream(message, rows.schema, options=None if is_table else _COMPRESSED) as writer:
            if is_table and len(rows) < _MANY_ROWS:
                rows = rows.combine_chunks()
            for batch in rows.to_batches(_MANY_ROWS) if is_table else rows:
                writer.write_batch(batch)
        length = message.tell() - start
        message.seek(start - _LENGTH)
        message.write(length.to_bytes(_LENGTH))


def as_part(part: bytes) -> bytes:
    return len(part).to_bytes(_LENGTH) + part


def read_part(read: Callable[[int], bytes]) -> bytes:
    if (length := int.from_bytes(read(_LENGTH))) > _LONGEST_PART:  # such as the start of a proxy's own page
        raise InputError("The message is malformed or cut short.")
    return read(length)


def unpack(
    message: bytes | mmap.mmap, schemas: Sequence[pa.Schema] = (), *, may_be_compressed: bool = False
) -> tuple[Header, list[pa.Table]]:
    """The bytes come from another computer, so Arrow checks every offset in them before they are used."""
    rest, parts = memoryview(message), []
    for _ in range(1 + len(schemas)):
        end = _LENGTH + int.from_bytes(rest[:_LENGTH])
        parts.append(rest[_LENGTH:end])
        rest = rest[end:]
    try:
        header = json.loads(bytes(parts[0]))
        readers = [pa.ipc.open_stream(part, options=_ALIGNED) for part in parts[1:]]
        if rest or not isinstance(header, dict) or [reader.schema for reader in readers] != list(schemas):
            raise InputError("The message is malformed: it does not have the expected parts.")
        if not may_be_compressed and any(map(_is_compressed, parts[1:])):
            raise InputError("The message is malformed: it is compressed, so its size cannot be checked.")
        tables = [reader.read_all() for reader in readers]
        for table in tables:
            table.validate(full=True)
    except (ValueError, OSError, RecursionError, struct.error, pa.ArrowException) as error:
        raise InputError("The message is malformed or cut short.") from error
    return header, tables


def _is_compressed(stream: memoryview) -> bool:
    """Arrow unpacks a stream of any size without telling beforehand, so this reads its FlatBuffers."""
    for message in pa.ipc.MessageReader.open_stream(pa.py_buffer(stream)):
        if message.type == "record batch":
            data = message.metadata
            batch = _pointee(data, _field_at(data, _pointee(data, 0), _HEADER_FIELD))
            names_it_elsewhere = message.metadata_version < pa.ipc.MetadataVersion.V5
            if names_it_elsewhere or _field_at(data, batch, _COMPRESSION_FIELD):
                return True
    return False


def _pointee(data: pa.Buffer, pointer: int) -> int:
    return pointer + int(struct.unpack_from("<I", data, pointer)[0])


def _field_at(data: pa.Buffer, table: int, number: int) -> int:
    """0 if it is absent."""
    layout = table - struct.unpack_from("<i", data, table)[0]
    offsets = struct.unpack_from(f"<{struct.unpack_from('<H', data, layout)[0] // 2}H", data, layout)[2:]
    return table + int(offsets[number]) if any(offsets[number : number + 1]) else 0


class _MessageFile(SpooledTemporaryFile[bytes]):
    def __init__(self, folder: Path) -> None:
        super().__init__(_KEPT_IN_MEMORY, dir=str(folder))
        self._folder = folder

    def rollover(self) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)  # it may be deleted whenever nobody holds the lease
        super().rollover()


@contextmanager
def message_file(workspace: Path) -> Iterator[IO[bytes]]:
    """Holds a message on its way. A large one goes to a file without a name, which not even a kill leaves."""
    try:
        with _MessageFile(work_folder_of(workspace)) as file:
            yield file
    except OSError as error:
        raise explain(error, workspace) from error


def write_edit(file: IO[bytes], edit: Edit, **more: Any) -> None:
    header = {"kind": edit.kind, "detail": edit.detail, "target": edit.target, **more}
    pairs = zip((edit.contents, edit.created, edit.before, edit.after), _EDIT_TABLES, strict=True)
    tables = [rows if rows.schema == schema else rows.cast(schema) for rows, schema in pairs]
    write(file, header, tables)


def read_edit(file: IO[bytes]) -> tuple[Header, Edit]:
    """The edit's `base` is the head at which it was planned."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    message = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if size > _KEPT_IN_MEMORY else file.read()
    header, tables = unpack(message, _EDIT_TABLES)
    kind, detail, base = field(header, "kind", str), field(header, "detail", dict), field(header, "head", int)
    target = None if header.get("target") is None else field(header, "target", int)
    return header, Edit(kind, detail, base, tables[0], tables[1], tables[2], tables[3], target)


def field(header: Header, name: str, kind: type) -> Any:
    value = header.get(name)
    if type(value) is not kind or (type(value) is int and not 0 <= value < 2**53):
        raise InputError(f"The message is malformed: {name} is missing or of the wrong type.")
    return value

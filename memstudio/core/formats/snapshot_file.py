"""A snapshot as a file: one JSON object, with a line for its heading, each record, and its checksum."""

import hashlib
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from memstudio.core.model import times
from memstudio.core.model.canonical import depth_of
from memstudio.core.model.columns import equals
from memstudio.core.model.errors import InputError
from memstudio.core.model.graph import Limits
from memstudio.core.model.progress import Progress
from memstudio.core.model.results import Head
from memstudio.core.model.state import NOTES, RECORDS, Snapshot, State

_VERSION = 1
_MARK = b'{"memstudio_snapshot":'
_OPENING = b',"records":[\n'
_CLOSING = b'],"sha256":"%s"}\n'
_NOTE = "note"
_AT_ONCE = 20_000
_LONGEST_HEADING = 64 * 1024


def is_snapshot(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_MARK)) == _MARK
    except OSError:
        return False


def render_snapshot(snapshot: Snapshot, state: State, progress: Progress) -> Iterator[bytes]:
    digest = hashlib.sha256()
    for chunk in _heading_and_records(snapshot, state, progress):
        digest.update(chunk)
        yield chunk
    yield _CLOSING % digest.hexdigest().encode()


def read_heading(path: Path) -> Snapshot:
    """It reads one line, and checks nothing else."""
    try:
        with path.open("rb") as file:
            line = file.readline(_LONGEST_HEADING)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if not line.startswith(_MARK):
        raise InputError(f"{path} is not a memstudio snapshot. To bring in another file, import it.")
    try:
        heading = orjson.loads(line + b"]}")
        if heading["memstudio_snapshot"] > _VERSION:
            raise InputError(f"{path} was written by a newer memstudio. Upgrade memstudio to read it.")
        created = times.to_datetime(times.parse_time(heading["created_utc"]) or 0)
        about = str(heading["created_by"]), str(heading["label"]), bool(heading["scheduled"])
        head = Head(int(heading["head"]["seq"]), str(heading["head"]["hash"]))
        counts = (int(heading[name]) for name in ("entities", "observations", "relations"))
        return Snapshot(path, created, *about, head, *counts)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise _damaged(path, "its first line is not as it was written") from error


def read_snapshot(path: Path, limits: Limits, progress: Progress) -> State:
    progress("Reading the snapshot", 0, 3)
    read_heading(path)
    if path.stat().st_size > limits.file_bytes:
        raise InputError(f"{path} is over {limits.file_bytes:,} bytes. Raise the setting limits.file_bytes.")
    data = path.read_bytes().replace(b"\r\n", b"\n")  # as a git checkout on Windows leaves it
    end = data.rfind(b"\n", 0, len(data.rstrip())) + 1
    if data[end:].strip() != (_CLOSING % hashlib.sha256(data[:end]).hexdigest().encode()).strip():
        raise _damaged(path, "it was cut short or edited, and no longer matches its checksum")
    lines = data[data.find(b"\n") + 1 : end].replace(b",\n", b"\n")
    del data
    progress("Reading the snapshot", 1, 3)
    try:
        rows = _parsed(lines, limits) if lines else RECORDS.empty_table()
        is_note = equals(rows["kind"], _NOTE)
        state = State(rows.filter(pc.invert(is_note)), rows.filter(is_note).select(NOTES.names))
        progress("Reading the snapshot", 2, 3)
        _check(rows, state, limits)
    except ValueError as error:
        raise _damaged(path, str(error).splitlines()[0]) from error
    return state


def _heading_and_records(snapshot: Snapshot, state: State, progress: Progress) -> Iterator[bytes]:
    heading: dict[str, Any] = {"memstudio_snapshot": _VERSION} | vars(snapshot)
    del heading["path"]
    heading["created_utc"] = times.format_time(times.from_datetime(heading.pop("created")))
    yield orjson.dumps(heading)[:-1] + _OPENING
    notes = state.notes.append_column("kind", pa.repeat(_NOTE, len(state.notes)))
    total, done = len(notes) + len(state.records), 0
    for batch in (*notes.to_batches(_AT_ONCE), *state.records.to_batches(_AT_ONCE)):
        progress("Writing the snapshot", done, total)
        if len(batch):
            done += len(batch)
            yield b",\n".join(map(orjson.dumps, _without_nulls(batch))) + (b",\n" if done < total else b"\n")


def _without_nulls(batch: pa.RecordBatch) -> Iterator[dict[str, Any]]:
    columns = {name: batch[name].to_pylist() for name in batch.column_names if not _is_empty(batch[name])}
    for row in zip(*columns.values(), strict=True):
        yield {name: value for name, value in zip(columns, row, strict=True) if value is not None}


def _is_empty(column: pa.Array) -> bool:
    return bool(column.null_count == len(column))


def _parsed(lines: bytes, limits: Limits) -> pa.Table:
    # A block must hold a whole record, whose body is escaped twice here.
    block = min(4 * limits.record_bytes, 2**30)
    rows = pyarrow.json.read_json(
        io.BytesIO(lines),
        pyarrow.json.ReadOptions(block_size=block),
        pyarrow.json.ParseOptions(explicit_schema=RECORDS, unexpected_field_behavior="error"),
    )
    rows.validate(full=True)
    return rows


def _check(rows: pa.Table, state: State, limits: Limits) -> None:
    """Anyone can recompute a checksum, so what the store relies on is checked too."""
    records, notes = state.records, state.notes
    if rows["kind"].null_count or rows["key"].null_count or records["status"].null_count:
        raise ValueError("a record lacks its kind, key or status")
    if any(len(table["key"].unique()) < len(table) for table in (records, notes)):
        raise ValueError("two records have the same key")
    for column, table in (("subject", records), ("object", records), ("origin", notes), ("reason", notes)):
        if pc.any(pc.invert(pc.is_in(records[column].drop_null(), table["key"]))).as_py():
            raise ValueError(f"a record's {column} is missing")
    for text in rows["body"].drop_null().unique().to_pylist():
        body = orjson.loads(text)
        if not isinstance(body, dict) or depth_of(body) > limits.json_depth + 2:
            raise ValueError("a record's body is no JSON object, or is nested too deeply")


def _damaged(path: Path, cause: str) -> InputError:
    return InputError(f"The snapshot {path} is damaged: {cause}. Use another copy of it.")

"""The tables of a workspace, and the steps from each older format to the next.

`events`, `contents` and `versions` are the history: rows are only ever appended. `records` is the
newest version of each record, and can be dropped and rebuilt. `positions` places nodes on the map.
There are no keys or indexes, which in DuckDB slow loading and block migrations; rows lie in order of
their numbers, which serves as one.
"""

from __future__ import annotations

from hashlib import md5
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa

FORMAT = 1

MIGRATIONS: dict[int, str] = {}
"""The SQL that takes a workspace from the format given as key to the one after it."""


def _columns(schema: pa.Schema) -> str:
    # The binary columns are salts and digests, and trying to compress them only takes time.
    binary = "BLOB USING COMPRESSION uncompressed"
    types = {"int64": "BIGINT", "string": "VARCHAR", "binary": binary, "bool": "BOOLEAN"}
    return ", ".join(f"{field.name} {types[str(field.type)]}" for field in schema)


def id_code(expression: str) -> str:
    """SQL for a number that stands for an id without its case: numbers are scanned ten times faster."""
    return f"md5_number_lower(lower({expression}))"


def ascii_id_code(record_id: str) -> int:
    """The same number, for a constant: DuckDB would not skip rows by a call to its own function."""
    return int.from_bytes(
        md5(record_id.lower().encode("ascii"), usedforsecurity=False).digest()[8:], "little"
    )


def is_not_withheld(contents: str = "contents") -> str:
    """SQL that fails for the records that a limited member's copy holds only as digests."""
    from memstudio.core.model.rows import KEY_COLUMNS

    withheld = f"SELECT key FROM {contents} WHERE salt IS NULL AND key NOTNULL"
    return " AND ".join(f"coalesce({name}, 0) NOT IN ({withheld})" for name in KEY_COLUMNS)


def newest_versions(last_seq: int, among: str = "true") -> str:
    """SQL for the state after an event of every record that meets the condition."""
    return f"""(
        SELECT * FROM versions WHERE seq <= {last_seq} AND {among} AND {is_not_withheld()}
        QUALIFY row_number() OVER (PARTITION BY key ORDER BY seq DESC) = 1
    )"""


def create_tables() -> str:
    from memstudio.core.model.rows import CONTENT, VERSION

    return f"""
    CREATE TABLE memstudio (format INTEGER);
    INSERT INTO memstudio VALUES ({FORMAT});
    CREATE TABLE events (
        seq BIGINT, "at" BIGINT, actor VARCHAR, kind VARCHAR, target BIGINT, detail VARCHAR,
        contents_root VARCHAR, versions_root VARCHAR, hash VARCHAR
    );
    CREATE TABLE contents ({_columns(CONTENT)}, seq BIGINT, id_code UBIGINT);
    CREATE TABLE versions ({_columns(VERSION)});
    CREATE TABLE records ({_columns(VERSION)});
    CREATE TABLE positions (key BIGINT, x FLOAT, y FLOAT, pinned BOOLEAN);
    """

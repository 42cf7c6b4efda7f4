"""PostgreSQL as the record. A connection is set to one tenant, and the tables' policies hide the others."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from typing import Any

import pyarrow as pa

from memstudio.core.model.chain import GENESIS
from memstudio.core.model.errors import BusyError, InputError, NotFoundError, RefusedError, StorageError
from memstudio.core.model.extras import require_extra
from memstudio.core.model.results import Head
from memstudio.core.model.rows import Content
from memstudio.core.model.team import OfflineError, UnconfirmedError
from memstudio.core.store.session import Session
from memstudio.core.store.team.pages import EVENTS_IN_A_PAGE, NO_ROWS, TABLES, Page
from memstudio.core.store.team.postgres_schema import STEPS

require_extra("postgres", "PostgreSQL")
import psycopg  # noqa: E402

_FEW_ROWS = 50
_ROWS_AT_ONCE = 20_000
_KEYS = {"events": ["seq"], "contents": ["seq", "content"], "versions": ["seq", "key"]}
"""Each starts with `seq`, so that a read can go on from its last row."""
_HIGHEST = 2**63 - 1
_SETTINGS = {
    "search_path": "memstudio",
    "synchronous_commit": "on",
    "lock_timeout": "45s",
    # A server whose computer has vanished must not keep the others from writing.
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
}


class Database:
    """One connection, opened again after a failure. Threads take turns at it."""

    def __init__(self, url: str, tenant_id: str = "") -> None:
        self.url, self.tenant_id = url, tenant_id
        self._connection: psycopg.Connection[Any] | None = None
        self._mutex = threading.RLock()
        self._depth = 0

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        with self.connected() as connection:
            cursor = connection.execute(sql.replace("?", "%s"), parameters)
            return cursor.fetchall() if cursor.description else []

    def ping(self) -> None:
        self.rows("SELECT 1")

    @contextmanager
    def connected(self) -> Iterator[psycopg.Connection[Any]]:
        with self._mutex:
            self._depth += 1
            try:
                if self._depth == 1 and (self._connection is None or self._connection.closed):
                    self._connection = self._connect()
                assert self._connection
                yield self._connection
            except psycopg.errors.LockNotAvailable:
                raise BusyError(
                    "The team is busy with a long change. Nothing was saved; try again."
                ) from None
            except psycopg.OperationalError as error:
                self.close()
                raise OfflineError(
                    f"The team's database cannot be reached, so nothing can be saved: {_cause(error)}"
                ) from error
            except psycopg.Error as error:
                raise StorageError(f"The team's database refused: {_cause(error)}") from error
            finally:
                self._depth -= 1

    def close(self) -> None:
        with self._mutex:
            if self._connection:
                self._connection.close()

    def _connect(self) -> psycopg.Connection[Any]:
        try:
            connection = psycopg.connect(self.url, autocommit=True, connect_timeout=5)
        except psycopg.ProgrammingError:  # its message would repeat the password
            raise InputError("That is no database URL. It looks like postgresql://ROLE@HOST/NAME.") from None
        settings = _SETTINGS | {"memstudio.tenant": self.tenant_id}
        connection.execute(
            "SELECT set_config(name, value, false) FROM unnest(%s::text[], %s::text[]) s(name, value)",
            [[*settings], [*settings.values()]],
        )
        bypassing = connection.execute(
            "SELECT rolname FROM pg_roles WHERE (rolsuper OR rolbypassrls) AND pg_has_role(oid, 'MEMBER')"
        ).fetchone()
        if bypassing:
            connection.close()
            raise RefusedError(
                "This database role is, or can become, a superuser or one with BYPASSRLS, which sees through "
                "the wall between tenants. Connect as an ordinary role that owns the database.",
                "bypasses_policy",
            )
        return connection


def migrate(url: str, *, create: bool) -> None:
    """Brings the tables up to this version. Several servers may start at once."""
    with closing(Database(url)) as database, database.connected() as connection, connection.transaction():
        database.rows("SELECT pg_advisory_xact_lock(hashtextextended('memstudio migrations', 0))")
        if database.rows("SELECT to_regclass('memstudio.migrations')") == [(None,)]:
            if not create:
                raise NotFoundError("That database has no team yet. `memstudio team init` prepares it.")
            connection.execute(
                "CREATE SCHEMA IF NOT EXISTS memstudio; CREATE TABLE migrations (step int PRIMARY KEY)"
            )
        [(done,)] = database.rows("SELECT count(*) FROM migrations")
        if done > len(STEPS):
            raise StorageError("A newer memstudio has upgraded that database. Upgrade this one too.")
        for step in range(done, len(STEPS)):
            connection.execute(STEPS[step])
            database.rows("INSERT INTO migrations VALUES (?)", [step + 1])
        unguarded = database.rows(
            """SELECT relname FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attname = 'tenant'
            WHERE relnamespace = 'memstudio'::regnamespace AND relkind = 'r'
                AND NOT (relrowsecurity AND relforcerowsecurity)"""
        )
        if unguarded:
            raise RefusedError(
                f"Row-level security was switched off for memstudio.{unguarded[0][0]}. Enable and force it.",
                "bypasses_policy",
            )


def find_tenant(url: str, name: str) -> str | None:
    """Its id."""
    with closing(Database(url)) as database:
        database.rows("SELECT set_config('memstudio.tenant_name', ?, false)", [name])
        return next((tenant_id for (tenant_id,) in database.rows("SELECT tenant FROM tenants")), None)


class PostgresHistory:
    def __init__(self, url: str, tenant_id: str) -> None:
        self.database = Database(url, tenant_id)

    def fetch(self, session: Session) -> Page:
        since, database = session.tip.seq, self.database
        with database.connected():
            while True:
                previous, head, erasure = self._ends(since)
                previous = previous if since else GENESIS
                if head <= since:
                    return Page(*NO_ROWS, previous, head, erasure)
                last = min(since + EVENTS_IN_A_PAGE, head)
                events, contents, versions = (self._read(name, since, last) for name in TABLES)
                # Only an erasure changes rows that are already there.
                if self._ends(since)[2] == erasure:
                    return Page(events, contents, versions, previous, head, erasure)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keeps the tenant's other servers from writing. What `commit` has not saved is rolled back."""
        with self.database.connected() as connection:
            try:
                tenant = "hashtextextended(current_setting('memstudio.tenant'), 0)"
                connection.execute(f"BEGIN; SELECT pg_advisory_xact_lock({tenant})")
                yield
            finally:
                if connection.info.transaction_status != psycopg.pq.TransactionStatus.IDLE:
                    try:
                        connection.rollback()
                    except psycopg.OperationalError:
                        connection.close()

    def add(self, tables: dict[str, pa.Table]) -> None:
        with self.database.connected() as connection, connection.cursor() as cursor:
            inserts, values = [], list[Any]()
            for name, rows in tables.items():
                columns, stored = _columns(name), _as_stored(name, rows)
                if len(rows) > _FEW_ROWS:
                    # COPY is refused under row-level security, so the rows go through a table without it.
                    cursor.execute(f"CREATE TEMP TABLE loading AS SELECT {columns} FROM {name} LIMIT 0")
                    with cursor.copy("COPY loading FROM STDIN") as copy:
                        for row in stored:
                            copy.write_row(row)
                    cursor.execute(f"INSERT INTO {name} ({columns}) TABLE loading; DROP TABLE loading")
                elif rows:
                    places = ", ".join([f"({', '.join(['%s'] * rows.num_columns)})"] * len(rows))
                    inserts.append(f"new_{name} AS (INSERT INTO {name} ({columns}) VALUES {places})")
                    values += chain(*stored)
            if inserts:  # in one round trip, since every other writer waits for it
                cursor.execute(f"WITH {', '.join(inserts)} SELECT", values)

    def replace_words(self, contents: pa.Table) -> None:
        """After adding the erasure that vouches for them."""
        changed = [*Content._fields, "salt"]
        assignments = ", ".join(f"{name} = %s" for name in changed)
        with self.database.connected() as connection, connection.cursor() as cursor:
            cursor.executemany(
                f"UPDATE contents SET {assignments} WHERE seq = %s AND content = %s",
                _as_stored("contents", contents.select([*changed, "seq", "content"])),
            )

    def commit(self) -> None:
        with self.database.connected() as connection:
            try:
                connection.commit()
            except psycopg.OperationalError as error:
                raise UnconfirmedError(
                    "The team's database went down before it said whether it saved the change."
                ) from error

    def continues(self, head: Head) -> bool:
        return not head.seq or self._ends(head.seq)[0] == head.hash

    def close(self) -> None:
        self.database.close()

    def _ends(self, since: int) -> tuple[Any, ...]:
        return self.database.rows(
            """SELECT coalesce((SELECT hash FROM events WHERE seq = ?), ''),
                coalesce((SELECT max(seq) FROM events), 0),
                coalesce((SELECT max(seq) FROM events WHERE kind = 'erase' AND seq > ?), 0)""",
            [since, since],
        )[0]

    def _read(self, table: str, since: int, last: int) -> pa.Table:
        """Piece by piece, since the driver holds a whole result, at several times its size."""
        schema, order, batches = TABLES[table], _KEYS[table], []
        stored, after = _stored_schema(table, schema), [since, _HIGHEST][: len(order)]
        query = f"""SELECT {_columns(table)} FROM {table}
            WHERE ({", ".join(order)}) > ({", ".join(["%s"] * len(order))}) AND seq <= %s
            ORDER BY {", ".join(order)} LIMIT {_ROWS_AT_ONCE}"""
        with self.database.connected() as connection:
            while rows := connection.execute(query, [*after, last], binary=True).fetchall():
                columns = zip(zip(*rows, strict=True), stored.types, strict=True)
                batches.append(pa.record_batch([pa.array(*column) for column in columns], schema=stored))
                if len(rows) < _ROWS_AT_ONCE:
                    break
                after = [rows[-1][schema.get_field_index(name)] for name in order]
        return pa.Table.from_batches(batches, stored).cast(schema)


def _columns(table: str) -> str:
    return ", ".join(f'"{name}"' for name in TABLES[table].names)


def _stored_schema(table: str, schema: pa.Schema) -> pa.Schema:
    words = Content._fields if table == "contents" else ()
    return pa.schema(field.with_type(pa.binary()) if field.name in words else field for field in schema)


def _as_stored(table: str, rows: pa.Table) -> Iterator[tuple[Any, ...]]:
    for batch in rows.cast(_stored_schema(table, rows.schema)).to_batches(_ROWS_AT_ONCE):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _cause(error: psycopg.Error) -> str:
    """The first line, since the others may quote a row."""
    return str(error).partition("\n")[0]

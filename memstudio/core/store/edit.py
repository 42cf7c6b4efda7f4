"""An `Edit` is a change as plain data; a `Draft` is how an operation puts one together.

Records and contents that an edit creates are numbered -1, -2 and so on. They get their real numbers
at the commit, so an edit can be prepared without holding the workspace.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from memstudio.core.model import times
from memstudio.core.model.chain import content_digests, make_salts
from memstudio.core.model.columns import repeated
from memstudio.core.model.ids import mint_ids
from memstudio.core.model.rows import CONTENT, CONTENT_COLUMNS, KEY_COLUMNS, LIVE, VERSION, Content
from memstudio.core.store.session import Tip

_NO_CONTENTS = CONTENT.empty_table()
_NO_VERSIONS = VERSION.empty_table()


@dataclass(frozen=True)
class Edit:
    kind: str
    detail: dict[str, Any]
    """What the event's sentence is made from. `about` numbers the content that names its subject."""
    base: int
    """The event after which `before` was read."""
    contents: pa.Table
    created: pa.Table
    before: pa.Table
    """The versions that the edit expects to find, row for row with `after`."""
    after: pa.Table
    target: int | None = None
    repeated: Mapping[int, Content] | None = None
    """The words of each claim that an agent signs, to show that it knew them. They are not saved."""
    minted: frozenset[str] = frozenset()
    """Ids that this process has just drawn at random, and so need not look for."""

    @property
    def is_empty(self) -> bool:
        return not (self.created.num_rows or self.after.num_rows)

    @property
    def kinds(self) -> set[str]:
        """Of the records that it writes."""
        return {kind for rows in (self.created, self.after) for kind in rows["kind"].unique().to_pylist()}

    def creating(self, rows: pa.Table) -> "Edit":
        """With the new records of another draft too. Nothing may point at them."""
        keys = pa.array(np.asarray(rows["key"]) - len(self.created))
        return replace(self, created=pa.concat_tables([self.created, _replaced(rows, {"key": keys})]))

    def numbered(self, tip: Tip) -> "Edit":
        """With the numbers that it gets as the event after `tip`."""
        return replace(
            self,
            contents=_numbered(self.contents, tip, None),
            created=_numbered(self.created, tip, tip.seq + 1),
            after=_numbered(self.after, tip, tip.seq + 1),
        )


class Draft:
    """A column's value is given as one value for every row, or as a list or array with one for each."""

    def __init__(self, actor: str, base: int) -> None:
        self.actor = actor
        self.now = times.now()
        self._base = base
        self._contents: list[pa.Table] = []
        self._created: list[pa.Table] = []
        self._before: list[pa.Table] = []
        self._after: list[pa.Table] = []
        self._minted: list[str] = []
        self._last_key = self._last_content = 0

    @property
    def next_key(self) -> int:
        return self._last_key - 1

    @property
    def next_content(self) -> int:
        return self._last_content - 1

    def created(self) -> pa.Table:
        return _joined(self._created, _NO_VERSIONS)

    def content(self, number: int) -> Content:
        """One that this draft has written."""
        row = _joined(self._contents, _NO_CONTENTS).slice(-number - 1, 1).to_pylist()[0]
        return Content._make(row[name] for name in Content._fields)

    def mint_id(self) -> str:
        self._minted += mint_ids(1, self.now)
        return self._minted[-1]

    def write(self, content: Content, key: int | None = None) -> int:
        """Adds one content and gives its number. A reason or a file's description belongs to no record."""
        return int(self.write_many(1, key=key, **content._asdict())[0])

    def write_many(self, count: int, **columns: Any) -> Any:
        numbers = self._last_content - np.arange(1, count + 1)
        self._last_content -= count
        contents = _table(CONTENT, count, {**columns, "content": numbers, "salt": make_salts(count)})
        self._contents.append(_replaced(contents, {"digest": content_digests(contents)}))
        return numbers

    def create(self, kind: str, content: Content, **state: Any) -> int:
        """Adds one record and gives its key."""
        self.create_many(1, content._asdict(), kind=kind, **state)
        return self._last_key

    def create_many(self, count: int, content: dict[str, Any] | None, **state: Any) -> None:
        """Adds records under the keys that count down from `next_key`."""
        keys = self._last_key - np.arange(1, count + 1)
        self._last_key -= count
        given = {"key": keys, "content": content and self.write_many(count, key=keys, **content)}
        usual = {"status": LIVE, "author": self.actor, "created": self.now, "updated": self.now}
        self._created.append(_table(VERSION, count, usual | state | given))

    def change(self, rows: pa.Table, **state: Any) -> None:
        """Gives existing records new values. If one is changed twice, both changes hold."""
        self.replace(rows, _replaced(rows.select(VERSION.names), {"updated": self.now} | state))

    def replace(self, before: pa.Table, after: pa.Table) -> None:
        if before.num_rows:
            self._before.append(before.select(VERSION.names))
            self._after.append(after)

    def finish(self, kind: str, *, target: int | None = None, **detail: Any) -> Edit:
        before, after = _joined(self._before, _NO_VERSIONS), _joined(self._after, _NO_VERSIONS)
        if len(self._before) > 1 and len(before["key"].unique()) < len(before):
            before, after = _once_each(before, after)
        return Edit(
            kind=kind,
            detail={name: value for name, value in detail.items() if value},
            base=self._base,
            contents=_joined(self._contents, _NO_CONTENTS),
            created=self.created(),
            before=before,
            after=after,
            target=target,
            minted=frozenset(self._minted),
        )


def _once_each(before: pa.Table, after: pa.Table) -> tuple[pa.Table, pa.Table]:
    """Folds the changes to one record together, in order."""
    keys = np.asarray(before["key"])
    distinct, counts = np.unique(keys, return_counts=True)
    again = np.isin(keys, distinct[counts > 1])
    folded: dict[int, tuple[dict[str, Any], dict[str, Any]]] = {}
    for old, new in zip(before.filter(again).to_pylist(), after.filter(again).to_pylist(), strict=True):
        folded.setdefault(old["key"], (old, dict(old)))[1].update(
            {n: v for n, v in new.items() if v != old[n]}
        )
    olds, news = (pa.Table.from_pylist(list(rows), VERSION) for rows in zip(*folded.values(), strict=True))
    return pa.concat_tables([before.filter(~again), olds]), pa.concat_tables([after.filter(~again), news])


def _column(value: Any, field: pa.Field, count: int) -> pa.Array:
    if isinstance(value, pa.Array | pa.ChunkedArray):
        return value
    if isinstance(value, np.ndarray):
        return pa.array(value, field.type)
    if not isinstance(value, list | tuple):
        return repeated(value, field.type, count)
    if count > 1 and value[0] == value[-1] and value.count(value[0]) == count:
        return repeated(value[0], field.type, count)
    return pa.array(value, field.type)


def _table(schema: pa.Schema, count: int, columns: dict[str, Any]) -> pa.Table:
    return pa.table([_column(columns.get(field.name), field, count) for field in schema], schema=schema)


def _replaced(table: pa.Table, columns: dict[str, Any]) -> pa.Table:
    for name, value in columns.items():
        field = table.schema.field(name)
        table = table.set_column(table.schema.get_field_index(name), field, _column(value, field, len(table)))
    return table


def _joined(tables: Sequence[pa.Table], empty: pa.Table) -> pa.Table:
    return pa.concat_tables(tables) if tables else empty


def _numbered(rows: pa.Table, tip: Tip, seq: int | None) -> pa.Table:
    """`rows` with real numbers in place of the negative ones of a draft."""
    if not rows.num_rows:
        return rows
    columns = dict(zip(rows.column_names, rows.columns, strict=True))
    for names, last in ((KEY_COLUMNS, tip.key), (CONTENT_COLUMNS, tip.content)):
        for name in names:
            column = columns.get(name)
            if column is not None and column.null_count < len(rows) and pc.min(column).as_py() < 0:
                # Typed, because pyarrow searches for optional modules each time that it infers a type.
                zero, base = pa.scalar(0, pa.int64()), pa.scalar(last, pa.int64())
                columns[name] = pc.if_else(pc.less(column, zero), pc.subtract(base, column), column)
    if seq is not None:
        columns["seq"] = repeated(seq, pa.int64(), len(rows))
    return pa.table(list(columns.values()), schema=rows.schema)

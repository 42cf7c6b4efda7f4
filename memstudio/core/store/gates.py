"""The checks that every edit passes before it is written, whichever operation or front end made it."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from memstudio.core.model.actors import is_person
from memstudio.core.model.errors import RefusedError
from memstudio.core.model.rows import LIVE
from memstudio.core.model.vocabulary import APPROVALS, KINDS, PERMEABILITIES, VISIBILITIES
from memstudio.core.store.edit import Edit
from memstudio.core.store.session import Session


class GateError(RefusedError):
    """A refusal by a gate, which the history records. `code` is the gate's name."""


def pass_gates(session: Session, edit: Edit, actor: str) -> None:
    rows = pa.concat_tables([edit.after, edit.created])
    for name, gate in _GATES.items():
        if fault := gate(session, edit, rows, actor):
            raise GateError(fault, name)


def _schema(session: Session, edit: Edit, rows: pa.Table, actor: str) -> str | None:
    for column, allowed in (
        ("approval", APPROVALS),
        ("visibility", VISIBILITIES),
        ("permeability", PERMEABILITIES),
    ):
        if unknown := _values(rows, column) - {*allowed, None}:
            return f"{unknown.pop()!r} is no {column}. Choose from: {', '.join(allowed)}."
    if edit.created.num_rows or any(edit.before[c] != edit.after[c] for c in ("status", "subject", "object")):
        return _loose_end(session, edit, rows)
    return None


def _loose_end(session: Session, edit: Edit, rows: pa.Table) -> str | None:
    """No live record may rest on one that is not live. Only a membership outlasts its member."""
    changed = session.bind(rows.select(["key", "kind", "status", "subject", "object"]))
    who = session.value(
        f"""
        WITH gone AS (SELECT key FROM {changed} WHERE status != '{LIVE}'),
        ends AS (SELECT unnest([if(kind = 'membership', NULL, subject), object]) AS key
            FROM {changed} WHERE status = '{LIVE}'),
        untouched AS NOT MATERIALIZED (FROM records WHERE key NOT IN (SELECT key FROM {changed})),
        culprits AS (
            SELECT seq FROM untouched WHERE status = '{LIVE}'
                AND kind != 'membership' AND subject IN (FROM gone)
            UNION ALL SELECT seq FROM untouched WHERE status = '{LIVE}' AND object IN (FROM gone)
            UNION ALL SELECT seq FROM untouched WHERE status != '{LIVE}' AND key IN (FROM ends WHERE key > 0)
            UNION ALL SELECT seq FROM records WHERE key IN (FROM gone INTERSECT FROM ends)
        )
        SELECT actor FROM events WHERE seq = (SELECT max(seq) FROM culprits)
        """
    )
    return (
        who and f"That would leave a record without what it rests on, after a change by {who}. Do it by hand."
    )


def _permission(session: Session, edit: Edit, rows: pa.Table, actor: str) -> str | None:
    if is_person(actor):
        return None
    if _values(rows, "kind") - set(KINDS):
        return "Only a person may change the workspace's settings."
    if (_values(rows, "author") | _values(edit.before, "author")) - {actor}:
        return f"{actor} may write only its own claims."
    return None


def _provenance(session: Session, edit: Edit, rows: pa.Table, actor: str) -> str | None:
    missing = [name for name in ("author", "created", "updated") if rows[name].null_count]
    return f"A record cannot be saved without its {' and '.join(missing)}." if missing else None


def _approval(session: Session, edit: Edit, rows: pa.Table, actor: str) -> str | None:
    if is_person(actor):
        return None
    decided = (_values(rows, "approval") | _values(edit.before, "approval")) - {"unreviewed"}
    if decided or _values(rows, "inference") - {True}:
        return "What an agent writes is an inference and waits for review. Only a person decides."
    return None


def _values(rows: pa.Table, column: str) -> set[object]:
    return set(pc.unique(rows[column]).to_pylist())


_GATES: dict[str, Callable[[Session, Edit, pa.Table, str], str | None]] = {
    "schema": _schema,
    "permission": _permission,
    "provenance": _provenance,
    "approval": _approval,
}

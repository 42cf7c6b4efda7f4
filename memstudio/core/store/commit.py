"""The one write path: an edit becomes an event, its rows and the new current state, all or nothing."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa

from memstudio.core.model import times
from memstudio.core.model.canonical import canonical_json
from memstudio.core.model.chain import Event, content_leaves, in_slices, root_of, version_digests
from memstudio.core.model.columns import repeated
from memstudio.core.model.errors import ConflictError
from memstudio.core.model.rows import EVENT, STATE_COLUMNS, EventRows
from memstudio.core.model.team import by_login
from memstudio.core.store.appending import append
from memstudio.core.store.edit import Draft, Edit
from memstudio.core.store.gates import GateError, pass_gates
from memstudio.core.store.session import Session, Tip

_KEYS_IN_A_REFUSAL = 100
_CLOCK_DRIFT = 60_000_000


class Commit:
    """An edit that has passed its checks and been numbered and hashed, ready to `apply`."""

    def __init__(self, session: Session, edit: Edit, actor: str, known_by: str = "") -> None:
        """`known_by` is how the actor was known, if not as a name given under this login."""
        self._session = session
        tip = session.tip
        seq = tip.seq + 1
        written = edit.numbered(tip)
        self._created, self._after = written.created, written.after
        self._changed_columns = ["seq", *(c for c in STATE_COLUMNS if edit.before[c] != edit.after[c])]
        ordered = self._after.sort_by("key") if len(self._after) > 1 else self._after
        versions = pa.concat_tables([ordered, self._created])
        detail: dict[str, Any] = edit.detail | {"known_by": known_by or by_login()}
        if detail.get("about", 0) < 0:
            detail["about"] = tip.content - detail["about"]
        self.event = Event(
            seq=seq,
            at=_stamp_after(tip),
            actor=actor,
            kind=edit.kind,
            target=edit.target,
            detail=detail,
            contents_root=root_of(in_slices(content_leaves, written.contents)),
            versions_root=root_of(in_slices(version_digests, versions)),
        )
        key, content = tip.key + len(self._created), tip.content + len(written.contents)
        self.tip = Tip(seq, self.event.hash(tip.hash), self.event.at, key, content)
        event = vars(self.event) | {"detail": canonical_json(detail), "hash": self.tip.hash}
        contents = written.contents.append_column("seq", repeated(seq, pa.int64(), len(written.contents)))
        self.rows = EventRows(pa.Table.from_pylist([event], EVENT), contents, versions)

    def apply(self, confirm: Callable[[], None] = lambda: None) -> None:
        append(self._session, self.rows, self._created, self._after, self._changed_columns, self.tip, confirm)


def check(session: Session, edit: Edit, actor: str) -> None:
    """Raises if the edit is stale or a gate turns it down."""
    if edit.base != session.tip.seq and edit.before.num_rows:
        expected = session.bind(edit.before.select(["key", "seq"]))
        who = session.value(
            f"""SELECT e.actor FROM records r JOIN {expected} x USING (key) JOIN events e ON e.seq = r.seq
            WHERE r.seq != x.seq LIMIT 1"""
        )
        if who:
            raise ConflictError(f"{who} changed the same records meanwhile. Look again, then retry.")
    pass_gates(session, edit, actor)


def refusal_of(edit: Edit | None, error: GateError, actor: str, base: int) -> Edit:
    """The event that records a refusal: which gate and which records, but none of the content."""
    keys = [*error.keys, *(edit.after["key"][:_KEYS_IN_A_REFUSAL].to_pylist() if edit else ())]
    return Draft(actor, base).finish("refusal", gate=error.code, attempted=edit and edit.kind, keys=keys)


def _stamp_after(tip: Tip) -> int:
    """A small correction of the clock keeps the times in order. A clock that was far out is not followed."""
    now = times.now()
    return tip.at if 0 < tip.at - now <= _CLOCK_DRIFT else now

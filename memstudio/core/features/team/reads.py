"""What the server looks up to judge an edit that a member sent."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from memstudio.core.model.rows import CONTENT, LIVE, Keys
from memstudio.core.model.team import Member
from memstudio.core.store.schema import id_code
from memstudio.core.store.session import literal
from memstudio.core.store.team import pages
from memstudio.core.store.team.withholding import Withheld, withheld_from
from memstudio.core.store.view import View


def page_after(
    view: View, since: int, withheld: Withheld | None = None, *, lazily: bool = False
) -> pages.Page:
    return pages.read_page(view.session, since, withheld.blank if withheld else None, lazily=lazily)


def withheld(view: View, member: Member) -> Withheld:
    return withheld_from(view.session, member)


def event_of_request(view: View, request: str, after: int) -> int | None:
    """The event that an earlier sending of the same edit has made."""
    if after >= view.seq:
        return None
    mark = f'"request":"{request}"'
    recent = view.session.cache.events_after(after)
    if recent and not any(mark in detail for detail in recent[1].events["detail"].to_pylist()):
        return None
    seq: int | None = view.session.value(
        f"""SELECT seq FROM events
        WHERE seq > {after} AND actor = {literal(view.actor)} AND contains(detail, {literal(mark)})"""
    )
    return seq


def present_rows(view: View, keys: Keys) -> pa.Table:
    return pages.present_rows(view.session, keys)


def contents_numbered(view: View, numbers: Keys) -> pa.Table:
    if not len(numbers):
        return CONTENT.empty_table()
    return pages.read_contents(view.session, numbers.tolist()).select(CONTENT.names)


def names_of(view: View, kind: str, written: Keys) -> set[str]:
    """Of the live records of that kind, which the edit does not write."""
    found = view.session.rows(
        f"""SELECT text FROM records r JOIN contents USING (content)
        WHERE kind = '{kind}' AND status = '{LIVE}' AND NOT {view.session.among("r.key", written)}"""
    )
    return {name for (name,) in found}


def taken_id(view: View, contents: pa.Table, written: Keys) -> str | None:
    """An id among the contents that a live claim has, which the edit does not write."""
    session = view.session
    taken: str | None = session.value(
        f"""SELECT n.id FROM {session.bind(contents.select(["id"]))} n
        JOIN contents c ON c.id_code = {id_code("n.id")} AND lower(c.id) = lower(n.id)
        JOIN records r USING (content)
        WHERE n.id != '' AND r.status = '{LIVE}' AND r.role = 'claim'
            AND NOT {session.among("r.key", written)}
        LIMIT 1"""
    )
    return taken


def stood_before(view: View, rows: pa.Table, columns: Sequence[str]) -> pa.Array:
    """For each row, whether an earlier version of its record had the same in those columns."""
    session = view.session
    same = " AND ".join(f"n.{name} IS NOT DISTINCT FROM v.{name}" for name in ("key", *columns))
    earlier = f"(FROM versions WHERE {session.among('key', rows['key'].to_numpy())})"
    keys = session.keys(f"SELECT key FROM {session.bind(rows)} n SEMI JOIN {earlier} v ON {same}")
    return pc.is_in(rows["key"], pa.array(keys))

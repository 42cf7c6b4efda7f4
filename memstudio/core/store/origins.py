"""What a source, an import or an author wrote."""

from memstudio.core.model.errors import NotFoundError
from memstudio.core.model.rows import LIVE
from memstudio.core.model.texts import quoted
from memstudio.core.model.timeline import EVENT_GROUPS, event_number
from memstudio.core.model.tracing import Origin
from memstudio.core.store.queue import author_is
from memstudio.core.store.session import literal
from memstudio.core.store.timeline import within
from memstudio.core.store.view import View


def wordings_by(view: View, origin: Origin, source: int | None) -> str:
    """SQL for the `key` and `content` of each. `source` is the key of the origin's source, if it is one."""
    versions = f"(FROM versions WHERE role = 'claim' AND seq <= {view.seq})"
    live = f"(FROM {view.records} WHERE status = '{LIVE}' AND role = 'claim')"
    span = within(origin.since, origin.until)
    fresh = f"SELECT v.key, v.content FROM {versions} v JOIN contents c USING (content, seq)"
    events = f"SELECT seq FROM events WHERE kind IN ('import', 'propose', 'associate', 'add') AND {span}"
    if source:
        return f"""SELECT key, content FROM {versions} WHERE key = {source}
            UNION {fresh} WHERE {source} IN (subject, object) AND seq IN ({events})
                AND author = (SELECT author FROM {view.records} WHERE key = {source})"""
    if origin.imported is not None:
        return f"{fresh} WHERE origin IN ({_files(view, origin.imported, span)})"
    assert origin.author is not None
    ever = events_of(view, Origin(author=origin.author))
    if not view.session.value(
        f"SELECT 1 FROM versions WHERE {author_is(origin.author)} OR seq IN {ever} LIMIT 1"
    ):
        raise NotFoundError(f"{quoted(origin.author)} never wrote anything. `agents list` gives the names.")
    in_span = f"{author_is(origin.author)} AND seq IN ({events})"
    inherited = f"""SELECT key, content FROM {live} WHERE {author_is(origin.author)}
        AND key IN (SELECT subject FROM versions WHERE kind = 'authorship' AND {in_span})"""
    carried_out = f"""SELECT c.key, c.content FROM {view.records} p
        JOIN contents c ON c.key = p.object AND c.seq = p.seq
        WHERE p.kind = 'edit' AND p.approval = 'approved' AND p.key IN (SELECT key FROM own)"""
    edited = f"{fresh} WHERE seq IN {events_of(view, origin)} AND seq NOT IN ({events})"
    return (
        f"WITH own AS ({fresh} WHERE {in_span}) FROM own UNION {inherited} UNION {carried_out} UNION {edited}"
    )


def events_of(view: View, origin: Origin) -> str:
    """SQL for the events in which the origin itself acted."""
    span = within(origin.since, origin.until)
    if origin.imported is not None:
        return f"(SELECT seq FROM contents WHERE content IN ({_files(view, origin.imported, span)}))"
    acted = "false" if origin.author is None else author_is(origin.author, "actor")
    kinds = (*EVENT_GROUPS["proposals"], *EVENT_GROUPS["decisions"], "edit", "retire")
    return f"(SELECT seq FROM events WHERE {acted} AND {span} AND kind IN {kinds})"


def _files(view: View, imported: int | str, span: str) -> str:
    name, seq = literal(str(imported)), event_number(imported)
    which = f"(text = {name} OR ends_with(text, '/' || {name}))" if seq is None else f"seq = {seq}"
    files = f"""SELECT content FROM contents WHERE key IS NULL AND {which}
        AND seq IN (SELECT seq FROM events WHERE kind = 'import' AND {span})"""
    if not view.session.value(f"{files} LIMIT 1"):
        what = f"of a file {quoted(str(imported))}" if seq is None else f"with the number {seq}"
        raise NotFoundError(f"There is no import {what}. `audit log --kind import` lists them.")
    return files

"""The blast radius: what a source, an import or an author wrote, and all that rests on it."""

import pyarrow as pa

from memstudio.core.features.audit.model import EVENT_GROUPS, Origin
from memstudio.core.features.audit.reads.record_summaries import find_record
from memstudio.core.features.audit.reads.timeline import within
from memstudio.core.model.errors import NotFoundError
from memstudio.core.model.rows import LIVE, RETIRED, VERSION
from memstudio.core.model.strings import quoted
from memstudio.core.model.times import event_number
from memstudio.core.model.vocabulary import PROPOSAL_KINDS
from memstudio.core.store.selection import author_is
from memstudio.core.store.session import literal
from memstudio.core.store.system_records import ontology_of
from memstudio.core.store.view import View

OWN_CLAIM = "The origin wrote it"
_COLUMNS = "key: key::BIGINT, action: action::TEXT, why: why::TEXT, depth: depth::INT, back: back::BIGINT"


def blast_radius(view: View, origin: Origin, quarantine: bool) -> pa.Table:
    """Each claim's `key`, `action`, `why` and `depth`, and for one to restore the event to go `back` to.

    Only what the origin wrote is removed or restored. What others rested on it is quarantined, and so kept.
    """
    action = f"if(action = 'spare' OR status != '{LIVE}', 'spare', 'quarantine')" if quarantine else "action"
    return view.session.table(
        f"""SELECT * EXCLUDE (approval) FROM (
            SELECT x.* REPLACE ({action} AS action), approval
            FROM {_Radius(view, origin).found} x JOIN {view.records} USING (key)
        ) WHERE NOT (action = 'quarantine' AND approval = 'quarantined') ORDER BY depth, key"""
    )


def versions_to_restore(view: View, radius: pa.Table) -> pa.Table:
    """In order of key."""
    return view.session.table(
        f"""SELECT v.* FROM versions v JOIN {view.session.bind(radius)} x ON v.key = x.key AND v.seq = x.back
        WHERE action = 'restore' ORDER BY v.key"""
    )


def placements_to_void(view: View, origin: Origin, radius: pa.Table) -> pa.Table:
    """The memberships that an import made, with the missing ends that nothing else needs.

    An entity stays inside if the import brought it and it remains, or if the import's words on it do.
    """
    if origin.imported is None or not view.boundaries.walls:
        return VERSION.empty_table()
    files = _files(view, origin.imported, within(view, origin.since, origin.until))
    live = f"""(SELECT r.*, action FROM {view.records} r LEFT JOIN {view.session.bind(radius)} USING (key)
        WHERE status = '{LIVE}' AND action IS DISTINCT FROM 'remove')"""
    return view.session.table(
        f"""WITH placed AS (
            FROM {view.records} WHERE kind = 'membership' AND status = '{LIVE}'
                AND key IN (SELECT key FROM versions WHERE seq IN {events_of(view, origin)})
        ), needless AS (
            SELECT key FROM {live} WHERE role = 'placeholder' AND origin IN ({files})
                AND key IN (SELECT subject FROM placed)
            EXCEPT SELECT unnest([subject, object]) FROM {live} WHERE role NOTNULL
        ), staying AS (
            SELECT coalesce(subject, key) AS key FROM {live} WHERE role NOTNULL AND (
                action = 'spare'
                OR (kind = 'entity' AND origin IN ({files}) AND action IS DISTINCT FROM 'restore')
            ) EXCEPT FROM needless
        )
        FROM placed WHERE subject NOT IN (FROM staying)
        UNION ALL FROM {view.records} WHERE key IN (FROM needless)"""
    )


class _Radius:
    def __init__(self, view: View, origin: Origin) -> None:
        self._view, self._session, self._author = view, view.session, origin.author
        self._claims = f"(FROM {view.records} WHERE status = '{LIVE}' AND role = 'claim')"
        self._source = None if origin.source is None else find_record(view, origin.source)
        # By words and not by number, since a change of visibility or a restore writes the same words anew.
        self._bad = self._keep(
            f"""SELECT DISTINCT c.content, c.key FROM contents c JOIN contents w USING (key, text, type, body)
            WHERE w.content IN (SELECT content FROM ({wordings_by(view, origin, self._source)}))"""
        )
        self._bad_keys, self._bad_words = (f"(SELECT {name} FROM {self._bad})" for name in ("key", "content"))
        self._events = events_of(view, origin)
        self.found = self._rows(self._own())
        self._add(self._decided_or_retired())
        self._spread()
        self._keep_what_holds_others()

    def _own(self) -> str:
        is_other = "true" if self._author is None else f"NOT {author_is(self._author)}"
        earlier = f"""SELECT key, max(seq) AS back FROM versions
            WHERE {self._source is None} AND status = '{LIVE}' AND role = 'claim' AND seq <= {self._view.seq}
                AND key IN {self._bad_keys} AND content NOT IN {self._bad_words} GROUP BY key"""
        self._shared = self._keep(
            f"""SELECT key, min(author) AS backer FROM (
                SELECT subject AS key, author FROM {self._view.records}
                WHERE kind = 'authorship' AND status = '{LIVE}' AND {is_other}
                UNION ALL SELECT key, author FROM {self._claims}
                WHERE {self._author is not None} AND {is_other}
                UNION ALL SELECT r.key, 'a later import' FROM {self._claims} r JOIN contents c USING (content)
                JOIN events e ON e.seq = r.seq WHERE e.kind = 'import' AND r.seq != c.seq
            ) WHERE key IN {self._bad_keys} AND key NOT IN (SELECT key FROM ({earlier}))
                AND key != {self._source or 0} GROUP BY key"""
        )
        return f"""SELECT key, depth: 0, back,
                CASE WHEN spared NOTNULL THEN 'spare' WHEN back NOTNULL THEN 'restore'
                    WHEN approval = 'quarantined' THEN 'quarantine' ELSE 'remove' END AS action,
                CASE WHEN spared NOTNULL THEN spared WHEN back NOTNULL THEN 'The origin changed it'
                    WHEN is_source THEN 'It is the source' ELSE '{OWN_CLAIM}' END AS why
            FROM (
                SELECT r.key, approval, back, r.key = {literal(self._source)} AS is_source,
                    CASE WHEN is_source THEN NULL
                        WHEN r.content NOT IN {self._bad_words} THEN 'Reworded since by ' || e.actor
                        ELSE 'Also claimed by ' || backer END AS spared
                FROM {self._claims} r JOIN contents c USING (content) JOIN events e ON e.seq = c.seq
                LEFT JOIN ({earlier}) earlier ON earlier.key = r.key
                LEFT JOIN {self._shared} backers ON backers.key = r.key
                WHERE r.key IN {self._bad_keys}
            )"""

    def _decided_or_retired(self) -> str:
        """What the origin decided, retired or had deleted by a proposal, and nobody has touched since."""
        records = self._view.records
        return f"""WITH touched AS (
                SELECT r.* FROM {records} p JOIN {records} r USING (seq)
                WHERE p.kind = 'deletion' AND p.approval = 'approved' AND p.key IN {self._bad_keys}
                    AND p.object IN (r.key, r.subject, r.object) AND r.status = '{RETIRED}'
                    AND r.kind NOT IN {PROPOSAL_KINDS}
                UNION FROM {records} WHERE seq IN {self._events}
            ), changed AS (
                SELECT t.key, t.subject, t.object, t.status, was.seq AS back FROM touched t JOIN (
                    SELECT v.* FROM versions v JOIN touched t USING (key)
                    WHERE v.seq < t.seq AND v.seq NOT IN {self._events}
                    QUALIFY row_number() OVER (PARTITION BY key ORDER BY v.seq DESC) = 1
                ) was USING (key)
                WHERE t.role NOTNULL AND was.status = '{LIVE}' AND was.content NOT IN {self._bad_words}
                    AND (t.status, t.approval) IS DISTINCT FROM (was.status, was.approval)
            ), standing AS (
                SELECT key FROM changed UNION ALL SELECT key FROM {records} WHERE status = '{LIVE}'
            )
            SELECT key, action: 'restore', depth: 0, back,
                why: if(status = '{LIVE}', 'The origin decided it', 'The origin had it deleted')
            FROM changed
            WHERE coalesce(subject, key) IN (FROM standing) AND coalesce(object, key) IN (FROM standing)"""

    def _spread(self) -> None:
        claims, derives = self._claims, self._session.texts(self._deriving_verbs())
        citations = f"(FROM {self._view.records} WHERE kind = 'citation' AND status = '{LIVE}')"
        # The origin's words taint whatever cited them, even if they have since been changed or retired.
        cites = f"origin IN (SELECT content FROM {self._bad} ANTI JOIN {self._shared} USING (key))"
        front = f"({self._bad_keys} EXCEPT SELECT key FROM {self.found} WHERE action IN ('spare', 'restore'))"
        # An entity that the origin merely created does not taint what others know of it.
        entities = f"(SELECT {literal(self._source)}::BIGINT)"
        depth = 1
        while self._add(
            f"""SELECT key, action: 'quarantine', why: min(why), depth: {depth}, back: NULL FROM (
                SELECT subject AS key, 'Cites what is in doubt' AS why FROM {citations} WHERE {cites}
                UNION ALL SELECT key, 'Is about an entity in doubt' FROM {claims} WHERE subject IN {entities}
                UNION ALL SELECT key, 'Is about an entity in doubt' FROM {claims} WHERE object IN {entities}
                UNION ALL SELECT subject, 'Derives from an entity in doubt'
                FROM {claims} r JOIN contents USING (content)
                WHERE kind = 'relation' AND approval != 'quarantined' AND type IN (FROM {derives})
                    AND object IN {front} AND r.key NOT IN {self._bad_keys}
            ) WHERE key IN (SELECT key FROM {claims}) GROUP BY key"""
        ):
            entities = front = f"(SELECT key FROM {self.found} WHERE depth = {depth})"
            cites, depth = f"object IN {front}", depth + 1

    def _keep_what_holds_others(self) -> None:
        """A claim cannot be removed from under one that stays."""
        stays = f"if(status = '{LIVE}', action IS DISTINCT FROM 'remove', action = 'restore')"
        is_sound = f"""role = 'claim' AND kind NOT IN {PROPOSAL_KINDS} AND approval != 'quarantined'
            AND action IS DISTINCT FROM 'quarantine'"""
        self.found = self._rows(
            f"""SELECT key, depth, back,
                CASE WHEN action != 'remove' OR held IS NULL THEN action
                    WHEN builder NOTNULL THEN 'spare' ELSE 'quarantine' END AS action,
                if(x.action = 'remove' AND builder NOTNULL, 'Holds a claim by ' || builder, why) AS why
            FROM {self.found} x LEFT JOIN (
                SELECT held, min(author) FILTER (is_sound AND held != {self._source or 0}) AS builder FROM (
                    SELECT unnest([subject, object]) AS held, author, {is_sound} AS is_sound
                    FROM {self._view.records} LEFT JOIN {self.found} USING (key)
                    WHERE role NOTNULL AND {stays}
                ) GROUP BY held
            ) ON held = key"""
        )

    def _deriving_verbs(self) -> list[str]:
        ontology = ontology_of(self._view)
        verbs = self._session.rows(
            f"SELECT DISTINCT type FROM {self._claims} JOIN contents USING (content) WHERE kind = 'relation'"
        )
        return [verb for (verb,) in verbs if ontology.standard_verb(verb) == "derives_from"]

    def _add(self, rows: str) -> int:
        new = self._session.table(
            f"SELECT {_COLUMNS} FROM ({rows}) WHERE key NOT IN (SELECT key FROM {self.found})"
        )
        if new:
            self.found = self._keep(f"FROM {self.found} UNION ALL FROM {self._session.bind(new)}")
        return len(new)

    def _rows(self, rows: str) -> str:
        return self._keep(f"SELECT {_COLUMNS} FROM ({rows})")

    def _keep(self, sql: str) -> str:
        return self._session.bind(self._session.table(sql))


def wordings_by(view: View, origin: Origin, source: int | None) -> str:
    """SQL for the `key` and `content` of each. `source` is the key of the origin's source, if it is one."""
    versions = f"(FROM versions WHERE role = 'claim' AND seq <= {view.seq})"
    live = f"(FROM {view.records} WHERE status = '{LIVE}' AND role = 'claim')"
    span = within(view, origin.since, origin.until)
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
    span = within(view, origin.since, origin.until)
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

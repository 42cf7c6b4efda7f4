"""What a member who is limited to compartments does not get: its words and salts. The digests stay."""

from dataclasses import dataclass, replace
from hashlib import sha256

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from memstudio.core.model.boundaries import NO_KEYS
from memstudio.core.model.rows import LIVE, WITHHELD, Keys
from memstudio.core.model.team import Member
from memstudio.core.model.vocabulary import KINDS
from memstudio.core.store.boundaries import read_boundaries, walled_off
from memstudio.core.store.session import Session, literal

_STANDS_ALONE = "kind != 'entity' AND subject IS NULL"


@dataclass(frozen=True)
class Withheld:
    keys: Keys
    contents: Keys
    """Both are sorted."""
    compartments: tuple[int, ...]
    """The keys of the member's own."""

    def digest_up_to(self, last_content: int) -> str:
        return _digest(self.contents[self.contents <= last_content])

    def blank(self, contents: pa.Table) -> pa.Table:
        hidden = pa.array(np.isin(contents["content"].to_numpy(), self.contents))
        for name, value in (WITHHELD._asdict() | {"salt": None}).items():
            column = pc.if_else(hidden, pa.scalar(value, contents[name].type), contents[name])
            contents = contents.set_column(contents.schema.get_field_index(name), name, column)
        return contents


def withheld_from(session: Session, member: Member) -> Withheld:
    """They read an entity that lies in one of their compartments, if an agent in those could read it."""
    # An entity that was taken back, or is a placeholder again, stays in the compartments that it left with.
    records = f"""(
        SELECT r.* REPLACE (if(r.kind = 'membership' AND e.seq = r.seq, '{LIVE}', r.status) AS status)
        FROM records r LEFT JOIN (
            FROM records WHERE kind = 'entity' AND (status != '{LIVE}' OR role = 'placeholder')
        ) e ON e.key = r.subject
    )"""
    boundaries = read_boundaries(session, records)
    own = tuple(key for key, wall in boundaries.walls.items() if wall.id in member.compartments)
    boundaries = replace(boundaries, actors={member.name: frozenset(own)})
    inside = session.among("key", np.unique(np.concatenate([NO_KEYS, *(boundaries.members[k] for k in own)])))
    placed = session.among("key", np.unique(np.concatenate([NO_KEYS, *boundaries.members.values()])))
    own_events = f"SELECT seq FROM events WHERE actor = {literal(member.name)}"
    rows = session.table(
        f"""SELECT key, coalesce(subject, 0) AS subject, coalesce(object, 0) AS object,
            kind = 'relation' AS is_a_link, kind IN {KINDS} AS is_a_claim,
            role = 'placeholder' AND permeability IS NULL AND NOT {placed}
                AND key NOT IN (SELECT key FROM versions WHERE kind = 'entity' AND role = 'claim')
                AS is_a_word,
            CASE
                WHEN kind = 'entity' THEN NOT {inside} OR {walled_off(session, boundaries, member.name)}
                WHEN kind = 'compartment' THEN NOT {session.among("key", own)}
                WHEN permeability = 'closed' OR kind = 'overlay' THEN true
                WHEN subject NOTNULL OR object NOTNULL OR kind IN ('setting', 'actor') THEN false
                ELSE key IN (SELECT key FROM versions WHERE {_STANDS_ALONE} AND seq NOT IN ({own_events}))
            END AS is_hidden
        FROM records"""
    )
    keys = _with_dependants(rows, session.tip.key)
    hidden = session.among("key", keys)
    # A reason or a file's description goes with its claims. A file's header may tell of any of them.
    contents = session.keys(
        f"""WITH notes AS (
            SELECT content, bool_or(role = 'claim' AND NOT is_hidden) AS is_used,
                bool_or(is_hidden AND role != 'bookkeeping') AS is_shared
            FROM (SELECT unnest([origin, reason]) AS content, role, {hidden} AS is_hidden FROM versions)
            GROUP BY content
        )
        SELECT content FROM contents WHERE {hidden}
        UNION ALL SELECT content FROM (FROM contents WHERE key IS NULL) LEFT JOIN notes USING (content)
        WHERE CASE
            WHEN is_used THEN is_shared AND coalesce(body->>'header', '{{}}') != '{{}}'
            ELSE is_shared OR seq NOT IN ({own_events})
        END
        ORDER BY content"""
    )
    return Withheld(keys, contents, own)


def digest_of_withheld(session: Session) -> str:
    if session.cache.withheld is None:
        numbers = session.keys("SELECT content FROM contents WHERE salt IS NULL ORDER BY content")
        session.cache.withheld = _digest(numbers)
    return session.cache.withheld


def changes_after(session: Session, seq: int) -> str:
    """SQL for the rows that bring the records up to date from that event, oldest first."""
    # The history is quicker to read, but in a limited member's copy it has records that the copy lacks.
    return f"{'records' if digest_of_withheld(session) else 'versions'} WHERE seq > {seq} ORDER BY seq"


def _with_dependants(rows: pa.Table, last_key: int) -> Keys:
    """Whatever rests on a hidden record is hidden. A placeholder shows if something shown links to it."""
    keys, subjects, objects = (rows[name].to_numpy() for name in ("key", "subject", "object"))
    hidden, words = np.zeros((2, last_key + 1), np.bool_)
    hidden[keys], words[keys], is_a_link, is_a_claim = (
        rows[name].fill_null(False).to_numpy()
        for name in ("is_hidden", "is_a_word", "is_a_link", "is_a_claim")
    )
    # What is said of placeholders alone lies in no compartment.
    hidden[keys[is_a_claim & words[subjects] & (words[objects] | ~is_a_link)]] = True
    is_shown = is_a_link & ~hidden[keys]
    for near, far in ((subjects, objects), (objects, subjects)):
        hidden[far[is_shown & words[far] & ~words[near] & ~hidden[near]]] = False
    while (resting := ~hidden[keys] & (hidden[subjects] | hidden[objects])).any():
        hidden[keys[resting]] = True
    return np.flatnonzero(hidden)


def _digest(numbers: Keys) -> str:
    return sha256(numbers.astype("<i8").tobytes()).hexdigest() if len(numbers) else ""

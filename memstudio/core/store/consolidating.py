"""What consolidation reads: the graph with who may read each claim, and the members of a summary."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from memstudio.core.model import times
from memstudio.core.model.audience import Audience
from memstudio.core.model.bodies import EMPTY, decode_body, encode_body
from memstudio.core.model.consolidation import Member, Memory, Saying, Stock
from memstudio.core.model.gravity import FADED, Gravities
from memstudio.core.model.ledger import terms_in
from memstudio.core.model.recall import count_tokens
from memstudio.core.model.rows import LIVE
from memstudio.core.model.screens import Keys
from memstudio.core.model.vocabulary import DEFAULT_VISIBILITY, PROPOSAL_KINDS
from memstudio.core.store.finding import keys_by_id
from memstudio.core.store.gravity import read_gravities
from memstudio.core.store.ledger import IS_AN_ENTRY
from memstudio.core.store.merging import distinctions
from memstudio.core.store.view import View, has_lapsed

CONSOLIDATED = "consolidated"
"""The type of a supersession's content, which tells it from one that settled a contradiction."""

_AROUND_AN_ENTITY = count_tokens('{"name":"","entityType":"","observations":[]},')
_AROUND_A_NOTE = count_tokens('"",')
_AROUND_A_RELATION = count_tokens('{"from":"","to":"","relationType":""},')
_BOOKKEEPING = ("confidence", "timestamp", "version")
"""Extra fields that tell how a claim was recorded, and nothing of what it says."""


def read_stock(view: View, prune: bool, prune_approved: bool) -> Stock:
    spared, readers, gravities = _spared(view), _named_readers(view), read_gravities(view)
    memories = _memories(view, spared, readers)
    prunable = _prunable(view, gravities, prune_approved) if prune else set()
    prunable = {key for key in prunable if memories[key].access}
    sayings = _sayings(view, spared, readers)
    sights = _sights(view) if prunable else []
    return Stock(view.seq, memories, sayings, gravities, distinctions(view), prunable, sights)


def last_to_touch(view: View, since: int, keys: Sequence[int], pruned: Sequence[int]) -> str | None:
    """Who has changed those claims, or anything about them, after that event.

    A ledger entry may name any entity, and an agent's limit bears on any claim.
    What may be pruned depends on the whole graph, so then only new claims elsewhere are harmless.
    """
    among = view.session.among
    about = " OR ".join(among(column, keys) for column in ("key", "subject", "object"))
    about += " OR (kind = 'overlay' AND subject ISNULL)"
    about += f" OR content IN (SELECT content FROM contents WHERE seq > {since} AND {IS_AN_ENTRY})"
    if pruned:
        about += f""" OR kind IN ('membership', 'compartment', 'actor', 'overlay', 'setting', 'deletion')
            OR key IN (SELECT key FROM versions WHERE seq <= {since} AND role NOTNULL)"""
    actor: str | None = view.session.value(
        f"""SELECT actor FROM events WHERE seq = (
            SELECT max(seq) FROM {view.records} WHERE seq > {since}
            AND if(kind = 'reinforcement', {among("subject", pruned)}, {about})
        )"""
    )
    return actor


def read_members(view: View, claim: int) -> list[Member]:
    """Of the claim and of those about it, with the members of members. Entities come first."""
    if view.audience:
        return []
    worded = f"(SELECT r.*, id, text, type FROM {view.records} r JOIN contents USING (content))"
    steps = view.session.rows(
        f"""WITH RECURSIVE links AS (
            SELECT r.seq, subject, object FROM {_live(view, "supersession")} r JOIN contents USING (content)
            WHERE type = '{CONSOLIDATED}'
        ), found AS (
            FROM links
            WHERE subject IN (SELECT key FROM {view.visible} WHERE {claim} IN (key, subject, object))
            UNION SELECT links.* FROM links JOIN found ON links.subject = found.object
        ) FROM found"""
    )
    if not steps:
        return []
    keys = view.session.among("m.key", [key for _, *ends in steps for key in ends])
    rows = view.session.rows(
        f"""SELECT m.key, m.status, m.id, m.kind,
            if(m.kind = 'relation', concat_ws(' → ', a.text, m.type, b.text), m.text), m.author
        FROM {worded} m LEFT JOIN {worded} a ON a.key = m.subject LEFT JOIN {worded} b ON b.key = m.object
        WHERE {keys} ORDER BY m.key"""
    )
    ids = {key: claim_id for key, _, claim_id, *_ in rows}
    links = {member: (ids[summary], seq) for seq, summary, member in sorted(steps)}
    members = [
        Member(claim_id, kind, text, author, *links[key])
        for key, status, claim_id, kind, text, author in rows
        if key in links and status != LIVE
    ]
    return sorted(members, key=lambda member: member.kind)


def _live(view: View, kind: str) -> str:
    return f"(FROM {view.records} WHERE kind = '{kind}' AND status = '{LIVE}')"


def _is_standing() -> str:
    has_expired = f"coalesce(expires <= {times.now()}, false) OR {has_lapsed()}"
    return f"coalesce(role = 'claim' AND approval != 'quarantined' AND NOT ({has_expired}), false)"


def _spared(view: View) -> set[int]:
    """The ledger with the entities that it names, and what a proposal or a settled dispute is about."""
    session = view.session
    entries = session.rows(
        f"""SELECT r.key, subject, body FROM {view.visible} r JOIN contents USING (content)
        WHERE kind = 'observation' AND {IS_AN_ENTRY}"""
    )
    stated = filter(None, (terms_in(decode_body(body)["extra"]) for _, _, body in entries))
    named = keys_by_id(view, [each for terms in stated for each in (*terms.trigger_entities, *terms.linked)])
    disputed = session.rows(
        f"""SELECT r.subject, r.object, target.subject, target.object
        FROM {view.records} r JOIN {view.records} target ON target.key = r.object
        WHERE r.status = '{LIVE}' AND r.kind IN {PROPOSAL_KINDS} AND r.approval != 'approved'
        UNION ALL SELECT subject, object, NULL, NULL FROM {_live(view, "coexistence")}"""
    )
    return {
        *(key for entry in entries for key in entry[:2]),
        *(key for key, _ in named.values()),
        *(key for keys in disputed for key in keys if key),
    }


def _named_readers(view: View) -> dict[int, frozenset[str]]:
    """By claim, the agents that know it, and those that may read it only because they wrote it."""
    limited = f"SELECT author FROM {_live(view, 'overlay')} WHERE subject ISNULL"
    rows = view.session.rows(
        f"""SELECT subject, 'known to ' || author FROM {_live(view, "overlay")} WHERE subject NOTNULL
        UNION ALL SELECT key, author FROM (
            SELECT key, author, approval FROM {view.visible}
            UNION ALL SELECT c.key, a.author, c.approval
            FROM {_live(view, "authorship")} a JOIN {view.visible} c ON c.key = a.subject
        ) WHERE starts_with(author, 'agent:') AND (approval = 'unreviewed' OR author IN ({limited}))"""
    )
    readers: dict[int, frozenset[str]] = defaultdict(frozenset)
    joined = cache(lambda some, other: some | {other})
    for key, reader in rows:
        readers[key] = joined(readers[key], reader)
    return readers


def _memories(view: View, spared: set[int], readers: dict[int, frozenset[str]]) -> dict[int, Memory]:
    rows = view.session.rows(
        f"""SELECT key, id, text, type, coalesce(body->>'summary', ''), coalesce(origin, 0), lapses,
            role = 'claim', {_is_standing()}, approval, coalesce(visibility, '{DEFAULT_VISIBILITY}'),
            coalesce(permeability, 'open'), expires, body->>'$.extra.status'
        FROM {view.entities} ORDER BY key"""
    )
    memories = {}
    for row, held in zip(rows, view.boundaries.holding([row[0] for row in rows]), strict=True):
        key, entity_id, name, word, summary, origin, lapses, is_claim, stands = row[:9]
        access = (held, readers.get(key), *row[9:]) if stands and key not in spared else None
        name_tokens = count_tokens(name)
        tokens = _AROUND_AN_ENTITY + name_tokens + count_tokens(word) if is_claim else 0
        memories[key] = Memory(
            key, entity_id, name, word, summary, access, origin, lapses, name_tokens, tokens
        )
    return memories


def _sayings(view: View, spared: set[int], readers: dict[int, frozenset[str]]) -> dict[int, Saying]:
    table = view.session.table(
        f"""SELECT r.key, id, if(r.object ISNULL, text, type), r.subject, r.object, r.lapses, stands, body,
            concat_ws(',', r.approval, coalesce(r.permeability, 'open'), r.expires, coalesce(
                r.visibility, if(r.object ISNULL, coalesce(home.visibility, '{DEFAULT_VISIBILITY}'), '')
            ))
        FROM (SELECT *, {_is_standing()} AS stands FROM {view.visible}) r JOIN contents USING (content)
        JOIN {view.records} home ON home.key = r.subject
        WHERE r.kind IN ('observation', 'relation') AND r.role = 'claim' ORDER BY r.key"""
    )
    sayings, access_of, verb_tokens = {}, cache(_access), cache(count_tokens)
    for row in zip(*(column.to_pylist() for column in table.columns), strict=True):
        key, claim, words, start, end, lapses, stands, body, state = row
        is_free = stands and key not in spared and (end or start not in spared)
        access = access_of(state, readers.get(key), body) if is_free else None
        tokens = _AROUND_A_RELATION + verb_tokens(words) if end else _AROUND_A_NOTE + count_tokens(words)
        sayings[key] = Saying(key, claim, words, start, end, access, lapses, tokens)
    return sayings


def _access(state: str, readers: frozenset[str] | None, body: str) -> Hashable:
    """With the details beside a claim's words, such as a relation's period, since those are facts too."""
    if body == EMPTY:
        return state, readers, body
    details = decode_body(body)
    extra = {name: value for name, value in details.get("extra", {}).items() if name not in _BOOKKEEPING}
    details |= {"extra": extra, "source": None}
    return state, readers, encode_body({k: v for k, v in details.items() if v not in (None, "", {})})


def _prunable(view: View, gravities: Gravities, approved_too: bool) -> set[int]:
    """The faded entities, but for those with a recent observation and those that are cited as evidence."""
    newest = view.session.keys(
        f"""SELECT coalesce(max(o.created), 0)
        FROM (FROM {view.visible} WHERE kind = 'entity' AND role = 'claim') e
        LEFT JOIN (FROM {view.visible} WHERE kind = 'observation') o ON o.subject = e.key
        GROUP BY e.key ORDER BY e.key"""
    )
    held = replace(gravities, reinforced=np.maximum(gravities.reinforced, newest))
    cited = f"SELECT object FROM {_live(view, 'citation')} WHERE subject IN (SELECT key FROM {view.visible})"
    kept = view.session.keys(
        f"""SELECT DISTINCT unnest([coalesce(subject, key), coalesce(object, subject, key)])
        FROM {view.visible} WHERE key IN ({cited}) OR (approval = 'approved' AND {not approved_too})"""
    )
    return set(np.setdiff1d(held.keys[held.at() < FADED], kept).tolist())


def _sights(view: View) -> list[Keys]:
    authors = view.session.rows(
        f"SELECT DISTINCT author FROM {view.records} WHERE starts_with(author, 'agent:')"
    )
    agents = sorted({*view.boundaries.actors, *(author for (author,) in authors)})
    audiences = [None, Audience(), Audience("public")]
    audiences += [Audience(include_unreviewed=True, agent=agent) for agent in agents]
    sights = (
        view.session.keys(
            f"""SELECT key FROM {View(view.session, view.actor, audience, view.seq).visible}
            WHERE kind IN ('entity', 'relation') ORDER BY key"""
        )
        for audience in audiences
    )
    return list({keys.tobytes(): keys for keys in sights}.values())

"""What claims said before a person reworded or replaced them. Undoing that forgets the correction."""

import numpy as np

from memstudio.core.model.boundaries import NO_KEYS
from memstudio.core.model.rows import LIVE, Keys
from memstudio.core.store.comparable_claims import HOME
from memstudio.core.store.view import View
from memstudio.core.text.contradictions import ComparableClaim
from memstudio.core.text.rewordings import Correction

_BY_A_PERSON = "starts_with(actor, 'user:') AND kind IN ('revise', 'edit', 'approve')"
_CLAIMS = "role = 'claim' AND kind IN ('entity', 'observation', 'relation')"


def read_corrections(view: View) -> list[Correction]:
    """Of all claims, whoever may see them. The current wording of each is live and not quarantined.

    Every claim that is shown or proposed asks for them, so the same list is given until it may have changed.
    """
    if not view.is_whole:
        return _read(view)[1]
    cache = view.session.cache
    cache.corrections = cache.corrections or _read(view)
    return cache.corrections[1]


def _read(view: View) -> tuple[Keys, list[Correction]]:
    """With the keys of the claims that they rest on."""
    session, edits = view.session, f"(SELECT seq FROM events WHERE {_BY_A_PERSON} AND seq <= {view.seq})"
    links = session.rows(
        f"""SELECT key, key, NULL FROM contents WHERE seq IN {edits} AND key NOTNULL AND id != ''
        UNION SELECT object, subject, content FROM {view.records}
        WHERE kind = 'supersession' AND status = '{LIVE}'"""
    )
    if not links:
        return NO_KEYS, []
    # A supersession with a type stands for a merge or a summary, which corrects nothing.
    words = view.contents([content for _, _, content in links if content])
    heirs = {old: new for old, new, content in links if content and not words[content].type}
    reworded = session.among("key", [key for key, _, content in links if not content])
    keys = np.unique([*heirs, *heirs.values(), *(key for key, _, content in links if not content)])
    return keys, _corrections(view, edits, heirs, reworded, session.among("key", keys))


def _corrections(view: View, edits: str, heirs: dict[int, int], reworded: str, keys: str) -> list[Correction]:
    """`edits` is SQL for people's events. `reworded` and `keys` test for the edited claims, and all."""
    rows = view.session.rows(
        f"""WITH chosen AS MATERIALIZED (
            SELECT key, kind, subject, object, content, approval, visibility, seq, status, true AS is_present
            FROM {view.records} WHERE {keys} AND {_CLAIMS}
            UNION ALL SELECT key, kind, subject, object, content, approval, visibility, next, status, false
            FROM (
                SELECT *, lead(seq) OVER later AS next, lead(content) OVER later AS next_content FROM versions
                WHERE {reworded} AND seq <= {view.seq} WINDOW later AS (PARTITION BY key ORDER BY seq)
            ) v WHERE next IN {edits} AND {_CLAIMS} AND (
                kind = 'relation' AND next_content != content OR 1 < (
                    SELECT count(DISTINCT text) FROM contents c
                    WHERE {reworded} AND c.content IN (v.content, next_content)
                )
            )
        ), named AS MATERIALIZED (
            SELECT r.key, text FROM {view.records} r JOIN contents USING (content)
            WHERE r.key IN (SELECT unnest([subject, object]) FROM chosen)
        )
        SELECT is_present, status = '{LIVE}', visibility IS NOT DISTINCT FROM 'restricted',
            r.key, {HOME}, coalesce(home.text, ''), coalesce(target.text, c.text),
            if(kind = 'relation', c.type, NULL), object, approval, r.seq
        FROM chosen r JOIN contents c USING (content)
        LEFT JOIN named home ON home.key = subject LEFT JOIN named target ON target.key = object
        ORDER BY r.seq, r.key"""
    )
    standing, former, restricted = {}, [], set()
    for is_present, is_live, is_restricted, *columns in rows:
        claim = ComparableClaim(*columns)
        restricted |= {claim.key} if is_restricted else set()
        if not (is_present and is_live):
            former += [claim] if claim.key in heirs or not is_present else []
        elif claim.approval != "quarantined":
            standing[claim.key] = claim
    found = []
    for claim in former:
        key, met = claim.key, set()
        while key not in standing and key in heirs and key not in met:
            met.add(key)
            key = heirs[key]
        if key in standing and (standing[key].text, standing[key].verb) != (claim.text, claim.verb):
            found.append(Correction(claim, standing[key], claim.key in restricted))
    return found

"""What the indexes are made from, and what their hits are checked against."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from memstudio.core.features.search.model import SearchFilter
from memstudio.core.model import times
from memstudio.core.model.flow_arrays import Mask
from memstudio.core.model.ontology import DEFAULT_TIER, fold
from memstudio.core.model.results import Head
from memstudio.core.model.rows import Keys
from memstudio.core.model.vocabulary import APPROVALS, DEFAULT_VISIBILITY, REVIEW_STATES, VISIBILITIES
from memstudio.core.store.history import only_appended_since
from memstudio.core.store.masking import attributed, stand_ins
from memstudio.core.store.selection import author_is
from memstudio.core.store.session import literal
from memstudio.core.store.system_records import ontology_of
from memstudio.core.store.view import View, review_state, signed_by

_IS_A_CLAIM = "role = 'claim' AND kind IN ('entity', 'observation', 'relation')"
_NEVER = 2**62
_MANY_CHANGES = 20_000

VisibleClaims = Callable[[View], Mask]
"""For each key, whether the view's reader sees that claim. An agent's server knows that without a query."""


class IndexableClaims(NamedTuple):
    """The live claims that have words of their own. Each array has a place for every key."""

    stamps: Keys
    """Differs whenever a claim's words or its entity's do. 0 for a key that is not to be found."""
    contents: Keys
    homes: Keys
    """The claim's entity: itself, or its subject."""
    approvals: Keys
    """Places in `APPROVALS`."""
    is_relation: Mask


class Allowed(NamedTuple):
    keys: Mask
    until: int
    """When something next expires."""
    stand_ins: Mapping[int, int]
    """For the claims that the reader repeated, the key that gives their place among equals."""


def read_indexable(view: View, earlier: tuple[Head, IndexableClaims] | None = None) -> IndexableClaims:
    """`view` is a curator's. Given an earlier result, it reads only what has changed since."""
    arrays = [np.zeros(view.session.tip.key + 1, kind) for kind in (np.int64,) * 4 + (np.bool_,)]
    wanted = "true"
    if earlier and (changed := _changed_since(view, earlier[0])) is not None:
        for array, old in zip(arrays, earlier[1], strict=True):
            array[: len(old)] = old
            array[changed] = 0
        wanted = view.session.among("key", changed)
    rows = _indexable_rows(view, wanted)
    for array, column in zip(arrays, rows.columns[1:], strict=True):
        array[np.asarray(rows.column(0))] = np.asarray(column)
    return IndexableClaims._make(arrays)


def _changed_since(view: View, head: Head) -> Keys | None:
    """With their entities, and the claims of changed entities. None if it is better to read everything."""
    session = view.session
    if not (view.is_whole and only_appended_since(view, head)):
        return None
    changed = session.keys(f"SELECT key FROM versions WHERE seq > {head.seq} LIMIT {_MANY_CHANGES}")
    if len(changed) == _MANY_CHANGES:
        return None
    sides = (
        f"SELECT unnest([key, coalesce(subject, key)]) FROM records WHERE {session.among(column, changed)}"
        for column in ("key", "subject")
    )
    return session.keys(" UNION ".join(sides))


def _indexable_rows(view: View, wanted: str) -> pa.Table:
    """A stamp comes from the salts, so no other history can share it."""
    return view.session.table(
        f"""WITH claims AS MATERIALIZED (
            SELECT r.key, content, coalesce(subject, r.key) AS home, kind, approval, hash(salt) AS mark
            FROM (FROM {view.visible} WHERE {wanted}) r JOIN contents USING (content)
            WHERE {_IS_A_CLAIM} AND (kind != 'relation' OR contains(body, '"notes":'))
        )
        SELECT c.key, ((hash(c.mark, h.mark) >> 1) | 1)::BIGINT, c.content, c.home,
            list_position({list(APPROVALS)}, c.approval) - 1, c.kind = 'relation'
        FROM claims c JOIN claims h ON h.key = c.home"""
    )


def read_documents(view: View, indexable: IndexableClaims, keys: Keys, *, typed: bool = True) -> pa.Table:
    """For each key, in order: `key`, `is_entity`, the entity's `name`, and the claim's own `text`.

    An entity's own text is its other names, summary, labels and, if `typed`, its type.
    """
    wanted = pa.table(
        {"key": keys, "content": indexable.contents[keys], "home": indexable.contents[indexable.homes[keys]]}
    )
    type_ = "c.type" if typed else "NULL"
    listed = (f"array_to_string(c.body->>'$.{name}[*]', ', ')" for name in ("aliases", "labels"))
    return view.session.table(
        f"""SELECT w.key, w.content = w.home AS is_entity, h.text AS name, CASE
            WHEN c.body = '{{}}' THEN if(w.content = w.home, coalesce({type_}, ''), c.text)
            WHEN w.content = w.home THEN concat_ws(' · ', nullif(c.body->>'summary', ''),
                {", ".join(f"nullif({each}, '')" for each in listed)}, {type_})
            ELSE coalesce(nullif(c.text, ''), c.body->>'notes', '') END AS text
        FROM {view.session.bind(wanted)} w JOIN contents c ON c.content = w.content
        JOIN contents h ON h.content = w.home ORDER BY w.key"""
    )


def allowed_claims(view: View, conditions: Sequence[SearchFilter], visible: VisibleClaims | None) -> Allowed:
    """Of the indexable claims, those that the view's reader may see and that meet the conditions."""
    if not view.audience and not conditions:
        return Allowed(np.ones(view.session.tip.key + 1, np.bool_), _NEVER, {})
    now = times.now()
    ends = ", ".join(f"min({name}) FILTER ({name} > {now})" for name in ("expires", "lapses"))
    until = view.session.value(f"SELECT least({ends}, {_NEVER}) FROM {view.records}")
    mask = visible(view) if visible and not conditions else _meeting(view, conditions)
    return Allowed(mask, until, dict(view.session.rows(f"FROM {stand_ins(view)}")))


def _meeting(view: View, conditions: Sequence[SearchFilter]) -> Mask:
    groups: dict[object, list[str]] = {}
    for place, condition in enumerate(conditions):
        test = f"coalesce({_test(view, condition)}, false)"
        is_alternative = not condition.is_negated and condition.name not in ("is", "label")
        groups.setdefault(condition.name if is_alternative else place, []).append(
            f"NOT {test}" if condition.is_negated else test
        )
    where = " AND ".join([_IS_A_CLAIM, *(f"({' OR '.join(tests)})" for tests in groups.values())])
    mask = np.zeros(view.session.tip.key + 1, np.bool_)
    claims = attributed(view) if conditions else view.visible
    mask[view.session.keys(f"SELECT key FROM {claims} WHERE {where}")] = True
    return mask


def _test(view: View, condition: SearchFilter) -> str:
    """`type`, `label`, `tier` and `in` are of a claim's entity; `author` and `is` of the claim itself."""
    name, value = condition.name, condition.value.lower()
    if name == "author":
        # Who else signed a claim is a curator's to know.
        test = author_is(condition.value)
        return test if view.audience else signed_by(view.records, test)
    if name == "is" and value not in VISIBILITIES:
        if value == "inference":
            return "inference"
        return f"{review_state() if value in REVIEW_STATES else 'kind'} = '{value}'"
    if name == "is":
        entities = (
            f"SELECT key FROM {view.visible} WHERE coalesce(visibility, '{DEFAULT_VISIBILITY}') = '{value}'"
        )
        return f"if(visibility IS NULL, coalesce(subject, key) IN ({entities}), visibility = '{value}')"
    if name == "in":
        walls = [key for key, wall in view.boundaries.walls.items() if value in (wall.name.lower(), wall.id)]
        return view.session.among(
            "coalesce(subject, key)", [k for w in walls for k in view.boundaries.members[w]]
        )
    if name == "type":
        ontology = ontology_of(view)
        written = [word for (word,) in view.session.rows(f"SELECT DISTINCT type FROM {view.entities}")]
        meant = [w for w in written if fold(value) in (fold(w), fold(ontology.standard_type(w)))]
        test = f"type IN (FROM {view.session.texts(meant)})"
    elif name == "label":
        test = f"list_contains(lower(body->>'labels')::JSON::TEXT[], {literal(value)})"
    else:
        test = f"lower(coalesce(body->>'tier', '{DEFAULT_TIER}')) = {literal(value)}"
    return f"coalesce(subject, key) IN (SELECT key FROM {view.entities} WHERE {test})"

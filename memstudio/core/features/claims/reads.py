"""Entities as a table: the sorted keys of all that match, and the rows of the few on screen."""

from collections.abc import Sequence

import numpy as np

from memstudio.core.features.claims.model import EntityRow, Facets, Variety
from memstudio.core.features.gravity.model import FADED
from memstudio.core.features.gravity.reads import with_gravity
from memstudio.core.model import times
from memstudio.core.model.bodies import decode_body, with_defaults
from memstudio.core.model.filters import EntityFilter, EntityOrder
from memstudio.core.model.rows import Keys
from memstudio.core.model.times import to_datetime
from memstudio.core.model.vocabulary import DEFAULT_VISIBILITY
from memstudio.core.store.aliases import ALIASES
from memstudio.core.store.entities import TIER, TRUST, compartment_names
from memstudio.core.store.selection import author_is
from memstudio.core.store.session import literal
from memstudio.core.store.totals import first_authors
from memstudio.core.store.view import View

_LABELS = "json_extract_string(body, '$.labels[*]')"
_SUMMARY = "json_extract_string(body, '$.summary')"
_VISIBILITY = f"coalesce(visibility, '{DEFAULT_VISIBILITY}')"
_SORT_BY = {
    "created": "key",
    "name": "lower(text)",
    "type": "lower(type)",
    "tier": TIER,
    "trust": TRUST,
    "visibility": _VISIBILITY,
}
_FACET_LENGTH = 500


def entity_keys(view: View, wanted: EntityFilter, order: EntityOrder, descending: bool = False) -> Keys:
    source = with_gravity(view) if order == "gravity" or wanted.faded is not None else view.entities
    sort_by = _SORT_BY.get(order, order)
    if order in ("observations", "relations"):
        source, sort_by = f"{source} LEFT JOIN {_tallies(view)} USING (key)", f"coalesce({order}, 0)"
    direction = "DESC" if descending else "ASC"
    return view.session.keys(
        f"SELECT key FROM {source} WHERE {_where(view, wanted)} ORDER BY {sort_by} {direction}, key"
    )


def entity_rows(view: View, keys: Sequence[int]) -> dict[int, EntityRow]:
    session = view.session
    rows = session.table(
        f"""SELECT *, {_VISIBILITY} AS shown_visibility FROM {with_gravity(view)}
        LEFT JOIN {_tallies(view, keys)} USING (key) WHERE {session.among("key", keys)}"""
    )
    table = {}
    for row, compartments in zip(rows.to_pylist(), compartment_names(view, rows["key"]), strict=True):
        body = with_defaults("entity", decode_body(row["body"]))
        table[row["key"]] = EntityRow(
            key=row["key"],
            id=row["id"],
            name=row["text"],
            type=row["type"],
            labels=body["labels"],
            approval=row["approval"],
            author=row["author"],
            tier=body["tier"],
            trust=body["trust"],
            visibility=row["shown_visibility"],
            updated=to_datetime(row["updated"]),
            observations=row["observations"] or 0,
            relations=row["relations"] or 0,
            ai_suggested=row["inference"] and row["approval"] != "approved",
            placeholder=row["role"] == "placeholder",
            compartments=compartments,
            gravity=row["gravity"],
        )
    return table


def keys_by_name(view: View, text: str, limit: int) -> Keys:
    """Entities whose name holds `text`: those that start with it first, then the shortest."""
    place = f"strpos(lower(text), lower({literal(text)}))"
    return view.session.keys(
        f"""SELECT key FROM {view.entities} WHERE {place} > 0 AND {_is_listed(view)}
        ORDER BY {place} > 1, length(text), key LIMIT {limit}"""
    )


def facets(view: View) -> Facets:
    def commonest(value: str, source: str) -> list[str]:
        values = f"(SELECT {value} AS value FROM {source} AND role = 'claim')"
        found = view.session.rows(
            f"""SELECT value FROM {values} WHERE value != ''
            GROUP BY value ORDER BY count(*) DESC, value LIMIT {_FACET_LENGTH}"""
        )
        return [word for (word,) in found]

    words = f"{view.visible} JOIN contents USING (content) WHERE kind ="
    return Facets(
        types=commonest("type", f"{words} 'entity'"),
        labels=commonest(f"unnest({_LABELS})", f"{words} 'entity'"),
        verbs=commonest("type", f"{words} 'relation'"),
        authors=first_authors(view),
        compartments=_compartments_in_sight(view),
    )


def facet_counts(view: View, facet: str, keys: Keys) -> dict[str, int]:
    """How many of those entities have each value, commonest first."""
    if facet == "compartment":
        walls, members = view.boundaries.walls, view.boundaries.members
        counts = {wall.name: int(np.isin(keys, members[key]).sum()) for key, wall in walls.items()}
        return {name: counts[name] for name in _compartments_in_sight(view)}
    value = {"label": f"unnest(list_distinct({_LABELS}))", "tier": TIER, "visibility": _VISIBILITY}.get(
        facet, facet
    )
    # A placeholder has defaults in these, and so is listed under them.
    who = "role = 'claim'" if facet == "approval" else "true"
    values = (
        f"(SELECT {value} AS value FROM {view.entities} WHERE {who} AND {view.session.among('key', keys)})"
    )
    return dict(
        view.session.rows(
            f"""SELECT value, count(*) AS n FROM {values} WHERE value != ''
            GROUP BY value ORDER BY n DESC, value LIMIT {_FACET_LENGTH}"""
        )
    )


def variety(view: View) -> Variety:
    fields = {name: name for name in ("type", "approval", "author")} | {"visibility": _VISIBILITY}
    fields |= {"tier": TIER, "trust": TRUST, "updated": f"updated // {times.DAY}"}
    tests = {name: f"min({sql}) != max({sql})" for name, sql in fields.items()}
    tests["label"] = """bool_or(contains(body, '"labels":["'))"""
    ((usual, *differ),) = view.session.rows(
        f"SELECT mode(approval), {', '.join(tests.values())} FROM {view.entities} WHERE role = 'claim'"
    )
    found = {name for name, differs in zip(tests, differ, strict=True) if differs}
    kinds = view.session.rows(f"SELECT DISTINCT kind FROM {view.visible}")
    return Variety(
        frozenset(found | {f"{kind}s" for (kind,) in kinds} & {"observations", "relations"}), usual
    )


def _compartments_in_sight(view: View) -> list[str]:
    """A curator has them all, and anyone else those that hold something they see."""
    walls, members = view.boundaries.walls, view.boundaries.members
    if not view.audience:
        return [wall.name for wall in walls.values()]
    seen = view.session.keys(f"SELECT key FROM {view.visible} WHERE kind = 'entity'")
    return [wall.name for key, wall in walls.items() if np.isin(members[key], seen).any()]


def _tallies(view: View, keys: Sequence[int] | None = None) -> str:
    def side(end: str, condition: str) -> str:
        among = "true" if keys is None else view.session.among(end, keys)
        return f"SELECT {end} AS key, kind FROM {view.visible} WHERE {among} AND {condition}"

    return f"""(
        SELECT key, count(*) FILTER (kind = 'observation') AS observations,
            count(*) FILTER (kind = 'relation') AS relations
        FROM ({side("subject", "kind != 'entity'")} UNION ALL {side("object", "object != subject")})
        GROUP BY key
    )"""


def _is_listed(view: View) -> str:
    return f"(role = 'claim' OR key IN {view.placeholders_in_use})"


def _where(view: View, wanted: EntityFilter) -> str:
    # A placeholder has no approval to match.
    conditions = [
        _is_listed(view) if wanted.include_placeholders and not wanted.approval else "role = 'claim'"
    ]
    equal = {
        "type": wanted.type,
        "approval": wanted.approval,
        TIER: wanted.tier,
        _VISIBILITY: wanted.visibility,
    }
    conditions += [f"{column} = {literal(value)}" for column, value in equal.items() if value is not None]
    if wanted.label is not None:
        conditions.append(f"list_contains({_LABELS}, {literal(wanted.label)})")
    if wanted.author is not None:
        conditions.append(author_is(wanted.author))
    if wanted.compartment is not None:
        conditions.append(
            view.session.among("key", view.boundaries.members[view.boundaries.find(wanted.compartment)])
        )
    if wanted.faded is not None:
        conditions.append(f"(gravity < {FADED}) = {wanted.faded}")
    if wanted.query:
        conditions.append(_mentions(view, wanted.query))
    return " AND ".join(conditions)


def _mentions(view: View, query: str) -> str:
    def holds(words: str) -> str:
        return f"contains(lower({words}), lower({literal(query)}))"

    lists = f"array_to_string({_LABELS} || {ALIASES}, chr(10))"
    own = " OR ".join(map(holds, ("text", "type", _SUMMARY, lists)))
    observed = f"""SELECT subject FROM {view.visible} JOIN contents USING (content)
        WHERE kind = 'observation' AND {holds("text")}"""
    return f"({own} OR key IN ({observed}))"

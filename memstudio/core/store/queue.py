"""Claims selected for review, one by one or grouped under their entity."""

from collections.abc import Sequence

import pyarrow as pa

from memstudio.core.model.filters import ANY_FLAG, ClaimFilter, ReviewOrder
from memstudio.core.model.rows import VERSION
from memstudio.core.model.screens import EndState, Keys, QueueRow
from memstudio.core.model.times import to_datetime
from memstudio.core.model.vocabulary import PROPOSAL_KINDS
from memstudio.core.store.evidence import has_citations
from memstudio.core.store.finding import find_claims
from memstudio.core.store.flagging import flagged_claims, scored_claims
from memstudio.core.store.session import literal
from memstudio.core.store.view import View, has_lapsed, signed_by

_HOME = "coalesce(subject, key)"
"""The entity that a claim is reviewed under: itself, its entity, or its `from` end."""
_CLAIM_ORDER = {
    "oldest": f"{_HOME}, key",
    "newest": "created DESC, key DESC",
    "suspicion": "suspicion DESC, key",
}
_CARD_ORDER = {
    "oldest": "home",
    "newest": "max(created) DESC, home DESC",
    "suspicion": "max(suspicion) DESC, home",
}


def selected_rows(view: View, wanted: ClaimFilter) -> pa.Table:
    columns = ", ".join(VERSION.names)
    return view.session.table(f"SELECT {columns} FROM {_source(view, wanted)} WHERE {_where(view, wanted)}")


def ranked_claims(
    view: View, wanted: ClaimFilter, order: ReviewOrder, limit: int
) -> tuple[int, dict[int, float]]:
    """How many claims are selected, and the suspicion of the first `limit` by key; 0 means all."""
    ranked = view.session.table(
        f"""SELECT key, round(suspicion, 4) AS suspicion FROM {scored_claims(view)}
        WHERE {_where(view, wanted)} ORDER BY {_CLAIM_ORDER[order]}"""
    )
    first = ranked.slice(0, limit or None).to_pydict()
    return len(ranked), dict(zip(first["key"], first["suspicion"], strict=True))


def count_claims(view: View, wanted: ClaimFilter) -> int:
    return int(
        view.session.value(f"SELECT count(*) FROM {_source(view, wanted)} WHERE {_where(view, wanted)}")
    )


def card_keys(view: View, wanted: ClaimFilter, order: ReviewOrder) -> Keys:
    source = scored_claims(view) if order == "suspicion" else _source(view, wanted)
    return view.session.keys(
        f"""SELECT {_HOME} AS home FROM {source} WHERE {_where(view, wanted)}
        GROUP BY home ORDER BY {_CARD_ORDER[order]}"""
    )


def claims_on_cards(view: View, homes: Sequence[int], wanted: ClaimFilter) -> Keys:
    """Each entity first, then its observations, then its relations."""
    return view.session.keys(
        f"""SELECT key FROM {_on_cards(view, homes, wanted)} WHERE {_where(view, wanted)}
        ORDER BY {_HOME}, kind, key"""
    )


def queue_rows(view: View, homes: Sequence[int], wanted: ClaimFilter) -> dict[int, QueueRow]:
    session = view.session
    claims = session.among("key", claims_on_cards(view, homes, wanted).tolist())
    groups = session.rows(
        f"""SELECT {_HOME} AS home, count(*), list(DISTINCT author ORDER BY author), max(created),
            string_agg(DISTINCT flags, ''), bool_or(inference AND approval != 'approved'),
            list(DISTINCT kind::TEXT), count(*) FILTER (kind NOT IN {PROPOSAL_KINDS} AND {_cites(view)}),
            min(lapses)
        FROM {flagged_claims(view, claims)} GROUP BY home"""
    )
    names = session.rows(
        f"""SELECT r.key, id, text, type FROM {view.visible} r JOIN contents USING (content)
        WHERE {session.among("r.key", homes)}"""
    )
    entities = {key: (record_id, name, word) for key, record_id, name, word in names}
    signatures = session.rows(
        f"""SELECT coalesce(c.subject, c.key), list(a.author) FROM {view.records} a
        JOIN (FROM {view.visible} WHERE {claims}) c ON a.subject = c.key
        WHERE a.kind = 'authorship' AND a.status = 'live' GROUP BY ALL"""
    )
    coauthors: dict[int, list[str]] = dict(signatures)
    return {
        home: QueueRow(
            home,
            *entities[home],
            count,
            sorted({*authors, *coauthors.get(home, ())}),
            to_datetime(newest),
            sorted(set(flags.split())),
            suggested,
            sorted(kinds),
            cited,
            None if lapses is None else to_datetime(lapses),
        )
        for home, count, authors, newest, flags, suggested, kinds, cited, lapses in groups
    }


def end_states(view: View, keys: Sequence[int]) -> dict[str, EndState]:
    """By id, the entities that those claims are about or lead to."""
    rows = view.rows(keys)
    ends = view.rows(list({key for end in ("subject", "object") for key in rows[end].to_pylist() if key}))
    words = view.contents(ends["content"].to_pylist())
    return {
        words[end["content"]].id: "missing" if end["role"] == "placeholder" else end["approval"]
        for end in ends.to_pylist()
    }


def review_state() -> str:
    return f"if({has_lapsed()}, 'expired', approval)"


def author_is(name: str) -> str:
    return f"author IN ({', '.join(literal(prefix + name) for prefix in ('', 'agent:', 'user:'))})"


def _on_cards(view: View, homes: Sequence[int], wanted: ClaimFilter) -> str:
    # Two scans, because DuckDB is many times slower with an OR across columns.
    sides = (f"FROM {_source(view, wanted, view.session.among(side, homes))}" for side in ("key", "subject"))
    return f"({' UNION ALL '.join(sides)})"


def _cites(view: View) -> str:
    citing = f"SELECT subject FROM {view.records} WHERE kind = 'citation' AND status = 'live'"
    return f"key IN ({citing})" if has_citations(view.session) else "false"


def _source(view: View, wanted: ClaimFilter, among: str = "true") -> str:
    if wanted.flag == "stale_evidence":
        among = f"{among} AND {_cites(view)}"  # spares the other flags' search through every text
    return flagged_claims(view, among) if wanted.flag else f"(FROM {view.visible} WHERE {among})"


def _where(view: View, wanted: ClaimFilter) -> str:
    conditions = ["role = 'claim'"]
    if wanted.state:
        conditions.append(f"{review_state()} = '{wanted.state}'")
    if wanted.kind:
        conditions.append(f"kind = '{wanted.kind}'")
    if wanted.author:
        conditions.append(signed_by(view.records, author_is(wanted.author)))
    if wanted.flag:
        conditions.append("flags != ''" if wanted.flag == ANY_FLAG else f"contains(flags, '{wanted.flag} ')")
    if wanted.entities is not None:
        conditions.append(view.session.among(_HOME, find_claims(view, wanted.entities)[0]))
    return " AND ".join(conditions)

"""Claims selected for review, one by one or grouped under their entity."""

from collections.abc import Sequence

import pyarrow as pa

from memstudio.core.model.filters import ClaimFilter, ReviewOrder
from memstudio.core.model.flags import FLAGS
from memstudio.core.model.screens import EndState, Keys, QueueRow
from memstudio.core.model.times import to_datetime
from memstudio.core.model.vocabulary import PROPOSAL_KINDS
from memstudio.core.store.evidence import has_citations
from memstudio.core.store.finding import find_claims, keys_by_id
from memstudio.core.store.flagging import flags_among
from memstudio.core.store.session import literal
from memstudio.core.store.view import View, has_lapsed, signed_by

_HOME = "coalesce(subject, key)"
"""The entity that a claim is reviewed under: itself, its entity, or its `from` end."""
_CLAIM_ORDER = {"oldest": f"{_HOME}, key", "newest": "created DESC, key DESC"}
_CARD_ORDER = {"oldest": "home", "newest": "max(created) DESC, home DESC"}


def selection(view: View, wanted: ClaimFilter, among: str = "true") -> str:
    """SQL for the versions of the selected claims."""
    conditions = f"{among} AND {_where(view, wanted)}"
    if wanted.flag:
        conditions = view.session.among("key", [*flags_among(view, conditions, wanted.flag)])
    return f"(FROM {view.visible} WHERE {conditions})"


def selected_rows(view: View, wanted: ClaimFilter) -> pa.Table:
    return view.session.table(f"FROM {selection(view, wanted)}")


def selected_keys(view: View, wanted: ClaimFilter, order: ReviewOrder = "oldest") -> Keys:
    """Suspicion is no column: for that order they come oldest first, to be ranked by their scores."""
    ordering = _CLAIM_ORDER.get(order, "key")
    return view.session.keys(f"SELECT key FROM {selection(view, wanted)} ORDER BY {ordering}")


def homes_of(view: View, keys: Keys) -> Keys:
    """In order of key."""
    among = view.session.among("key", keys)
    return view.session.keys(f"SELECT {_HOME} FROM {view.records} WHERE {among} ORDER BY key")


def count_claims(view: View, wanted: ClaimFilter) -> int:
    return int(view.session.value(f"SELECT count(*) FROM {selection(view, wanted)}"))


def card_keys(view: View, wanted: ClaimFilter, order: ReviewOrder) -> Keys:
    return view.session.keys(
        f"SELECT {_HOME} AS home FROM {selection(view, wanted)} GROUP BY home ORDER BY {_CARD_ORDER[order]}"
    )


def claims_on_cards(view: View, homes: Sequence[int], wanted: ClaimFilter) -> Keys:
    """Each entity first, then its observations, then its relations."""
    # Two scans, because DuckDB is many times slower with an OR across columns.
    sides = (
        f"FROM {selection(view, wanted, view.session.among(side, homes))}" for side in ("key", "subject")
    )
    return view.session.keys(f"SELECT key FROM ({' UNION ALL '.join(sides)}) ORDER BY {_HOME}, kind, key")


def queue_rows(view: View, homes: Sequence[int], wanted: ClaimFilter) -> dict[int, QueueRow]:
    session = view.session
    claims = session.among("key", claims_on_cards(view, homes, wanted).tolist())
    groups = session.rows(
        f"""SELECT {_HOME} AS home, count(*), list(DISTINCT author ORDER BY author), max(created),
            list(key), bool_or(inference AND approval != 'approved'),
            list(DISTINCT kind::TEXT), count(*) FILTER (kind NOT IN {PROPOSAL_KINDS} AND {_cites(view)}),
            min(lapses)
        FROM {view.visible} WHERE {claims} GROUP BY home"""
    )
    flags = flags_among(view, claims)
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
            sorted({flag for key in keys for flag in flags.get(key, ())}, key=[*FLAGS].index),
            suggested,
            sorted(kinds),
            cited,
            None if lapses is None else to_datetime(lapses),
        )
        for home, count, authors, newest, keys, suggested, kinds, cited, lapses in groups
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


def author_is(name: str, column: str = "author") -> str:
    return f"{column} IN ({', '.join(literal(prefix + name) for prefix in ('', 'agent:', 'user:'))})"


def _cites(view: View) -> str:
    citing = f"SELECT subject FROM {view.records} WHERE kind = 'citation' AND status = 'live'"
    return f"key IN ({citing})" if has_citations(view.session) else "false"


def _where(view: View, wanted: ClaimFilter) -> str:
    conditions = ["role = 'claim'"]
    if wanted.state:
        conditions.append(f"{review_state()} = '{wanted.state}'")
    if wanted.kind:
        conditions.append(f"kind = '{wanted.kind}'")
    if wanted.author:
        conditions.append(signed_by(view.records, author_is(wanted.author)))
    if wanted.imported is not None:
        conditions.append(
            f"origin IN (SELECT content FROM contents WHERE seq = {int(wanted.imported)} AND key IS NULL)"
        )
    if wanted.until is not None:
        # An undo only puts back what stood, so what it touched has not changed.
        put_back = f"""seq IN (SELECT seq FROM events WHERE kind = 'undo')
            AND content <= (SELECT max(content) FROM contents WHERE seq <= {int(wanted.until)})"""
        conditions.append(f"(seq <= {int(wanted.until)} OR ({put_back}))")
    if wanted.ids is not None:
        conditions.append(
            view.session.among("key", [key for key, _ in keys_by_id(view, wanted.ids).values()])
        )
    if wanted.entities is not None:
        conditions.append(view.session.among(_HOME, find_claims(view, wanted.entities, "entity")[0]))
    return " AND ".join(conditions)

"""The claims that a filter selects, as SQL and as keys."""

import pyarrow as pa

from memstudio.core.model.filters import ClaimFilter, ReviewOrder
from memstudio.core.model.rows import Keys
from memstudio.core.model.strings import require_unicode
from memstudio.core.store.find import find_claims, keys_by_id
from memstudio.core.store.flags import flags_among
from memstudio.core.store.session import literal
from memstudio.core.store.totals import count_of
from memstudio.core.store.view import View, review_state, signed_by

HOME = "coalesce(subject, key)"
"""The entity that a claim is reviewed under: itself, its entity, or its `from` end."""
_CLAIM_ORDER = {"oldest": f"{HOME}, key", "newest": "created DESC, key DESC"}


def selection(view: View, wanted: ClaimFilter, among: str = "true") -> str:
    """SQL for the versions of the selected claims."""
    conditions = f"{among} AND {_where(view, wanted)}"
    if words := (wanted.words or "").split():
        conditions = view.session.among("key", _holding(view, conditions, words))
    if wanted.flag:
        conditions = view.session.among("key", [*flags_among(view, conditions, wanted.flag)])
    return f"(FROM {view.visible} WHERE {conditions})"


def selected_rows(view: View, wanted: ClaimFilter) -> pa.Table:
    return view.session.table(f"FROM {selection(view, wanted)}")


def selected_keys(view: View, wanted: ClaimFilter, order: ReviewOrder = "oldest") -> Keys:
    """Suspicion is no column: for that order they come oldest first, to be ranked by their scores."""
    ordering = _CLAIM_ORDER.get(order, "key")
    return view.session.keys(f"SELECT key FROM {selection(view, wanted)} ORDER BY {ordering}")


def count_claims(view: View, wanted: ClaimFilter, among: str = "true") -> int:
    if view.is_whole and among == "true" and wanted == ClaimFilter(kind=wanted.kind, state=wanted.state):
        return count_of(view, wanted.kind, wanted.state)
    return int(view.session.value(f"SELECT count(*) FROM {selection(view, wanted, among)}"))


def author_is(name: str, column: str = "author") -> str:
    return f"{column} IN ({', '.join(literal(prefix + name) for prefix in ('', 'agent:', 'user:'))})"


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
        conditions.append(view.session.among(HOME, find_claims(view, wanted.entities, "entity")[0]))
    if wanted.project is not None:
        boundaries = view.boundaries
        conditions.append(view.session.among(HOME, boundaries.members[boundaries.find(wanted.project)]))
    return " AND ".join(conditions)


def _holding(view: View, among: str, words: list[str]) -> Keys:
    """A proposal holds the words of its target, and an edit its new ones too."""
    found = " AND ".join(f"contains(words, lower({literal(require_unicode(word))}))" for word in words)
    return view.session.keys(
        f"""WITH claims AS MATERIALIZED (
            SELECT key, content, subject, object FROM {view.visible} WHERE {among}
        ),
        names AS MATERIALIZED (
            SELECT r.key, text FROM {view.visible} r JOIN contents USING (content)
            WHERE r.key IN (SELECT subject FROM claims UNION SELECT object FROM claims)
        )
        SELECT key FROM (
            SELECT c.key, lower(concat_ws(' ', own.text, type, s.text, o.text, if(
                regexp_matches(body, '"(summary|notes|fields)"'),
                concat_ws(' ', body ->> 'summary', body ->> 'notes', (body ->> '$.fields.*')::TEXT), NULL
            ))) AS words
            FROM claims c JOIN contents own USING (content)
            LEFT JOIN names s ON s.key = c.subject LEFT JOIN names o ON o.key = c.object
        ) WHERE {found}"""
    )

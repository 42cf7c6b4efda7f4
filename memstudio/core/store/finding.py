"""From the ids and names that a caller gives to the records that they mean."""

from collections.abc import Sequence

import pyarrow as pa
from rapidfuzz import fuzz, process

from memstudio.core.model.bodies import decode_body, source_of
from memstudio.core.model.errors import InputError, NotFoundError
from memstudio.core.model.ids import ALIAS_PREFIX, alias_id
from memstudio.core.model.texts import quoted
from memstudio.core.store.schema import ascii_id_code, id_code
from memstudio.core.store.session import literal
from memstudio.core.store.view import View

_LIKENESS_FOR_A_HINT = 80


def keys_by_id(view: View, ids: Sequence[str]) -> dict[str, int]:
    """The record that bears each id, whatever its status. Pass the keys to the view before use."""
    recent = view.session.recent.keys
    if all(record_id in recent for record_id in ids):
        return {record_id: recent[record_id] for record_id in ids}
    if len(ids) == 1 and ids[0].isascii():
        wanted = ids[0].lower()
        found = view.session.rows(f"SELECT key, id FROM contents WHERE id_code = {ascii_id_code(wanted)}")
        return dict(
            zip(ids, (key for key, found_id in found if found_id.lower() == wanted and key), strict=False)
        )
    return dict(
        view.session.rows(
            f"""SELECT value, key FROM contents JOIN {view.session.texts(ids)} ON id_code = {id_code("value")}
            WHERE lower(id) = lower(value) AND key NOTNULL"""
        )
    )


def find_claims(view: View, references: Sequence[str]) -> tuple[list[int], pa.Table]:
    """The key that each id or entity name means, and the distinct rows of those keys."""
    known = keys_by_id(view, references)
    rows = view.rows(list(known.values()))
    visible = set(rows["key"].to_pylist())
    keys = [known[ref] if known.get(ref) in visible else _entity_by_name(view, ref) for ref in references]
    return keys, rows if visible.issuperset(keys) else view.rows(keys)


def find_entity(view: View, reference: str) -> pa.Table:
    """The one row of the entity with that id or name."""
    rows = view.rows(list(keys_by_id(view, [reference]).values()))
    return rows if rows["kind"].to_pylist() == ["entity"] else view.rows([_entity_by_name(view, reference)])


def entities_named(view: View, name: str) -> pa.Table:
    return view.session.table(f"FROM {view.entities} WHERE text = {literal(name)} ORDER BY key")


def claims_touching(view: View, entities: Sequence[int]) -> pa.Table:
    """The observations of those entities, and the relations at either end."""
    sides = (
        f"FROM {view.visible} WHERE {view.session.among(end, entities)}" for end in ("subject", "object")
    )
    return view.session.table(" UNION ".join(sides))


def claims_saying(view: View, subject: int, target: int | None, text: str, verb: str) -> pa.Table:
    """The observation with that text, or the relation with that verb and target."""
    return view.session.table(
        f"""SELECT r.*, c.id FROM {view.visible} r JOIN contents c USING (content)
        WHERE subject = {subject} AND object IS NOT DISTINCT FROM {literal(target)}
            AND text = {literal(text)} AND type = {literal(verb)}"""
    )


def _entity_by_name(view: View, name: str) -> int:
    named = entities_named(view, name)
    if named.num_rows > 1:
        ids = ", ".join(named["id"][:5].to_pylist())
        raise InputError(f"{named.num_rows} entities are named {quoted(name)}. Give an id instead: {ids}.")
    if named.num_rows:
        return int(named["key"][0].as_py())
    if name.lower().startswith(ALIAS_PREFIX) and (key := _entity_by_alias(view, name.lower())):
        return key
    names = view.session.table(f"SELECT text FROM {view.entities}")["text"].to_pylist()
    close = process.extractOne(
        name, names, scorer=fuzz.ratio, processor=str.casefold, score_cutoff=_LIKENESS_FOR_A_HINT
    )
    hint = f"Did you mean {quoted(close[0])}?" if close else "It may have been retired."
    raise NotFoundError(f"Nothing has the id or name {quoted(name)}. {hint}")


def _entity_by_alias(view: View, alias: str) -> int | None:
    entities = view.session.rows(
        f"""SELECT e.key, e.text, e.type, e.body, e.line, o.body FROM {view.entities} e
        LEFT JOIN contents o ON o.content = e.origin"""
    )
    for key, name, entity_type, body, line, origin in entities:
        source = source_of(decode_body(body), origin and decode_body(origin)["source"], line)
        if alias_id(name, source.get("path"), source.get("line"), entity_type) == alias:
            return int(key)
    return None

"""Remembering that two entities are not the same."""

from memstudio.core.model.bodies import encode_body
from memstudio.core.model.rows import Content
from memstudio.core.ops.merging.plan import entity_rows
from memstudio.core.ops.targets import Target
from memstudio.core.store.edit import Edit
from memstudio.core.store.merging import DISTINCTION, distinctions
from memstudio.core.store.view import View


def distinguish(view: View, a: Target, b: Target) -> Edit:
    """The record names them by id and rests on neither, so it never stands in the way of retiring one."""
    rows, draft = entity_rows(view, [a, b]), view.draft()
    ids = sorted(row["id"].lower() for row in rows)
    if frozenset(ids) not in distinctions(view):
        draft.create(DISTINCTION, Content(draft.mint_id(), body=encode_body({"ids": ids})))
    return draft.finish("distinguish", claims=1, about=rows[0]["content"])

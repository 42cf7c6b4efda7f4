"""Remembering that two entities are not the same."""

from memstudio.core.model.rows import Content
from memstudio.core.ops.merging.plan import entity_rows
from memstudio.core.ops.targets import Target
from memstudio.core.store.edit import Edit
from memstudio.core.store.merging import DISTINCTION, distinctions
from memstudio.core.store.view import View


def distinguish(view: View, a: Target, b: Target) -> Edit:
    (first, second), draft = entity_rows(view, [a, b]), view.draft()
    if frozenset((first["id"].lower(), second["id"].lower())) not in distinctions(view):
        draft.create(DISTINCTION, Content(draft.mint_id()), subject=first["key"], object=second["key"])
    return draft.finish("distinguish", claims=1, about=first["content"])

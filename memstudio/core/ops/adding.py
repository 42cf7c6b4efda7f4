"""Claims that a person writes by hand."""

from collections.abc import Mapping, Sequence
from typing import Any

from memstudio.core.model.errors import RefusedError
from memstudio.core.model.rows import Content
from memstudio.core.model.texts import quoted
from memstudio.core.ops.editing import BY_A_PERSON, apply_fields, observe, update
from memstudio.core.store.edit import Edit
from memstudio.core.store.finding import claims_saying, entities_named
from memstudio.core.store.view import View


def add_entity(view: View, fields: Mapping[str, Any], notes: Sequence[str], upsert: bool) -> Edit:
    draft = view.draft()
    content, state = apply_fields(view, "entity", Content(draft.mint_id()), fields)
    if namesakes := entities_named(view, content.text):
        if not upsert and namesakes["role"][0].as_py() != "placeholder":
            raise RefusedError(
                f"An entity named {quoted(content.text)} exists. Update it, upsert, or choose another name.",
                "exists",
            )
        meant = namesakes["id"][0].as_py() if len(namesakes) == 1 else content.text  # which then is ambiguous
        return update(view, meant, fields, notes)
    about = draft.next_content
    key = draft.create("entity", content, **state, **BY_A_PERSON)
    return draft.finish("add", claims=1 + observe(view, draft, key, notes), noun="entity", about=about)


def add_relation(view: View, fields: Mapping[str, Any]) -> Edit:
    """Adding a relation that exists changes nothing."""
    draft = view.draft()
    content, state = apply_fields(view, "relation", Content(draft.mint_id()), fields)
    if not claims_saying(view, state["subject"], state["object"], "", content.type):
        draft.create("relation", content, **state, **BY_A_PERSON)
    about = view.rows([state["subject"]])["content"][0].as_py()
    return draft.finish("add", claims=1, noun="relation", about=about)

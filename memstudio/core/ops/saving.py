"""Saving things under a name, such as a filter or a query."""

from typing import Any

from memstudio.core.model.bodies import encode_body
from memstudio.core.model.errors import NotFoundError
from memstudio.core.model.rows import RETIRED, Content
from memstudio.core.model.texts import quoted, require_unicode, require_words
from memstudio.core.store.edit import Edit
from memstudio.core.store.own_records import named_row
from memstudio.core.store.view import View


def save_named(view: View, kind: str, name: str, fields: dict[str, Any]) -> Edit:
    """It replaces what has that name."""
    name = require_words(name, f"The name of a {kind}").strip()
    draft, row = view.draft(), named_row(view, kind, name)
    about, content = draft.next_content, Content(text=name, body=require_unicode(encode_body(fields)))
    if not row:
        draft.create(kind, content)
    elif row["body"][0].as_py() != content.body:
        draft.change(row, content=draft.write(content, row["key"][0].as_py()))
    return draft.finish("save", claims=1, noun=kind, about=about)


def delete_named(view: View, kind: str, name: str) -> Edit:
    draft, row = view.draft(), named_row(view, kind, name)
    if not row:
        raise NotFoundError(f"No saved {kind} is named {quoted(name)}.")
    draft.change(row, status=RETIRED)
    return draft.finish("save", claims=1, noun=kind, about=row["content"][0].as_py(), deleted=True)

"""Saving and deleting export profiles."""

from memstudio.core.model.profiles import ExportProfile
from memstudio.core.model.rows import RETIRED, Content
from memstudio.core.model.texts import require_words
from memstudio.core.store.edit import Edit
from memstudio.core.store.own_records import own_rows
from memstudio.core.store.profiles import encode_profile, find_profile, profile_named
from memstudio.core.store.view import View


def save_profile(view: View, name: str, profile: ExportProfile) -> Edit:
    name = require_words(name, "A profile's name").strip()
    draft, saved, body = view.draft(), profile_named(view, name), encode_profile(view, profile)
    about = draft.next_content
    if saved is None:
        draft.create("profile", Content(text=name, body=body))
    elif saved.body != body:
        content = draft.write(Content(text=saved.name, body=body), saved.key)
        draft.change(own_rows(view, [saved.key]), content=content)
    return draft.finish("profile", claims=1, about=about)


def delete_profile(view: View, name: str) -> Edit:
    draft, row = view.draft(), own_rows(view, [find_profile(view, name).key])
    draft.change(row, status=RETIRED)
    return draft.finish("profile", claims=1, about=row["content"][0].as_py(), deleted=True)

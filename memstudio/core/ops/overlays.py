"""Changing what an agent knows, and whether it is limited to that."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow.compute as pc
from pydantic import ValidationError

from memstudio.core.model.bodies import decode_body, encode_body
from memstudio.core.model.columns import is_among
from memstudio.core.model.errors import InputError
from memstudio.core.model.overlays import Stance
from memstudio.core.model.records import describe_faults
from memstudio.core.model.rows import RETIRED, Content
from memstudio.core.model.texts import require_unicode
from memstudio.core.store.edit import Edit
from memstudio.core.store.finding import find_claims
from memstudio.core.store.overlays import overlay_rows, relations_to_known
from memstudio.core.store.view import View


def acquaint(
    view: View, agent: str, claims: Sequence[str], stance: Mapping[str, Any], connections: bool
) -> Edit:
    """Fields of the stance that are not given stay as they are."""
    keys, held, draft = _known_keys(view, claims), overlay_rows(view, agent), view.draft()
    places = {key: place for place, key in enumerate(held["subject"].to_pylist()) if key}
    changed = 0
    for key in (key for key in keys if key in places):
        row = held.slice(places[key], 1)
        if (body := _body(decode_body(row["body"][0].as_py()) | dict(stance))) != row["body"][0].as_py():
            draft.change(row, content=draft.write(Content(text=agent, body=body), row["key"][0].as_py()))
            changed += 1
    links = relations_to_known(view, keys, [*places, *keys]).tolist() if connections else []
    for wanted, body in ((keys, _body(stance)), ([key for key in links if key not in keys], _body({}))):
        if new := [key for key in wanted if key not in places]:
            draft.create_many(
                len(new), Content(text=agent, body=body)._asdict(), kind="overlay", subject=new, author=agent
            )
            changed += len(new)
    return draft.finish("overlay", claims=changed, about=draft.write(Content(text=agent)), known=True)


def estrange(view: View, agent: str, claims: Sequence[str]) -> Edit:
    held, draft = overlay_rows(view, agent), view.draft()
    gone = held.filter(is_among(held["subject"], _known_keys(view, claims)))
    draft.change(gone, status=RETIRED)
    return draft.finish("overlay", claims=len(gone), about=draft.write(Content(text=agent)), forgotten=True)


def limit(view: View, agent: str, limited: bool) -> Edit:
    held, draft = overlay_rows(view, agent), view.draft()
    limits = held.filter(pc.is_null(held["subject"]))
    if limited and not limits:
        draft.create("overlay", Content(text=agent), author=agent)
    elif not limited:
        draft.change(limits, status=RETIRED)
    return draft.finish("overlay", claims=1, about=draft.write(Content(text=agent)), limited=limited)


def _known_keys(view: View, claims: Sequence[str]) -> list[int]:
    keys, rows = find_claims(view, claims)
    if set(rows["kind"].to_pylist()) - {"entity", "relation"}:
        raise InputError("An agent knows entities and relations. Observations come with their entity.")
    return list(dict.fromkeys(keys))


def _body(stance: Mapping[str, Any]) -> str:
    try:
        return require_unicode(encode_body(Stance.model_validate(stance).model_dump(exclude_defaults=True)))
    except ValidationError as error:
        raise InputError(f"That cannot be in an overlay: {describe_faults(error)}.") from None

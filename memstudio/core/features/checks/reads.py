"""The claims that have a repository, with the words that are checked and the lines pinned to them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from memstudio.core.features.links.places import place_of
from memstudio.core.features.review.reads import parent_bullets
from memstudio.core.formats.git import checkout_of
from memstudio.core.model.bodies import decode_body
from memstudio.core.model.pins import Pin, read_pin
from memstudio.core.model.rows import Keys
from memstudio.core.store.find import keys_by_id
from memstudio.core.store.link_state import LinkState
from memstudio.core.store.pins import pin_rows
from memstudio.core.store.saved_checks import stamp_of
from memstudio.core.store.selection import HOME
from memstudio.core.store.view import View, review_state

_WORDED_FIELDS = ("name", "note", "summary", "notes")


class Wording(NamedTuple):
    key: int
    stamp: str
    fields: dict[str, str]
    """By the names that `claims.update` takes. For a proposed edit, what it proposes."""
    headings: list[str]

    @property
    def text(self) -> str:
        return "\n".join(self.fields.values())


class SavedPin(NamedTuple):
    key: int
    stamp: str
    author: str
    pin: Pin


def claims_by_repository(view: View, state: LinkState) -> dict[Path, list[int]]:
    """Those that wait or are approved. A project's repository comes before a linked file's checkout."""
    session, folders, boundaries = view.session, state.projects(), view.boundaries
    tests = [
        (folders[wall.id], session.among(HOME, boundaries.members[key]))
        for key, wall in boundaries.walls.items()
        if wall.id in folders
    ]
    for link in state.links():
        if checkout := _checkout_of_link(link.path):
            keys = [key for key, _ in keys_by_id(view, state.claims_of(link.path)).values()]
            tests.append((checkout, session.among("key", keys)))
    homes: dict[int, Path] = {}
    standing = f"role = 'claim' AND {review_state()} IN ('unreviewed', 'approved')"
    for repository, test in reversed(tests):
        found = session.keys(f"SELECT key FROM {view.visible} WHERE {standing} AND {test}")
        homes |= dict.fromkeys(found.tolist(), repository)
    claims: dict[Path, list[int]] = {repository: [] for repository, _ in tests}
    for key, repository in homes.items():
        claims[repository].append(key)
    return claims


def files_of_claims(view: View, state: LinkState) -> dict[int, Path]:
    """The linked file that holds each."""
    files: dict[int, Path] = {}
    for link in state.links():
        keys, is_folder = keys_by_id(view, state.claims_of(link.path)), Path(link.path).is_dir()
        for claim, holder, name in state.files_holding(keys):
            if holder == link.path:
                files[keys[claim][0]] = Path(link.path, name if is_folder else "")
    return files


def repository_of(view: View, state: LinkState, key: int) -> Path | None:
    home, claim = view.session.rows(
        f"""SELECT coalesce(subject, r.key), id FROM {view.records} r JOIN contents USING (content)
        WHERE r.key = {key}"""
    )[0]
    folders, boundaries = state.projects(), view.boundaries
    inside = boundaries.holding([home])[0]
    projects = [folders.get(wall.id) for each, wall in boundaries.walls.items() if each in inside]
    linked = {link for _, link, _ in state.files_holding([claim])}
    checkouts = [_checkout_of_link(link.path) for link in state.links() if link.path in linked]
    return next(filter(None, [*projects, *checkouts]), None)


def wordings(view: View, keys: Sequence[int] | Keys) -> list[Wording]:
    found = []
    for key, kind, text, stored, salt in view.session.rows(
        f"""SELECT r.key, kind, text, body, salt FROM {view.records} r JOIN contents USING (content)
        WHERE {view.session.among("r.key", keys)} ORDER BY r.key"""
    ):
        body = decode_body(stored)
        given = (
            body.get("fields", {})
            if kind == "edit"
            else body | {"name" if kind == "entity" else "note": text}
        )
        fields = {name: given[name] for name in _WORDED_FIELDS if given.get(name) and kind != "deletion"}
        found.append(Wording(key, stamp_of(salt), fields, _headings_in(body)))
    return found


def surroundings(view: View, state: LinkState, key: int) -> tuple[Path | None, list[str]]:
    """A claim's linked file, and the headings and bullets that it stands under, outermost first."""
    claim, stored = view.session.rows(
        f"SELECT id, body FROM {view.records} r JOIN contents USING (content) WHERE r.key = {key}"
    )[0]
    if place := place_of(state, claim):
        return Path(place.path), [*place.headings, *place.parents]
    body = decode_body(stored)
    is_nested = body.get("extra", {}).get("depth")
    return None, _headings_in(body) + (parent_bullets(view, [key]).get(key, []) if is_nested else [])


def _headings_in(body: dict[str, Any]) -> list[str]:
    section = body.get("extra", {}).get("section")
    return [each for each in section if isinstance(each, str)] if isinstance(section, list) else []


def pins_of(view: View, claims: Sequence[int]) -> list[SavedPin]:
    return [
        SavedPin(row["key"], stamp_of(row["salt"]), row["author"], read_pin(row["text"], row["body"]))
        for row in pin_rows(view, claims).to_pylist()
    ]


def is_erased_since(view: View, seq: int) -> bool:
    return bool(view.session.value(f"SELECT 1 FROM events WHERE kind = 'erase' AND seq > {seq}"))


def _checkout_of_link(path: str) -> Path | None:
    """A home that is kept in git is not what the memories in it are about."""
    checkout = checkout_of(Path(path))
    return None if checkout is None or Path.home().resolve().is_relative_to(checkout) else checkout

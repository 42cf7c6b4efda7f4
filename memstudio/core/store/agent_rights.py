"""What an agent's edit may hold. Nothing in the edit is believed: it is judged against the stored records."""

from collections import defaultdict
from functools import cached_property

from memstudio.core.model import times
from memstudio.core.model.agent_calls import CURATED_FIELDS
from memstudio.core.model.audience import Audience
from memstudio.core.model.bodies import decode_body
from memstudio.core.model.chain import content_digests
from memstudio.core.model.flow import Place, check_flow
from memstudio.core.model.rows import LIVE, RETIRED, Content
from memstudio.core.model.strings import quoted
from memstudio.core.model.vocabulary import KINDS, PROPOSAL_KINDS
from memstudio.core.store.authors import last_of, substance, terms_of
from memstudio.core.store.edit import Edit
from memstudio.core.store.find import keys_by_id
from memstudio.core.store.row_cache import Row
from memstudio.core.store.session import Session, literal
from memstudio.core.store.view import View

_ON_EVERY_RECORD = {"key", "kind", "status", "author", "inference", "created", "updated"}
_ON_A_CLAIM = {"role", "content", "approval", "visibility", "expires", "lapses"}
_MAY_SET = {
    "entity": _ON_A_CLAIM,
    "observation": _ON_A_CLAIM | {"subject"},
    **dict.fromkeys(("relation", *PROPOSAL_KINDS), _ON_A_CLAIM | {"subject", "object"}),
    "authorship": {"content", "subject", "object", "expires", "lapses"},
    "citation": {"content", "subject", "object", "origin"},
    "pinned_lines": {"content", "subject"},
    "membership": {"subject", "object"},
}
_MAY_CHANGE = {
    "authorship": {"status", "expires", "lapses", "updated"},
    **{kind: {"status", "subject", "updated"} for kind in ("citation", "pinned_lines")},
}
_AS_SOLE_AUTHOR = {"status", "content", "subject", "object", "lapses", "updated"}
_IN_A_HANDOVER = {"author", "content", "created", "updated", "inference", "origin", "line", "lapses"}
_CLOCK_SLACK = 60_000_000
_MALFORMED = "That edit is not one that an agent can make. Write through the agent's tools."
_NOT_ITS_OWN = "An agent may write and change only claims of its own."
_UNSEEN = "That edit rests on a record that you do not see. Read again, then retry."


class Breach(Exception):
    def __init__(self, message: str, gate: str = "permission") -> None:
        super().__init__(message)
        self.gate = gate


def _require(holds: object, message: str = _MALFORMED, gate: str = "permission") -> None:
    if not holds:
        raise Breach(message, gate)


class AgentRights:
    """`check` raises `Breach`. A message quotes only what the agent sees."""

    def __init__(self, session: Session, edit: Edit, agent: str) -> None:
        self._session, self._edit, self._agent = session, edit, agent
        self._view, self._now = View(session, agent), times.now()
        self._created, self._after = edit.created.to_pylist(), edit.after.to_pylist()
        self._written = {row["content"]: row for row in edit.contents.to_pylist()}
        self._stored = self._read_stored()
        self._is_limited = any((r["kind"], r["status"]) == ("overlay", LIVE) for r in self._stored.values())
        self._rows = self._stored | {row["key"]: row for row in (*self._after, *self._created)}
        self._signed_before, self._signed_after = _signatures(self._stored), _signatures(self._rows)
        self._boundaries = self._view.boundaries
        self._has_walls = bool(self._boundaries.walls or self._boundaries.settings)
        self._compartments = self._boundaries.actors.get(agent, frozenset())
        self._must_see: set[int] = set()
        self._landings: list[Row] = []

    def check(self) -> None:
        self._check_shape()
        for row in self._created:
            self._check_new(row)
        for row in self._after:
            self._check_change(self._stored[row["key"]], row)
        rows = [*self._created, *self._after]
        signed = {r["subject"] for r in rows if r["kind"] == "authorship" and not _is_marker(r)}
        for key in signed | {row["key"] for row in self._after if row["kind"] in KINDS}:
            self._check_authors(key)
        self._check_compartments()
        self._check_sight()
        for row in self._landings if self._has_walls else ():
            self._check_flow(row)
        self._check_words()

    def _read_stored(self) -> dict[int, Row]:
        """The records that the edit names, what those rest on, their signatures, and the agent's limit."""
        session, stored, asked = self._session, dict[int, Row](), set[int]()
        limit = f"kind = 'overlay' AND subject IS NULL AND author = {literal(self._agent)}"
        rows = [*self._created, *self._after]
        while wanted := {
            key for row in rows for key in (row["key"], row["subject"], row["object"]) if key and key > 0
        }.difference(asked):
            asked |= wanted
            keys, subjects = (session.among(column, [*wanted]) for column in ("key", "subject"))
            # One query, since planning costs more than running.
            rows = session.named_rows(
                f"""FROM records WHERE {keys} UNION ALL
                FROM records WHERE kind IN ('authorship', 'overlay')
                    AND if(kind = 'overlay', {limit}, {subjects})"""
            )
            stored |= {row["key"]: row for row in rows}
        return stored

    def _check_shape(self) -> None:
        edit, rows = self._edit, [*self._created, *self._after]
        kinds = {row["kind"] for row in rows}
        _require(
            kinds <= _MAY_SET.keys(), "Only a person may change the workspace's settings and boundaries."
        )
        _require(edit.target is None and edit.kind == "propose")
        _require([row["key"] for row in self._created] == [*range(-1, -len(self._created) - 1, -1)])
        _require([*self._written] == [*range(-1, -len(edit.contents) - 1, -1)])
        _require(len({row["key"] for row in self._after}) == len(self._after))
        _require(edit.before.to_pylist() == [self._stored.get(row["key"]) for row in self._after], _UNSEEN)
        for row in rows:
            _require(
                all(row[end] is None or row[end] in self._rows for end in ("subject", "object")), _UNSEEN
            )

    def _check_new(self, row: Row) -> None:
        kind = row["kind"]
        _require(row["author"] == self._agent, _NOT_ITS_OWN)
        _require(
            {name for name, value in row.items() if value is not None} <= _ON_EVERY_RECORD | _MAY_SET[kind]
        )
        _require(row["status"] == LIVE or _is_marker(row))
        _require(row["created"] <= self._now + _CLOCK_SLACK)
        _require(kind == "authorship" or row["updated"] <= self._now + _CLOCK_SLACK)
        _require("content" not in _MAY_SET[kind] or row["content"] in self._written)
        _require(kind == "entity" or row["subject"])
        if kind in KINDS:
            _require(row["role"] == "claim" or (kind, row["role"]) == ("entity", "placeholder"))
            _require(
                row["visibility"] in (None, "restricted"), "Only a person makes a claim visible to more."
            )
            if row["role"] == "placeholder":
                # Others' relations will end at it with no review of its own, so it is a name and no more.
                _require(row["visibility"] is row["expires"] is row["lapses"] is None)
                _require(self._words(row)[2:] == Content()[2:])
            self._lands(row)
        elif kind == "citation":
            source = self._rows.get(row["object"])
            _require(
                source and source["role"] == "claim" and source["content"] == row["origin"],
                _UNSEEN,
                "evidence",
            )
            self._must_see.add(row["object"])
            self._cites(row)
        elif kind == "pinned_lines":
            self._cites(row)
        elif kind == "authorship":
            restored = (
                r for r in self._stored.values() if (r["kind"], r["object"]) == ("deletion", row["subject"])
            )
            _require(self._rows[row["subject"]]["kind"] in KINDS, _UNSEEN)
            _require(
                any(map(self._is_own_draft, [row["subject"], *(r["key"] for r in restored)])), _NOT_ITS_OWN
            )
            _require(
                row["object"] is None or (_is_marker(row) and self._was_its_stand_in(row["object"])),
                _NOT_ITS_OWN,
            )

    def _check_change(self, before: Row, after: Row) -> None:
        kind, changed = before["kind"], _changed(before, after)
        _require(before["status"] == LIVE and after["status"] in (LIVE, RETIRED), _NOT_ITS_OWN)
        _require(changed <= _MAY_CHANGE.get(kind, _AS_SOLE_AUTHOR | _IN_A_HANDOVER), _NOT_ITS_OWN)
        _require(kind in _MAY_CHANGE or before["role"] == "claim", _NOT_ITS_OWN)
        _require(
            "updated" not in changed or kind == "authorship" or after["updated"] <= self._now + _CLOCK_SLACK
        )
        if kind in ("citation", "pinned_lines"):
            _require(before["author"] == self._agent and self._is_own_draft(before["subject"]), _NOT_ITS_OWN)
            if after["status"] == LIVE:
                self._cites(after)

    def _check_authors(self, key: int) -> None:
        """Whatever the agent does to a claim, its other authors keep it as they had it."""
        _require(key in self._stored and self._stored[key]["approval"] == "unreviewed", _NOT_ITS_OWN)
        before, after = self._stored[key], self._rows[key]
        was, now = terms_of(before, self._signed_before[key]), terms_of(after, self._signed_after[key])
        if self._agent in was:
            _require((was[self._agent] or self._now) >= self._now - _CLOCK_SLACK, _UNSEEN)
        else:
            self._check_signing(before)
        others, changed = _without(was, self._agent), _changed(before, after)
        _require(
            others == _without(now, self._agent) and after["lapses"] == last_of(now.values()), _NOT_ITS_OWN
        )
        _require(len(now) == len(self._signed_after[key]) + 1, _NOT_ITS_OWN)
        if not others:
            _require(changed <= _AS_SOLE_AUTHOR, _NOT_ITS_OWN)
            if changed & {"content", "subject", "object"}:
                self._must_see.add(key)
                self._lands(after)
        elif "author" in changed:
            heir = next((s for s in self._signed_before[key] if s["author"] == after["author"]), None)
            _require(before["author"] == self._agent and changed <= _IN_A_HANDOVER, _NOT_ITS_OWN)
            _require(heir and after["created"] == after["updated"] == heir["created"], _NOT_ITS_OWN)
            _require(after["inference"] and after["origin"] is after["line"] is None, _NOT_ITS_OWN)
            _require(after["content"] == before["content"] or after["content"] in self._written)
            _require(substance(self._words(after)) == substance(self._words(before)), _NOT_ITS_OWN)
        else:
            _require(changed <= {"lapses"}, _NOT_ITS_OWN)

    def _check_signing(self, claim: Row) -> None:
        """A signature shows the claim to its author, who must therefore have said it, and been able to."""
        key, said = claim["key"], (self._edit.repeated or {}).get(claim["key"])
        _require(
            self._is_own_draft(key) and claim["role"] == "claim" and self._is_unguarded(claim), _NOT_ITS_OWN
        )
        _require(said and substance(said) == substance(self._words(claim)), _NOT_ITS_OWN)
        if claim["kind"] == "entity":
            is_here = set(self._boundaries.holding([key])[0]) == self._compartments
            _require(is_here and claim["permeability"] is None, _NOT_ITS_OWN)
        self._lands(claim)

    def _check_compartments(self) -> None:
        given = [(row["subject"], row["object"]) for row in self._created if row["kind"] == "membership"]
        due = {
            (r["key"], wall) for r in self._created if r["kind"] == "entity" for wall in self._compartments
        }
        _require(
            len(given) == len(due) and set(given) == due,
            "An agent's new entities lie in its own compartments, and it changes no other membership.",
        )

    def _check_sight(self) -> None:
        """Asks the read rule, except about records that nothing could hide."""
        keys = [
            key
            for key in self._must_see
            if key > 0 and not self._is_signed_now(key) and not self._is_in_plain_sight(key)
        ]
        if keys:
            judged = View(
                self._session, self._agent, Audience(include_unreviewed=True, agent=self._agent)
            ).judged
            seen = (
                f"SELECT count(*) FROM {judged} WHERE withheld IS NULL AND {self._session.among('key', keys)}"
            )
            _require(self._session.value(seen) == len(keys), _UNSEEN)

    def _check_flow(self, row: Row) -> None:
        if row["kind"] == "citation":
            claim = self._rows[row["subject"]]
            _require(
                (claim["kind"] in PROPOSAL_KINDS and claim["object"] == row["object"])
                or all(
                    any(self._flows(source, end) for end in self._entities_of(claim))
                    for source in self._entities_of(self._rows[row["object"]])
                ),
                "That evidence may not flow to where the claim would land. Put the claim on an entity of "
                "your own.",
                "evidence",
            )
            return
        entities = self._entities_of(row)
        # One is enough: whoever reads a relation can read both of its ends.
        if not any(check_flow(self._inside, self._place_of(key)).allowed for key in entities):
            raise Breach(
                f"You may read {self._name_of(entities[0])} but not write to it, because data may not flow "
                "there from your compartments. Record this on an entity of your own instead: "
                "create_entities with the same name and your observations makes one."
            )
        held = self._stored.get(row["key"])
        is_linked = held and self._entities_of(held) == entities and not self._is_signed_now(row["key"])
        if row["kind"] == "relation" and not is_linked:
            start, end = map(self._place_of, entities)
            if not check_flow(start, end).can_connect:
                raise Breach(
                    f"No new link may join {' and '.join(map(self._name_of, entities))}, because a wall lies "
                    "between them. Leave this relation out, or ask a curator to add it."
                )

    def _check_words(self) -> None:
        """New words belong to the record that bears them, take no other's id, and hold no person's fields."""
        contents, new_ids = self._edit.contents, []
        _require(not contents or content_digests(contents) == contents["digest"].to_pylist())
        for row in self._after:
            held = self._stored[row["key"]]["content"]
            _require(row["content"] == held or row["content"] in self._written)
        for row in (*self._created, *self._after):
            _require(
                row["content"] not in self._written or self._written[row["content"]]["key"] == row["key"]
            )
        for number, written in self._written.items():
            row = self._rows.get(written["key"], {})
            _require(row.get("content") == number)
            earlier = self._words(self._stored[row["key"]]) if row["key"] > 0 else Content(written["id"])
            _require(written["id"] and written["id"] == earlier.id)
            _require(
                _curated(self._words(row)) == _curated(earlier),
                "Tier, trust and aliases are a person's to give. Leave them out.",
            )
            new_ids += [written["id"].lower()] * (row["key"] < 0)
        _require(len(set(new_ids)) == len(new_ids) and all(map(str.isascii, new_ids)))
        if chosen := sorted(set(new_ids).difference(map(str.lower, self._edit.minted))):
            _require(not keys_by_id(self._view, chosen))

    def _lands(self, claim: Row) -> None:
        """Notes that the agent must see what the claim is about, and be allowed to write there."""
        ends = [self._rows[claim[end]] for end in ("subject", "object") if claim[end]]
        _require(len(ends) == len(_MAY_SET[claim["kind"]] & {"subject", "object"}))
        _require(claim["kind"] == "entity" or claim["subject"])
        if claim["kind"] in PROPOSAL_KINDS:
            target = ends[1]
            _require(target["role"] == "claim" and target["kind"] not in PROPOSAL_KINDS, _UNSEEN)
            _require(claim["subject"] == self._entities_of(target)[0], _UNSEEN)
        else:
            _require(all(end["kind"] == "entity" for end in ends), _UNSEEN)
        self._must_see.update(end["key"] for end in ends)
        self._landings.append(claim)

    def _cites(self, citation: Row) -> None:
        _require(self._is_own_draft(citation["subject"]), _NOT_ITS_OWN)
        self._landings += [citation] * (citation["kind"] == "citation")

    def _is_own_draft(self, key: int) -> bool:
        """Before the edit or after it."""
        row = self._stored.get(key) or self._rows.get(key)
        if not row or row["approval"] != "unreviewed":
            return False
        return any(
            r["author"] == self._agent for r in (row, *self._signed_before[key], *self._signed_after[key])
        )

    def _is_signed_now(self, key: int) -> bool:
        was_author = any(r["author"] == self._agent for r in (self._stored[key], *self._signed_before[key]))
        return not was_author and any(each["key"] < 0 for each in self._signed_after[key])

    def _was_its_stand_in(self, key: int) -> bool:
        """Whether the agent has known a claim of its own by the id of that record."""
        own = (row for row in self._stored.values() if row["author"] == self._agent)
        return any(key in (row["key"], row["kind"] == "authorship" and row["object"]) for row in own)

    def _is_unguarded(self, row: Row) -> bool:
        ends = (row["expires"], row["lapses"] if row["approval"] == "unreviewed" else None)
        is_guarded = row["visibility"] == "restricted" or row["permeability"] == "closed"
        return row["status"] == LIVE and not is_guarded and all(e is None or e > self._now for e in ends)

    def _is_in_plain_sight(self, key: int) -> bool:
        row = self._stored[key]
        is_sole_author = row["author"] == self._agent and not self._signed_before[key]
        return (
            not (self._has_walls or self._is_limited)
            and row["role"] in ("claim", "placeholder")
            and (row["approval"] == "approved" or (row["approval"] == "unreviewed" and is_sole_author))
            and self._is_unguarded(row)
            and all(self._is_in_plain_sight(row[end]) for end in ("subject", "object") if row[end])
        )

    def _entities_of(self, row: Row) -> list[int]:
        if row["kind"] in PROPOSAL_KINDS:
            row = self._rows[row["object"]]
        return [row[end] for end in ("subject", "object") if row[end]] or [row["key"]]

    @cached_property
    def _inside(self) -> Place:
        return self._boundaries.place_of_reader(self._agent)

    def _place_of(self, entity: int) -> Place:
        return self._inside if entity < 0 else self._boundaries.place_of(entity, "")

    def _flows(self, source: int, target: int) -> bool:
        return source == target or check_flow(self._place_of(source), self._place_of(target)).allowed

    def _words(self, row: Row) -> Content:
        number = row["content"]
        if number in self._written:
            return Content._make(self._written[number][name] for name in Content._fields)
        return self._view.contents([number])[number]

    def _name_of(self, entity: int) -> str:
        row = self._rows[entity]
        return quoted(self._words(row if entity < 0 else self._stored[entity]).text)


def _signatures(rows: dict[int, Row]) -> defaultdict[int, list[Row]]:
    found = defaultdict(list)
    for row in rows.values():
        if row["kind"] == "authorship" and row["status"] == LIVE:
            found[row["subject"]].append(row)
    return found


def _is_marker(row: Row) -> bool:
    """A signature that is spent from the start. It only gives a claim its place in its author's order."""
    return bool(row["kind"] == "authorship" and row["key"] < 0 and row["status"] == RETIRED)


def _changed(before: Row, after: Row) -> set[str]:
    return {name for name, value in after.items() if value != before[name]}


def _without(terms: dict[str, int | None], author: str) -> dict[str, int | None]:
    return {name: term for name, term in terms.items() if name != author}


def _curated(content: Content) -> list[object]:
    """Of a claim's own fields, and of those that a proposal would set."""
    try:
        body = decode_body(content.body)
        return [fields.get(name) for fields in (body, body.get("fields", {})) for name in CURATED_FIELDS]
    except (ValueError, TypeError, AttributeError):
        raise Breach(_MALFORMED, "schema") from None

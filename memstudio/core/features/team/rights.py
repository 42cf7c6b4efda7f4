"""Which roles an edit needs. They follow from its rows: the kind that it claims can only add to them."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from memstudio.core.features.team import reads
from memstudio.core.features.team.soundness import differs, distinct, forged, numbers_in
from memstudio.core.model import times
from memstudio.core.model.actors import CO_ACCESS
from memstudio.core.model.chain import Event
from memstudio.core.model.columns import equals
from memstudio.core.model.errors import RefusedError, RoleError
from memstudio.core.model.rows import CONTENT_COLUMNS, KEY_COLUMNS, LIVE, STATE_COLUMNS, VOID
from memstudio.core.model.team import ROLES, Member, Role
from memstudio.core.model.vocabulary import KINDS, PROPOSAL_KINDS
from memstudio.core.store.edit import Edit
from memstudio.core.store.history import read_events
from memstudio.core.store.team.withholding import Withheld
from memstudio.core.store.view import View


class Need(NamedTuple):
    doing: str
    roles: tuple[Role, ...]
    """Any one of them is enough."""


_READ = Need("Saving that", ROLES)
_DECIDE = Need("Deciding or editing a claim", ("reviewer",))
_DRAFT = Need("Changing an imported claim that waits for review", ("reviewer", "maintainer"))
"""A maintainer does that only by importing, or by taking an import back."""
_IMPORT = Need("Importing", ("maintainer",))
_EXPORT = Need("Exporting, or saving a snapshot or a backup,", ("maintainer",))
_CASE = Need("Writing a case file", ("auditor",))
_WALLS = Need("Changing compartments, permeability or agents", ("curator",))
_RESHAPE = Need("Merging, moving or reverting claims", ("curator",))
_ADMIN = Need("Changing the settings", ("admin",))
_FOREIGN = Need("Restoring records that this history never held", ("admin",))

_BY_RECORD = {
    **dict.fromkeys(("reinforcement", "filter", "query"), _READ),
    **dict.fromkeys(("supersession", "coexistence", "distinction"), _DECIDE),
    **dict.fromkeys(("citation", "authorship", "pinned_lines"), _DECIDE),
    **dict.fromkeys(("compartment", "actor", "membership", "overlay", "dismissal"), _WALLS),
    **dict.fromkeys(("export", "profile"), _EXPORT),
    "copy": _READ,  # its event's kind says which it is
    "setting": _ADMIN,
}
_BY_EVENT = {
    **dict.fromkeys(("approve", "quarantine", "reopen", "revise"), _DECIDE),
    **dict.fromkeys(("merge", "consolidate", "revert"), _RESHAPE),
    **dict.fromkeys(("export", "snapshot", "backup", "restore"), _EXPORT),
    "import": _IMPORT,
    "case": _CASE,
    "setting": _ADMIN,
    "boundaries": _WALLS,
}
_DECISION = ("approval", "reason", "updated", "lapses")
_ON_THE_SIDE = {"pinned_lines", "export", "copy", "filter", "query"}
_PROVENANCE = ("author", "created", "inference", "origin", "role")
_CLOCKS_DIFFER = 300_000_000


def holds_at_any_head(edit: Edit) -> bool:
    """A decision or a record on the side holds while its own rows are unchanged, whatever else happened."""
    others = (name for name in STATE_COLUMNS if name not in _DECISION)
    adds_little = set(edit.created["kind"].unique().to_pylist()) <= _ON_THE_SIDE
    return adds_little and all(edit.before[name] == edit.after[name] for name in others)


def require_rights(view: View, edit: Edit, member: Member) -> None:
    for need in dict.fromkeys(_needs(view, edit)):
        member.require(need.roles, need.doing)
        if need is _WALLS and member.compartments:
            message = f"{need.doing} is not for a member who is limited to compartments."
            raise RoleError(message, need.roles, unlimited=True)


def require_within(edit: Edit, withheld: Withheld) -> None:
    """A limited member may neither change what is withheld from them, nor make something point at it."""
    rows = pa.concat_tables([edit.before, edit.after, edit.created])
    pointers = [numbers_in(edit.created, *CONTENT_COLUMNS)]
    pointers += [numbers_in(edit.after.filter(differs(edit, name)), name) for name in CONTENT_COLUMNS]
    if edit.target:  # it takes back what the server added too, and points only at what stood
        rows, pointers = rows.filter(equals(rows["role"], "claim")), pointers[:1]
    if (
        np.isin(numbers_in(rows, *KEY_COLUMNS), withheld.keys).any()
        or np.isin(np.concatenate(pointers), withheld.contents).any()
    ):
        raise outside()


def outside() -> RefusedError:
    return RefusedError("That reaches outside your compartments. Nothing was changed.", "compartments")


def kept_inside(view: View, edit: Edit, withheld: Withheld) -> Edit:
    """A limited member's new entities join their first compartment, or they would vanish from the copy."""
    new = pa.concat_tables([edit.created, edit.after.filter(_arrives(edit))])
    entities = new["key"].filter(pc.and_(equals(new["kind"], "entity"), equals(new["role"], "claim")))
    written = pa.concat_tables([edit.created, edit.after])
    placed = written.filter((pc.field("kind") == "membership") & (pc.field("status") == LIVE))
    inside = [numbers_in(placed, "subject"), *(view.boundaries.members[k] for k in withheld.compartments)]
    if not len(loose := np.setdiff1d(entities.to_numpy(), np.concatenate(inside))):
        return edit
    if not withheld.compartments:
        raise RefusedError("Your compartments were deleted. Ask the team's admin for others.", "compartments")
    draft = view.draft()
    draft.create_many(len(loose), None, kind="membership", subject=loose, object=withheld.compartments[0])
    return edit.creating(draft.created())


def _needs(view: View, edit: Edit) -> Iterator[Need]:
    original = read_events(view, [edit.target])[edit.target] if edit.target else None
    kind = (original or edit).kind
    for need in chain(_of_new_records(edit, view.actor), _of_changed_records(view, edit, original)):
        yield _DECIDE if need is _DRAFT and kind != "import" else need
    if not original:  # the server itself plans an undo or a redo
        yield from _of_changed_provenance(view, edit)
    yield _BY_EVENT.get(kind, _READ)


def _of_new_records(edit: Edit, actor: str) -> Iterator[Need]:
    if not edit.created:
        return
    rows, arriving = edit.created, edit.after["key"].filter(_arrives(edit))
    marks = {
        "is_imported": rows["origin"].is_valid(),
        "has_an_old_file": pc.greater(rows["origin"], 0),
        "is_own": pc.and_(equals(rows["author"], actor), _is_recent(rows, "created", "updated")),
        "is_a_suggestion": pc.and_(equals(rows["author"], CO_ACCESS), _is_recent(rows, "created")),
        "rests_on_new": pc.or_(pc.less(rows["subject"], 0), pc.is_in(rows["subject"], arriving)),
    }
    for row in distinct(rows, ["kind", "role", "approval"], marks):
        kind = row["kind"]
        if kind not in KINDS:
            comes_along = kind in ("membership", "citation") and row["rests_on_new"]
            yield _DRAFT if comes_along else _BY_RECORD[kind]
            if row["is_own"]:
                continue
            if kind == "citation" and comes_along and edit.kind == "import":
                yield _IMPORT
            elif kind in ("overlay", "reinforcement", "authorship"):
                yield _WALLS if kind == "overlay" else _RESHAPE
            else:
                yield _unless_forged(edit, "a new record has another author or time than yours")
        elif row["is_imported"]:
            yield (
                _unless_forged(edit, "a new claim names an earlier import")
                if row["has_an_old_file"]
                else _IMPORT
            )
            if row["role"] == "claim" and row["approval"] != "unreviewed":
                yield _DECIDE
        elif row["role"] != "bookkeeping" and (
            row["is_own"] or (row["is_a_suggestion"] and row["approval"] == "unreviewed")
        ):
            yield _DECIDE
        else:
            yield _unless_forged(edit, "a new claim has another author or time than yours")


def _of_changed_records(view: View, edit: Edit, original: Event | None) -> Iterator[Need]:
    before, after = edit.before, edit.after
    if not after:
        return
    was_void, is_void = (equals(side["status"], VOID) for side in (before, after))
    comes_or_goes = pc.or_(pc.xor(was_void, is_void), differs(edit, "role"))
    was_restricted = equals(before["visibility"], "restricted").fill_null(False)
    is_wider = pc.or_(was_restricted, equals(after["visibility"], "public").fill_null(False))
    marks = {
        "was": pc.if_else(was_void, "unreviewed", before["approval"]),
        "is_imported": pc.or_(before["origin"].is_valid(), after["origin"].is_valid()),
        "is_released": pc.and_not(pc.and_(differs(edit, "visibility"), is_wider), comes_or_goes),
        "is_deleted_or_revived": pc.and_not(differs(edit, "status"), comes_or_goes),
        "is_reshaped": _is_reshaped(view, edit),
        "moves_a_wall": differs(edit, "permeability"),
        "goes_with_its_entity": pc.is_in(after["subject"], after["key"].filter(comes_or_goes)),
    }
    for row in distinct(after, ["kind", "role", "approval"], marks):
        kind = row["kind"]
        if row["moves_a_wall"]:
            yield _WALLS
        if kind in KINDS:
            is_decided = row["role"] == "claim" and {row["was"], row["approval"]} != {"unreviewed"}
            is_draft = row["is_imported"] and not (
                is_decided or row["is_released"] or row["is_deleted_or_revived"]
            )
            yield _DRAFT if is_draft else _DECIDE
            is_an_import = (original or edit).kind == "import"
            if row["is_reshaped"] and kind not in PROPOSAL_KINDS and not (is_draft and is_an_import):
                yield _RESHAPE
        elif (
            kind == "membership" and original and (row["goes_with_its_entity"] or "ruled" in original.detail)
        ):
            yield _DRAFT
        else:
            yield _BY_RECORD.get(kind, _ADMIN)


def _is_reshaped(view: View, edit: Edit) -> pa.Array:
    """Whether a record moves to an entity behind other walls, or off one that goes, as in a merge."""
    before, after, found = edit.before, edit.after, np.zeros(len(edit.after), np.bool_)
    gone = after["key"].filter(pc.and_not(equals(after["role"], "claim"), equals(after["status"], LIVE)))
    for end in ("subject", "object"):
        if before[end] != after[end]:
            old, new = (side[end].fill_null(0).to_numpy() for side in (before, after))
            found |= (old != new) & np.isin(old, gone.to_numpy())
            for keys in (*view.boundaries.members.values(), *view.boundaries.settings.values()):
                found |= np.isin(old, keys) != np.isin(new, keys)
    return pa.array(found, pa.bool_())


def _of_changed_provenance(view: View, edit: Edit) -> Iterator[Need]:
    """Only an import, or whoever describes a placeholder, gives a record another author, file or date."""
    is_redated = pc.and_not(differs(edit, "updated"), _is_recent(edit.after, "updated"))
    is_rewritten = pc.or_(differs(edit, *_PROVENANCE), _arrives(edit))
    doubtful = pc.or_(is_rewritten, is_redated)
    if not (rows := edit.after.filter(doubtful)):
        return
    was, is_dated = edit.before.filter(doubtful), pc.invert(is_redated.filter(doubtful))
    marks = {
        "was": was["role"],
        "was_a_draft": pc.or_(equals(was["approval"], "unreviewed"), equals(was["status"], VOID)),
        "is_imported": pc.less(rows["origin"], 0),
        "is_own": pc.and_(equals(rows["author"], view.actor), _is_recent(rows, "updated")),
        "is_rewritten": is_rewritten.filter(doubtful),
        "keeps_its_file": pc.or_(
            rows["origin"].is_null(), pc.invert(differs(edit, "origin").filter(doubtful))
        ),
        "keeps_its_author": pc.invert(differs(edit, "author", "created", "role").filter(doubtful)),
        "is_marked": pc.and_not(rows["inference"], differs(edit, "origin", "status").filter(doubtful)),
        "stood": reads.stood_before(view, rows, _PROVENANCE),
        "is_dated": pc.or_(is_dated, reads.stood_before(view, rows, ["updated"])),
    }
    for row in distinct(rows, ["kind", "role"], marks):
        is_only_edited = row["keeps_its_author"] and (row["is_marked"] or row["kind"] == "citation")
        if row["kind"] == "reinforcement":
            yield _READ if row["is_own"] else _RESHAPE
        elif row["is_imported"] and row["kind"] in KINDS and (row["was_a_draft"] or row["was"] != "claim"):
            yield _IMPORT
        elif row["was"] == "placeholder" and row["is_own"] and row["keeps_its_file"]:
            yield _DECIDE
        elif row["is_dated"] and (is_only_edited or not row["is_rewritten"]):
            yield _READ  # such as an approved proposal, which marks its claim as an inference
        elif row["is_dated"] and row["stood"]:
            yield _RESHAPE
        else:
            yield _unless_forged(edit, "it changes a record's author, file or time")


def _unless_forged(edit: Edit, what: str) -> Need:
    if edit.kind != "restore":
        raise forged(f"{what}. Check this computer's clock")
    return _FOREIGN


def _arrives(edit: Edit) -> pa.Array:
    """Whether a record is as good as new: its creation had been undone, or it was only a placeholder."""
    before, after = edit.before, edit.after
    returns = pc.and_not(equals(before["status"], VOID), equals(after["status"], VOID))
    is_described = pc.and_(equals(before["role"], "placeholder"), equals(after["role"], "claim"))
    return pc.or_(returns, is_described.fill_null(False))


def _is_recent(rows: pa.Table, *columns: str) -> pa.Array:
    now = times.now()
    near = [abs(rows[name].fill_null(0).to_numpy() - now) <= _CLOCKS_DIFFER for name in columns]
    return pa.array(np.logical_and.reduce(near), pa.bool_())

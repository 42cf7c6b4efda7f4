"""Whether an edit from a member's computer may be saved: it must be sound, current and theirs to make."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import pyarrow.compute as pc

from memstudio.core.features.team import reads
from memstudio.core.features.team.rights import (
    holds_at_any_head,
    kept_inside,
    outside,
    require_rights,
    require_within,
)
from memstudio.core.features.team.soundness import forged, require_numbered, require_sound
from memstudio.core.features.undo import reverse
from memstudio.core.model.errors import ConflictError
from memstudio.core.model.rows import STATE_COLUMNS
from memstudio.core.model.team import Member
from memstudio.core.store.edit import Edit
from memstudio.core.store.team.withholding import Withheld
from memstudio.core.store.view import View


class Admission(NamedTuple):
    edit: Edit
    """As it is to be saved."""
    finish: Callable[[], None] = lambda: None
    """The checks that remain. Call it before saving: meanwhile the copy can store what is likely to come."""


def admit(view: View, edit: Edit, member: Member, withheld: Withheld | None) -> Admission:
    if edit.base > view.seq:
        raise _behind()
    if edit.kind in ("undo", "redo"):
        if (planned := _reversal(view, edit.kind, withheld)).target != edit.target or planned.is_empty:
            raise (
                _behind() if edit.base < view.seq else forged("a person can take back only their last change")
            )
        require_rights(view, planned, member)
        return Admission(planned)
    require_numbered(view, edit)
    holds = holds_at_any_head(edit)
    if edit.base < view.seq and not holds:
        raise _behind()
    order = pc.sort_indices(edit.after["key"])
    edit = replace(edit, before=edit.before.take(order), after=edit.after.take(order), base=view.seq)
    if holds and not (withheld or edit.created or edit.contents):  # a plain decision

        def finish() -> None:
            _require_current(view, edit)
            require_rights(view, edit, member)

        require_sound(view, edit)
        return Admission(edit, finish)
    if withheld:
        require_within(edit, withheld)
    _require_current(view, edit)
    require_sound(view, edit)
    require_rights(view, edit, member)
    return Admission(kept_inside(view, edit, withheld) if withheld else edit)


def _require_current(view: View, edit: Edit) -> None:
    present = reads.present_rows(view, edit.after["key"].to_numpy())
    if present["seq"] != edit.before["seq"]:
        raise _behind()
    if any(present[name] != edit.before[name] for name in STATE_COLUMNS):
        raise forged("it misstates the records that it changes")


def _behind() -> ConflictError:
    return ConflictError("The team's history has moved on. Catch up, and plan the change again.", "behind")


def _reversal(view: View, kind: str, withheld: Withheld | None) -> Edit:
    """Planned here, so that it is exact, and takes in the records that a limited member's copy lacks."""
    try:
        edit = reverse(view, kind)
    except ConflictError:
        if withheld:  # the message could quote what is withheld
            raise outside() from None
        raise
    if withheld:
        require_within(edit, withheld)
    return edit

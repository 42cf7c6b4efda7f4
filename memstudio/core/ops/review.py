"""Deciding claims."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from memstudio.core.model.columns import equals, is_among
from memstudio.core.model.errors import InputError
from memstudio.core.model.rows import Content
from memstudio.core.model.texts import require_unicode
from memstudio.core.model.vocabulary import Approval
from memstudio.core.ops.editing import rewritten
from memstudio.core.ops.targets import Target, Targets, summarise, target_rows
from memstudio.core.store.edit import Draft, Edit
from memstudio.core.store.view import View

_EVENT_KINDS = {"approved": "approve", "quarantined": "quarantine", "unreviewed": "reopen"}


def decide(view: View, targets: Targets, approval: Approval, reason: str) -> Edit:
    rows = _claims_only(target_rows(view, targets, becoming=approval))
    rows = rows.filter(_differs(view, rows, approval, reason))
    draft = view.draft()
    draft.change(rows, approval=approval, reason=_write_reason(draft, reason))
    ends = _ends_of(view, rows) if approval == "approved" else None
    implied = 0 if ends is None else _approve_entities(draft, ends)
    return draft.finish(_EVENT_KINDS[approval], implied=implied, **summarise(view, rows, ends))


def revise(view: View, target: Target, fields: Mapping[str, Any], reason: str) -> Edit:
    """Edits a claim and approves the result, as one event."""
    row = _claims_only(target_rows(view, target, becoming="approved"))
    draft = view.draft()
    changes = rewritten(view, draft, row, fields)
    if not changes:
        return decide(view, target, "approved", reason)
    draft.change(row, **changes, approval="approved", reason=_write_reason(draft, reason))
    state = row.to_pylist()[0] | changes
    ends = view.rows([state[end] for end in ("subject", "object") if state[end]])
    return draft.finish("revise", implied=_approve_entities(draft, ends), **summarise(view, row, ends))


def _claims_only(rows: pa.Table) -> pa.Table:
    if "placeholder" in rows["role"].unique().to_pylist():
        raise InputError(
            "A placeholder is not a claim. Decide the relation that names it, or describe it first."
        )
    return rows


def _differs(view: View, rows: pa.Table, approval: str, reason: str) -> pa.Array:
    """Which rows the decision would change: those in another state, and those given a new reason."""
    other_state = pc.invert(equals(rows["approval"], approval))
    if not reason:
        return other_state
    reasons = view.contents(rows["reason"].drop_null().unique().to_pylist())
    same = [number for number, given in reasons.items() if given.text == reason]
    return pc.or_(other_state, pc.invert(is_among(rows["reason"], same)))


def _write_reason(draft: Draft, reason: str) -> int | None:
    return draft.write(Content(text=require_unicode(reason))) if reason else None


def _ends_of(view: View, rows: pa.Table) -> pa.Table:
    ends = {key for end in ("subject", "object") for key in rows[end].unique().to_pylist() if key}
    others = ends.difference(rows["key"].to_pylist())
    return view.rows(list(others)) if others else rows.slice(0, 0)


def _approve_entities(draft: Draft, entities: pa.Table) -> int:
    """An approved claim about an unreviewed entity would stay hidden, so the entity is approved with it."""
    waiting = pc.and_(equals(entities["approval"], "unreviewed"), equals(entities["role"], "claim"))
    implied = entities.filter(waiting)
    draft.change(implied, approval="approved", reason=None)
    return len(implied)

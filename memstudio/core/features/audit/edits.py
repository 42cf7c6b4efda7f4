"""Taking back, or quarantining, a whole blast radius in one event."""

from hashlib import sha256

import pyarrow as pa
import pyarrow.compute as pc

from memstudio.core.features.audit.model import Origin
from memstudio.core.features.audit.reads.blast_radius import (
    OWN_CLAIM,
    blast_radius,
    placements_to_void,
    versions_to_restore,
)
from memstudio.core.model.columns import equals
from memstudio.core.model.errors import ConflictError
from memstudio.core.model.rows import LIVE, RETIRED, VOID, Content
from memstudio.core.model.strings import require_unicode
from memstudio.core.store.edit import Edit
from memstudio.core.store.system_records import own_rows
from memstudio.core.store.view import View

_PUT_BACK = ("content", "origin", "line", "author", "inference")
"""Not visibility or permeability, which a curator may have tightened since."""


def revert(
    view: View, origin: Origin, quarantine: bool, reason: str, revision: str | None, newer_than: int | None
) -> Edit:
    radius, draft = blast_radius(view, origin, quarantine), view.draft()
    shown = radius
    if origin.author and newer_than is not None:  # An agent that has gone wrong may well be writing still.
        later = pc.and_(pc.greater(radius["key"], pa.scalar(newer_than)), equals(radius["why"], OWN_CLAIM))
        shown = radius.filter(pc.invert(later))
    if revision is not None and revision != revision_of(shown):
        raise ConflictError("The blast radius has changed since it was shown. Look at it again.")
    removed, restored, quarantined = (
        own_rows(view, radius["key"].filter(equals(radius["action"], action)).to_pylist()).sort_by("key")
        for action in ("remove", "restore", "quarantine")
    )
    why = require_unicode(reason) or ("In the blast radius of a bad source" if quarantined else "")
    number = draft.write(Content(text=why)) if why else None
    # What an import or an agent wrote may arrive again once it is mended. A named source may not.
    draft.change(removed, status=VOID if origin.source is None else RETIRED)
    draft.change(quarantined, approval="quarantined", reason=number, lapses=None)
    earlier = versions_to_restore(view, radius)
    is_reworded = pc.not_equal(restored["content"], earlier["content"])
    stays = pc.and_(is_reworded, equals(restored["approval"], "quarantined"))
    decision = {
        name: pc.if_else(stays, restored[name], earlier[name]) for name in ("approval", "reason", "lapses")
    }
    draft.change(restored, status=LIVE, **{name: earlier[name] for name in _PUT_BACK}, **decision)
    left = 0
    if not quarantine:
        placements = placements_to_void(view, origin, radius)
        draft.change(placements, status=VOID)
        left = len(placements.filter(equals(placements["kind"], "membership")))
    counts = {"removed": len(removed), "restored": len(restored), "quarantined": len(quarantined)}
    spared = len(radius) - sum(counts.values())
    return draft.finish(
        "revert", claims=sum(counts.values()), spared=spared, left=left, target=None, **counts
    )


def revision_of(radius: pa.Table) -> str:
    return sha256(repr(radius.select(["key", "action", "back"]).to_pydict()).encode()).hexdigest()

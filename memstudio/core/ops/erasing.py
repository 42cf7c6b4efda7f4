"""The event that records an erasure."""

import pyarrow as pa
import pyarrow.compute as pc

from memstudio.core.model.columns import equals
from memstudio.core.model.rows import RETIRED, Content
from memstudio.core.ops.editing import retire_rows
from memstudio.core.store.edit import Edit
from memstudio.core.store.erasing import Purge
from memstudio.core.store.own_records import own_rows
from memstudio.core.store.view import View


def record_erasure(view: View, purge: Purge, replacements: pa.Table, reason: str) -> Edit:
    """Each erased claim gets a new version, even a retired one, so that no undo brings its husk back."""
    draft, rows = view.draft(), own_rows(view, purge.doomed)
    claims = rows.filter(pc.is_valid(rows["role"]))
    draft.change(claims, status=RETIRED)
    retire_rows(view, draft, view.rows(sorted(purge.husks)))
    if reason:
        draft.write(Content(text=purge.giveaways.scrub(reason)))
    digests = zip(replacements["content"].to_pylist(), replacements["digest"].to_pylist(), strict=True)
    return draft.finish(
        "erase",
        claims=len(claims.filter(equals(claims["role"], "claim"))) or len(claims),
        copies=len(purge.copies),
        keys=[*claims["key"].to_pylist(), *sorted(purge.copies)],
        contents={str(number): digest.hex() for number, digest in digests},
    )

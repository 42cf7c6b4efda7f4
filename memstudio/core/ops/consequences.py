"""Carrying out an agent's edit or deletion, once a person has approved it."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from memstudio.core.model.bodies import decode_body
from memstudio.core.model.columns import equals
from memstudio.core.model.rows import RETIRED
from memstudio.core.ops.editing import retire_rows, rewritten
from memstudio.core.ops.failed_gates import quarantine_after_edit
from memstudio.core.store.edit import Draft
from memstudio.core.store.evidence import citation_rows
from memstudio.core.store.view import View


def carry_out(view: View, draft: Draft, proposals: pa.Table) -> int:
    """A proposal that has been carried out leaves the queue. Counts what failed Gates took with them."""
    if not proposals:
        return 0
    is_deletion = equals(proposals["kind"], "deletion")
    retire_rows(view, draft, view.rows(proposals["object"].filter(is_deletion).to_pylist()))
    edits = proposals.filter(pc.invert(is_deletion))
    contents = view.contents(edits["content"].to_pylist())
    fallen = 0
    for proposal in edits.to_pylist():
        target, fields = (
            view.rows([proposal["object"]]),
            decode_body(contents[proposal["content"]].body)["fields"],
        )
        # An agent may use a name that exists behind a wall, so a namesake is no reason to refuse.
        if changes := rewritten(view, draft, target, fields, distinct=False):
            draft.change(target, **changes, inference=True)
            fallen += quarantine_after_edit(view, draft, target, changes["content"])
            evidence = citation_rows(view.session, view.records, [proposal["key"]])
            is_source = [source != proposal["object"] for source in evidence["object"].to_pylist()]
            draft.change(evidence.filter(pa.array(is_source, pa.bool_())), subject=proposal["object"])
    draft.change(proposals, status=RETIRED)
    return fallen


def rivals(proposals: pa.Table) -> Iterator[int]:
    """Those that are about the same claim as an earlier one, which would make them stale."""
    targets: set[int] = set()
    for key, target in sorted(
        zip(proposals["key"].to_pylist(), proposals["object"].to_pylist(), strict=True)
    ):
        if target in targets:
            yield key
        targets.add(target)

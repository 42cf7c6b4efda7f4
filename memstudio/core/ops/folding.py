"""Deciding a cluster of copies as one event."""

from collections.abc import Collection, Sequence

import pyarrow as pa

from memstudio.core.model.clusters import Cluster, Copy, Wording
from memstudio.core.model.errors import ConflictError, InputError, RefusedError
from memstudio.core.model.rows import RETIRED, Content
from memstudio.core.model.texts import quoted
from memstudio.core.model.vocabulary import PROPOSAL_KINDS, Approval
from memstudio.core.ops.failed_gates import quarantine_for_approved
from memstudio.core.ops.review import decide
from memstudio.core.ops.targets import ends_of, summarise
from memstudio.core.store.edit import Draft, Edit
from memstudio.core.store.evidence import citation_rows, citations, has_citations
from memstudio.core.store.finding import claims_touching
from memstudio.core.store.view import View

_Shown = list[tuple[Wording, Copy]]


def decide_cluster(
    view: View, cluster: Cluster, approval: Approval, leave_out: Collection[str], reason: str
) -> Edit:
    shown = _taken_in(cluster, leave_out)
    rows = _unchanged_rows(view, shown)
    if approval == "approved":
        _require_same_surroundings(view, cluster, rows)
    return decide(view, [copy.id for _, copy in shown], approval, reason)


def fold(view: View, cluster: Cluster, claim: str | None, leave_out: Collection[str]) -> Edit:
    """Approves one copy and retires the others. What rested on those now rests on the one that is kept."""
    wording, chosen = _choose(cluster, claim, leave_out)
    kept = _unchanged_rows(view, [(wording, chosen)])
    spare = _unchanged_rows(view, [each for each in _taken_in(cluster, leave_out) if each[1] != chosen])
    _require_same_readers(view, pa.concat_tables([kept, spare]))
    draft, ends = view.draft(), ends_of(view, kept)
    detail = summarise(view, kept, ends)
    if wording.approval != "approved":
        _require_same_surroundings(view, cluster, kept)
        implied = _where(
            ends, [(e["approval"], e["role"]) == ("unreviewed", "claim") for e in ends.to_pylist()]
        )
        approved = pa.concat_tables([kept, implied])
        draft.change(approved, approval="approved", reason=None, lapses=None)
        detail |= {"implied": len(implied), "fallen": quarantine_for_approved(view, draft, approved)}
    keys = spare["key"].to_pylist()
    draft.change(spare, status=RETIRED)
    moved = _move_dependents(view, draft, keys, chosen.key)
    _move_evidence(view, draft, keys, chosen)
    return draft.finish("fold", retired=len(spare), moved=moved, **detail)


def still_stands(view: View, cluster: Cluster) -> bool:
    """Whether all of its copies wait as they did when it was found."""
    try:
        _unchanged_rows(view, _taken_in(cluster, ()))
    except ConflictError:
        return False
    return True


def _listed(wordings: Sequence[Wording]) -> _Shown:
    return [(wording, copy) for wording in wordings for copy in wording.copies]


def _taken_in(cluster: Cluster, leave_out: Collection[str]) -> _Shown:
    shown, left = _listed(cluster.wordings), {each.lower() for each in leave_out}
    if strangers := left - {copy.id.lower() for _, copy in shown}:
        raise InputError(
            f"{quoted(min(strangers))} is not a waiting claim of this cluster. Leave out one that it lists."
        )
    if len(left) == len(shown):
        raise InputError("Every claim of the cluster is left out. Take at least one back in.")
    return [each for each in shown if each[1].id.lower() not in left]


def _choose(cluster: Cluster, claim: str | None, leave_out: Collection[str]) -> tuple[Wording, Copy]:
    if cluster.suggested is None:
        raise RefusedError(
            "These claims are about different entities, so none can stand for the others. Approve or "
            "quarantine them together.",
            "family",
        )
    approved = [wording for wording in cluster.decided if wording.approval == "approved"]
    choices = _listed(approved) + _taken_in(cluster, leave_out)
    for wording, copy in choices:
        if claim is None or copy.id.lower() == claim.lower():
            return wording, copy
    raise InputError(
        f"{quoted(claim or '')} cannot be kept. Give the id of an approved claim of this cluster, or of a "
        "waiting one that is not left out."
    )


def _unchanged_rows(view: View, shown: _Shown) -> pa.Table:
    rows = view.rows([copy.key for _, copy in shown])
    columns = (rows[name].to_pylist() for name in ("key", "content", "approval"))
    present = {key: (content, approval) for key, content, approval in zip(*columns, strict=True)}
    for wording, copy in shown:
        content, approval = present.get(copy.key, (copy.revision, "retired"))
        if (content, approval) != (copy.revision, wording.approval):
            fate = "edited" if content != copy.revision else approval.replace("unreviewed", "reopened")
            raise ConflictError(f"{quoted(wording.text)} was {fate} after it was shown. Look again.")
    return rows


def _require_same_surroundings(view: View, cluster: Cluster, rows: pa.Table) -> None:
    """Approval takes in the claims' unreviewed entities and their evidence."""
    contents = [end["content"] for end in ends_of(view, rows).to_pylist() if end["approval"] == "unreviewed"]
    if has_citations(view.session):
        contents += citation_rows(view.session, view.records, rows["key"].to_pylist())["content"].to_pylist()
    if max(contents, default=0) > cluster.horizon:
        raise ConflictError(
            f"The entity or evidence of {quoted(cluster.text)} changed after it was shown. Look again."
        )


def _require_same_readers(view: View, rows: pa.Table) -> None:
    """Walls move without any change to a claim's content."""
    held = view.boundaries.holding(rows["key"].to_numpy())
    if len(set(zip(held, rows["permeability"].to_pylist(), strict=True))) > 1:
        raise ConflictError("These claims no longer have the same compartments and settings. Look again.")


def _move_dependents(view: View, draft: Draft, spare: list[int], kept: int) -> int:
    """Observations and relations move over. A proposal about a copy itself has nothing left to change."""
    resting, gone = claims_touching(view, spare), set(spare)
    is_moot = [row["kind"] in PROPOSAL_KINDS and row["object"] in gone for row in resting.to_pylist()]
    draft.change(_where(resting, is_moot), status=RETIRED)
    moving = _where(resting, [not moot for moot in is_moot])
    if not moving:
        return 0
    subjects, objects = (
        [kept if key in gone else key for key in moving[end].to_pylist()] for end in ("subject", "object")
    )
    words = view.contents(moving["content"].to_pylist())
    for row, subject, target in zip(moving.to_pylist(), subjects, objects, strict=True):
        if row["kind"] == "relation" and subject == target and row["subject"] != row["object"]:
            raise RefusedError(
                f"Two of these claims are linked by {quoted(words[row['content']].type)}, which keeping one "
                "would lose. Leave one of the two out, or retire that relation first.",
                "linked",
            )
    # New contents tell a later import, and whoever was shown these claims, that a person has moved them.
    old = [words[number] for number in moving["content"].to_pylist()]
    columns = {name: [getattr(content, name) for content in old] for name in Content._fields}
    contents = draft.write_many(len(moving), key=moving["key"], **columns)
    draft.change(moving, subject=subjects, object=objects, content=contents)
    return len(moving)


def _move_evidence(view: View, draft: Draft, spare: list[int], kept: Copy) -> None:
    """What cited a copy cites the kept claim, which gains the copies' sources. Stale citations stay put."""
    session = view.session
    if not spare or not has_citations(session):
        return
    keys = [*spare, kept.key]
    among = f"({session.among('subject', keys)} OR {session.among('object', keys)})"
    rows = session.table(f"FROM {citations(view.records, among)} ORDER BY key")
    gone, links = set(spare), rows.to_pylist()
    held = {(link["subject"], link["object"]) for link in links}
    for place, link in enumerate(links):
        claim, source = (kept.key if link[end] in gone else link[end] for end in ("subject", "object"))
        if link["verdict"] != "verified" or (claim, source) == (link["subject"], link["object"]):
            continue
        if claim == source or (claim, source) in held:
            draft.change(rows.slice(place, 1), status=RETIRED)
        else:
            held.add((claim, source))
            origin = kept.revision if source == kept.key else link["origin"]
            draft.change(rows.slice(place, 1), subject=claim, object=source, origin=origin)


def _where(rows: pa.Table, mask: list[bool]) -> pa.Table:
    return rows.filter(pa.array(mask, pa.bool_()))

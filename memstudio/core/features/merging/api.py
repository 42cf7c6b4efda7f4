"""`workspace.merges`: entities that are the same thing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from memstudio.core.analysis.impact import count_moved_connections
from memstudio.core.features.merging.edits import MergePlan, distinguish
from memstudio.core.features.merging.model import MergeResult, MergeSide, MergeSuggestion
from memstudio.core.features.merging.reads import distinctions, named_like, origins_of
from memstudio.core.features.merging.similar_names import find_similar_names
from memstudio.core.features.merging.suggestions import suggest_merges
from memstudio.core.model.canonical import canonical_sha256
from memstudio.core.model.errors import ConflictError
from memstudio.core.model.filters import at_most
from memstudio.core.model.flow import TITLES
from memstudio.core.model.progress import Progress, silent
from memstudio.core.model.records import Claim, Entity
from memstudio.core.model.results import Change
from memstudio.core.model.strings import counted, quoted
from memstudio.core.ops.access_changes import claim_impact
from memstudio.core.ops.repointing import Row, ends_of
from memstudio.core.ops.targets import Target
from memstudio.core.store.aliases import other_names
from memstudio.core.store.claims import fetch_claims
from memstudio.core.store.edit import Edit
from memstudio.core.store.find import find_claims, rows_with_words
from memstudio.core.store.network import read_network
from memstudio.core.store.store import Store, apply
from memstudio.core.store.view import View

_CLAIMS_SHOWN = 12
_TOKEN_LENGTH = 10
_ACCESS: dict[str, Callable[[Entity], str]] = {
    "Compartments differ": lambda entity: f"in {' and '.join(entity.compartments) or 'none'}",
    "Permeability differs": lambda entity: f"set to {TITLES[entity.permeability].lower()}",
    "Visibility differs": lambda entity: entity.visibility,
    "Approval differs": lambda entity: entity.approval,
    "Expiry differs": lambda e: f"kept until {e.expires_utc:%Y-%m-%d}" if e.expires_utc else "kept for good",
}


class Merges:
    def __init__(self, store: Store) -> None:
        self._store = store

    def suggest(self, *, limit: int = 0, progress: Progress = silent) -> list[MergeSuggestion]:
        """Pairs of entities that may be the same thing, the likeliest first. A `limit` of 0 means all."""
        most = at_most(limit)
        with self._store.read() as view:
            network, distinct = read_network(view), distinctions(view)
            aliases = [(key, alias) for key, names, _ in other_names(view) for alias in names]
            origins = origins_of(view, network.keys)
        return suggest_merges(network, aliases, distinct, origins, progress)[:most]

    def suggest_for(self, claim: Target) -> list[MergeSuggestion]:
        """The pairs that hold the entity which a claim is about. It is quick enough to ask for each claim."""
        with self._store.read() as view:
            found, _ = find_claims(view, [claim if isinstance(claim, str) else claim.id])
            (row,) = view.rows(found).to_pylist()
            entity = row["subject"] or row["key"]
            keys, names = zip(*named_like(view, entity), strict=True)
            if not any(0 in (pair.a, pair.b) for pair in find_similar_names(names)):
                return []
            network, distinct = read_network(view, keys), distinctions(view)
            origins = origins_of(view, network.keys)
        return suggest_merges(network, [], distinct, origins, silent, about=entity)

    def apply(
        self,
        keep: Target,
        others: Target | Sequence[Target],
        *,
        seen: str | None = None,
        dry_run: bool = False,
    ) -> MergeResult:
        """Merges `others` into `keep`, as one event. Their names and ids go on finding it.

        `keep` keeps its approval, visibility and compartments, and `impact` says what that shows to whom.
        `seen` comes from a dry run, and holds the merge to that plan.
        """
        several = [others] if isinstance(others, str | Claim) else others
        self._store.require_writable()
        if dry_run:
            with self._store.read() as view:
                return _account(MergePlan(view, keep, several))
        accounts = []

        def plan(view: View) -> Edit:
            merge = MergePlan(view, keep, several)
            accounts.append(_account(merge))
            if seen is not None and seen != accounts[-1].seen:
                raise ConflictError("The entities changed after the preview. Look at it again.")
            if refusal := merge.refusal():
                raise refusal
            return merge.edit

        change = apply(self._store, plan)
        return replace(accounts[-1], description=change.description, seq=change.seq)

    def dismiss(self, a: Target, b: Target) -> Change:
        """Remembers that the two are not the same, so that they are not suggested again."""
        return apply(self._store, lambda view: distinguish(view, a, b))


def _account(plan: MergePlan) -> MergeResult:
    sides, refusal = _sides(plan), plan.refusal()
    keep, *others = (side.entity for side in sides)
    moves = [
        (k, ends_of(plan.claims[k]), ends_of(r)) for k, r in plan.moved.items() if r["kind"] == "relation"
    ]
    boundaries = plan.view.boundaries
    opened = closed = 0
    # Between entities that lie alike, no connection changes what it carries.
    places = {boundaries.place_of(row["key"], "") for row in plan.entities}
    if moves and (len(places) > 1 or any(other.placeholder for other in others)):
        opened, closed = count_moved_connections(boundaries, moves)
    impact = claim_impact(plan.view, plan.edit, opened, closed)
    warnings = (*_differences_in_access(keep, others), *plan.warnings)
    # Not the claims that stay as they are, to which an agent may add one every second.
    touched = {*plan.moved, *plan.loops, *plan.heirs, *plan.heirs.values()}
    claims = (row for key, row in plan.claims.items() if key in touched)
    versions = [[row["key"], row["seq"]] for row in (*plan.entities, *claims)]
    return MergeResult(
        0 if refusal else plan.edit.detail["claims"],
        f"{'Cannot' if refusal else 'Would'} merge {counted(len(others), 'entity')} into {keep.name}",
        id=keep.id,
        impact=impact,
        sides=sides,
        notes=tuple(plan.notes),
        warnings=warnings,
        obstacle=str(refusal or ""),
        seen=canonical_sha256([versions, warnings, impact.sentences()])[:_TOKEN_LENGTH],
    )


def _sides(plan: MergePlan) -> tuple[MergeSide, ...]:
    ends = list({end for row in plan.claims.values() for end in ends_of(row) if end})
    names = {row["key"]: row["text"] for row in rows_with_words(plan.view, ends).to_pylist()}

    def words(row: Row) -> str:
        return (
            f"{names[row['subject']]} → {row['type']} → {names[row['object']]}"
            if row["object"]
            else row["text"]
        )

    sides = []
    for key, entity in fetch_claims(plan.view, [row["key"] for row in plan.entities]).items():
        assert isinstance(entity, Entity)
        notes, links = (
            [row for row in plan.claims.values() if row["kind"] == kind and key in ends_of(row)]
            for kind in ("observation", "relation")
        )
        first = (tuple(map(words, rows[:_CLAIMS_SHOWN])) for rows in (notes, links))
        sides.append(MergeSide(entity, next(first), next(first), len(notes), len(links)))
    return tuple(sides)


def _differences_in_access(keep: Entity, others: list[Entity]) -> Iterator[str]:
    for other in others:
        for title, describe in _ACCESS.items():
            is_only_a_name = other.placeholder and not (other.compartments and title.startswith("Comp"))
            if not (is_only_a_name or keep.placeholder) and describe(other) != describe(keep):
                yield (
                    f"{title}: {quoted(other.name)} is {describe(other)}, "
                    f"and {quoted(keep.name)} stays {describe(keep)}"
                )

"""The Review page's jobs."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from memstudio.core.features.batches.model import Group, Grouping
from memstudio.core.lookups import Lookups
from memstudio.core.model.errors import NotFoundError
from memstudio.core.model.filters import ClaimFilter, EntityFilter
from memstudio.core.model.progress import Progress
from memstudio.core.model.records import Claim, Observation, Relation
from memstudio.core.model.rows import Keys
from memstudio.core.workspace import Workspace
from memstudio.ui.jobs import is_large

if TYPE_CHECKING:
    from memstudio.core.features.checks.model import CheckSummary
    from memstudio.core.features.contradictions.model import ContradictionList
    from memstudio.core.features.duplicates.model import Clustering
    from memstudio.core.features.merging.model import MergeSuggestion
    from memstudio.core.features.suspicion.model import Ranking

MOST_GROUPS = 200
CARDS_SCORED = 300
"""Scoring a whole long queue would keep the workspace from the reviewer for a minute."""


@dataclass(frozen=True)
class SuspicionScores:
    ranking: Ranking
    keys: dict[str, int]
    """Of the scored claims, by id."""
    scored: frozenset[int]
    """The cards that they are on."""
    cards: Keys | None
    """The most suspicious first, if their order was asked for."""


def score_suspicion(
    nearby: list[int], ordered: ClaimFilter | None, workspace: Workspace, *, progress: Progress
) -> SuspicionScores:
    progress("Learning from decisions", 0, 0)
    lookups = Lookups(workspace)
    cards = lookups.queue.card_keys(ordered, "suspicion", progress) if ordered else None
    scored = frozenset(nearby if cards is None else [*nearby, *cards[:CARDS_SCORED].tolist()])
    ranking = lookups.queue.rank_cards([*scored])
    keys = {line.id: key for key, line in lookups.export.claim_lines(ranking.keys.tolist()).items()}
    return SuspicionScores(ranking, keys, scored, cards)


def check_repositories(workspace: Workspace, *, progress: Progress) -> CheckSummary | None:
    """None where the result could not be kept."""
    if workspace.moment or Lookups(workspace).is_read_only:
        return None
    return workspace.checks.run(progress=progress)


def find_duplicates(project: str | None, workspace: Workspace, *, progress: Progress) -> Clustering:
    """Like a pair in the other tabs, a cluster belongs to each project that has a part of it."""
    found = workspace.duplicates.find(progress=progress)
    if project is None:
        return found
    waiting = workspace.review.list(ClaimFilter(project=project), limit=0).items
    own = {item.claim.id for item in waiting}
    return replace(found, clusters=[c for c in found.clusters if any(copy.id in own for copy in c.copies)])


def suggest_merges(project: str | None, workspace: Workspace, *, progress: Progress) -> list[MergeSuggestion]:
    pairs = workspace.merges.suggest(progress=progress)
    if project is None:
        return pairs
    own = _entities_in(project, workspace)
    return [pair for pair in pairs if own & {pair.keep, pair.other}]


def find_contradictions(
    project: str | None, workspace: Workspace, *, progress: Progress
) -> ContradictionList:
    found = workspace.contradictions.list(limit=0, progress=progress)
    if project is None:
        return found
    own = _entities_in(project, workspace)
    pairs = [pair for pair in found.items if own & {*map(_subject_of, pair.claims)}]
    return replace(found, total=len(pairs), items=pairs)


def _entities_in(project: str, workspace: Workspace) -> set[str]:
    return {entity.id for entity in workspace.entities.list(EntityFilter(compartment=project))}


def _subject_of(claim: Claim) -> str:
    if isinstance(claim, Relation):
        return claim.from_
    return claim.entity if isinstance(claim, Observation) else claim.id


def find_groups(
    by: Grouping, project: str | None, workspace: Workspace, *, progress: Progress
) -> list[Group]:
    progress("Counting", 0, 0)
    return workspace.batches.groups(by, ClaimFilter(project=project), limit=MOST_GROUPS)


def count_tabs(
    tabs: Collection[str], project: str | None, workspace: Workspace, *, progress: Progress
) -> dict[str, int]:
    """What those tabs would list. Nothing on a large workspace, where each search takes seconds."""
    counters: dict[str, Callable[[], int]] = {
        "duplicates": lambda: sum(
            each.size for each in find_duplicates(project, workspace, progress=progress).clusters
        ),
        "contradictions": lambda: len(find_contradictions(project, workspace, progress=progress).items),
        "merge": lambda: len(suggest_merges(project, workspace, progress=progress)),
        "batches": lambda: len(find_groups("agent", project, workspace, progress=progress)),
    }
    return {} if is_large(workspace.status()) else {tab: counters[tab]() for tab in tabs if tab in counters}


def count_filters(present: Group, workspace: Workspace, *, progress: Progress) -> list[Group]:
    """The `present` filter, then the saved ones. Like any group, each leaves out what arrives later."""
    seq, lookups, groups = workspace.status().head.seq, Lookups(workspace), []
    named = [(present.title, present.where), *workspace.batches.filters().items()]
    for done, (name, where) in enumerate(named):
        progress("Counting", done, len(named))
        pinned = replace(where, until=min(where.until or seq, seq))
        try:
            groups.append(Group(name, lookups.queue.count(pinned), pinned))
        except NotFoundError:  # It names an entity that is gone, and must stay listed to be deleted.
            groups.append(Group(name, 0, replace(pinned, entities=None, ids=())))
    return groups

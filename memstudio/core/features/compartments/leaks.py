"""Claims that carry something past a wall which the flow rule would have stopped."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memstudio.core.analysis.flow_field import FlowField
from memstudio.core.features.compartments.mentions import Mentions
from memstudio.core.model.flow_arrays import Indices, Mask
from memstudio.core.model.flow_results import LeakKind
from memstudio.core.model.ontology import Ontology
from memstudio.core.model.ranges import spread

LEAK_KINDS: tuple[LeakKind, ...] = ("cites", "derives", "names", "formation")


class Dismissed(NamedTuple):
    """What a person has said is no leak, by key."""

    leaks: NDArray[np.int64]
    """A row for each: the claim, and the sealed entity."""
    names: NDArray[np.int64]


class Leaks(NamedTuple):
    """A row for each, in the order of `LEAK_KINDS`."""

    kind: NDArray[np.int64]
    claim: NDArray[np.int64]
    """Its key."""
    holder: NDArray[np.int64]
    sealed: NDArray[np.int64]
    """Nodes."""


def find_leaks(field: FlowField, mentions: Mentions, ontology: Ontology, dismissed: Dismissed) -> Leaks:
    """Nobody reads a quarantined claim and nothing crosses a closed connection, so neither is a leak."""
    network, rule = field.network, field.rule
    source, target = network.source, network.target
    standing = ~network.approvals.where("quarantined")
    edges = ~network.edge_approvals.where("quarantined") & standing[source] & standing[target]
    edges &= ~network.placeholder[source] & ~network.placeholder[target]
    deriving = network.verbs.where(
        *(v for v in network.verbs.words if ontology.standard_verb(v) == "derives_from")
    )
    derives = edges & deriving & rule.is_sealed_from(target, source) & (source != target)
    unformed = edges & ~rule.can_connect(source, target) & ~field.shut & ~derives

    escapes = rule.is_sealed_from(mentions.node, mentions.holder)
    escapes &= rule.is_sealed_from(mentions.node, mentions.other_holder)
    # A name that could as well mean a readable namesake gives nothing away.
    leaked = ~np.isin(mentions.mention, mentions.mention[~escapes])
    leaked &= standing[mentions.holder] & standing[mentions.other_holder]
    leaked &= mentions.by_id | ~np.isin(network.keys[mentions.node], dismissed.names)
    leaked &= ~_unread_placeholders(field, mentions, leaked)

    def rows(kind: LeakKind, where: Indices, *columns: Indices) -> NDArray[np.int64]:
        return np.stack([np.full(len(where), LEAK_KINDS.index(kind)), *(c[where] for c in columns)]).astype(
            np.int64
        )

    said, linked = (mentions.claim, mentions.holder, mentions.node), (network.relations, source, target)
    found = [
        rows("cites", np.flatnonzero(leaked & mentions.by_id), *said),
        rows("derives", np.flatnonzero(derives), *linked),
        rows("names", np.flatnonzero(leaked & ~mentions.by_id), *said),
        rows("formation", np.flatnonzero(unformed), *linked),
    ]
    leaks = Leaks(*np.concatenate(found, axis=1))
    stands = ~np.isin(_paired(leaks.claim, network.keys[leaks.sealed]), _paired(*dismissed.leaks.T))
    return Leaks(*(column[stands] for column in leaks))


def _paired(a: NDArray[np.int64], b: NDArray[np.int64]) -> NDArray[np.int64]:
    return a << 32 | b


def _unread_placeholders(field: FlowField, mentions: Mentions, among: Mask) -> Mask:
    """A placeholder is read only through a relation, so its name leaks only if one ends outside the wall."""
    network = field.network
    unread: Mask = (
        among & network.placeholder[mentions.holder] & (mentions.claim == network.keys[mentions.holder])
    )
    rows = np.flatnonzero(unread)
    if len(rows):
        ends = np.concatenate([network.source, network.target])
        order = np.argsort(ends, kind="stable")
        ends, others = ends[order], np.concatenate([network.target, network.source])[order]
        first, last = (np.searchsorted(ends, mentions.holder[rows], side) for side in ("left", "right"))
        owners, links = spread(first, last)
        row_of = rows[owners]
        unread[row_of[field.rule.is_sealed_from(mentions.node[row_of], others[links])]] = False
    return unread

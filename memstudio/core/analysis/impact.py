"""What a change of boundaries opens and closes, and for whom."""

import numpy as np

from memstudio.core.analysis.flow_field import FlowField
from memstudio.core.model.actors import CO_ACCESS, is_agent
from memstudio.core.model.flow_arrays import Mask
from memstudio.core.model.flow_results import OUTSIDE, Impact, ReaderImpact

_NAMES_SHOWN = 3


def assess(before: FlowField, after: FlowField) -> Impact:
    """Both are over the same network."""
    was, now = (np.stack([field.forward, field.backward]) for field in (before, after))
    actors = {*after.network.authors.words, *before.boundaries.actors, *after.boundaries.actors} - {CO_ACCESS}
    readers = (
        _reader_impact(before, after, reader) for reader in [OUTSIDE, *sorted(filter(is_agent, actors))]
    )
    return Impact(
        opened=int(np.count_nonzero((now & ~was).any(axis=0))),
        closed=int(np.count_nonzero((was & ~now).any(axis=0))),
        readers=[reader for reader in readers if reader.gains or reader.loses or reader.gains_later],
    )


def _reader_impact(before: FlowField, after: FlowField, reader: str) -> ReaderImpact:
    was, now, released = (
        _within_reach(before, reader),
        _within_reach(after, reader),
        _released_to(after, reader),
    )
    gained = np.flatnonzero(now & ~was & released)
    return ReaderImpact(
        reader=reader,
        gains=len(gained),
        loses=int(np.count_nonzero(was & ~now & released)),
        gains_later=int(np.count_nonzero(now & ~was & ~released)),
        exposed=[after.network.name(node) for node in gained[:_NAMES_SHOWN]],
    )


def _within_reach(field: FlowField, reader: str) -> Mask:
    """A placeholder in no compartment is only a word in its relation, and no wall keeps it from anyone."""
    free = field.network.placeholder & ~field.rule.is_bounded()
    return field.rule.readable_from(field.boundaries.actors.get(reader, ())) | free


def _released_to(field: FlowField, reader: str) -> Mask:
    network = field.network
    own_drafts = network.approvals.where("unreviewed") & network.authors.where(reader)
    return (network.approvals.where("approved") | own_drafts | network.placeholder) & ~network.guarded

"""What the map reads and writes. Internal, so it can change with the window."""

from dataclasses import dataclass

import numpy as np

from memstudio.core.analysis.flow_field import FlowField
from memstudio.core.analysis.leaks import LEAK_KINDS, Leaks, find_leaks
from memstudio.core.analysis.mentions import Mentions, find_mentions
from memstudio.core.model.boundaries import NO_KEYS, Boundaries
from memstudio.core.model.flow import check_flow
from memstudio.core.model.flow_arrays import Mask
from memstudio.core.model.flow_results import Leak
from memstudio.core.model.gravity import Gravities
from memstudio.core.model.network import Network
from memstudio.core.model.ontology import Ontology
from memstudio.core.model.progress import Progress, silent
from memstudio.core.model.records import Claim
from memstudio.core.model.results import Change
from memstudio.core.model.screens import Keys
from memstudio.core.model.texts import quoted
from memstudio.core.ops.boundaries import redraw
from memstudio.core.store.claims import fetch_claims
from memstudio.core.store.gravity import read_gravities
from memstudio.core.store.network import (
    Positions,
    read_claim_texts,
    read_network,
    read_positions,
    write_positions,
)
from memstudio.core.store.overlays import limited_agents, unknown_to
from memstudio.core.store.own_records import ontology_of
from memstudio.core.store.store import Store
from memstudio.core.workspace.writing import apply

_VERBS = {"names": "Names", "cites": "Cites", "derives": "Derives from"}


@dataclass(frozen=True, eq=False)
class Chart:
    seq: int
    network: Network
    boundaries: Boundaries
    positions: Positions
    """NaN for a node that has no place yet."""
    pinned: Mask
    fog: Positions
    """Where the entities stand that only its limit keeps from the viewer, or NaN. Nothing else of them."""


@dataclass(frozen=True, eq=False)
class Survey:
    """All that finding leaks needs. Slow to make; then quick for any boundaries over its own network."""

    network: Network
    boundaries: Boundaries
    mentions: Mentions
    ontology: Ontology

    def leaks(self, field: FlowField) -> Leaks:
        return find_leaks(field, self.mentions, self.ontology)


class Charting:
    def __init__(self, store: Store) -> None:
        self._store = store

    def chart(self) -> Chart:
        with self._store.read() as view:
            network = read_network(view)
            agent = view.audience and view.audience.agent
            unknown = unknown_to(view, agent) if agent and agent in limited_agents(view) else NO_KEYS
            fog = read_positions(view, unknown)[0] if len(unknown) else np.empty((0, 2), np.float32)
            return Chart(view.seq, network, view.boundaries, *read_positions(view, network.keys), fog)

    def boundaries(self) -> Boundaries:
        with self._store.read() as view:
            return view.boundaries

    def gravities(self) -> Gravities:
        with self._store.read() as view:
            return read_gravities(view)

    def survey(self, progress: Progress = silent) -> Survey:
        with self._store.read() as view:
            network, boundaries, texts = read_network(view), view.boundaries, read_claim_texts(view)
            ontology = ontology_of(view)
        return Survey(network, boundaries, find_mentions(network, texts, progress), ontology)

    def claims(self, keys: list[int]) -> dict[int, Claim]:
        with self._store.read() as view:
            return fetch_claims(view, keys)

    def describe_leaks(self, field: FlowField, leaks: Leaks, limit: int | None = None) -> list[Leak]:
        """In order. One whose claim was retired meanwhile is left out."""
        rows = np.column_stack(leaks)[:limit].tolist()
        claims = self.claims([row[1] for row in rows])
        return [_leak(field, claims[key], kind, *nodes) for kind, key, *nodes in rows if key in claims]

    def apply(self, base: Boundaries, wanted: Boundaries) -> Change:
        """Saves a draft as one event. Raises `ConflictError` if a wall or an agent changed since `base`."""
        return apply(self._store, lambda view: redraw(view, base, wanted))

    def save_positions(self, keys: Keys, positions: Positions, pinned: Mask) -> None:
        """They are kept in the workspace but not in its history."""
        self._store.write_aside(lambda session: write_positions(session, keys, positions, pinned))


def _leak(field: FlowField, claim: Claim, kind: int, holder: int, sealed: int) -> Leak:
    name, other = LEAK_KINDS[kind], field.place(sealed)
    verdict = check_flow(other, field.place(holder))
    if name == "formation":
        walls = verdict.formation_blocked_by
        reason = f"Crosses the wall of {' and '.join(walls)}, where no new link may form"
    else:
        own, crossed = verdict.layers[0].blocked_by, verdict.layers[1].blocked_by
        walls = crossed or own
        where = f"sealed in {' and '.join(crossed)}" if crossed else "sealed by its own setting"
        reason = f"{_VERBS[name]} {quoted(other.name)}, which is {where}"
    return Leak(name, claim.id, claim.text, field.network.name(holder), other.name, walls, reason)

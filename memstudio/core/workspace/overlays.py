"""`workspace.overlays`: what each agent knows, and limiting it to that."""

from collections.abc import Sequence
from typing import Any

from memstudio.core.model.overlays import Acquaintance, Overlay
from memstudio.core.model.results import Change
from memstudio.core.model.texts import several
from memstudio.core.ops import overlays
from memstudio.core.store.finding import find_claims
from memstudio.core.store.overlays import (
    limited_agents,
    overlay_rows,
    stances_of,
    stances_on,
)
from memstudio.core.store.recounting import briefs_of
from memstudio.core.store.store import Plan, Store
from memstudio.core.workspace.compartments import agent_named
from memstudio.core.workspace.redrawing import with_impact


class Overlays:
    """`claims` are entities, by id or name, and relations, by id. A change reports what it exposes."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, agent: str) -> Overlay:
        name = agent_named(agent)
        with self._store.read() as view:
            is_limited = overlay_rows(view, name)["subject"].null_count > 0
            stances = stances_of(view, name)
            briefs = briefs_of(view, [*stances])
        known = [
            Acquaintance(briefs[key].id, briefs[key].kind, briefs[key].text, **stance.model_dump())
            for key, stance in stances.items()
        ]
        return Overlay(name, is_limited, known)

    def holding(self, claim: str) -> list[Overlay]:
        """The overlay of each agent that knows the claim, cut down to that claim."""
        with self._store.read() as view:
            key = find_claims(view, [claim])[0][0]
            if not (stances := stances_on(view, key)):
                return []
            brief, limited = briefs_of(view, [key])[key], limited_agents(view)
        return [
            Overlay(agent, agent in limited, [Acquaintance(brief.id, brief.kind, brief.text, **dict(stance))])
            for agent, stance in stances.items()
        ]

    def limited(self) -> list[str]:
        """The agents that are limited to what they know."""
        with self._store.read() as view:
            return limited_agents(view)

    def add(
        self,
        agent: str,
        claims: Sequence[str],
        *,
        connections: bool = True,
        dry_run: bool = False,
        **stance: Any,
    ) -> Change:
        """Also sets `attitude` (-1 to 1), `familiarity` (0 to 1) and private `notes`.

        With `connections`, it also comes to know the relations between these and the entities that it knows.
        """
        name = agent_named(agent)
        return self._change(
            lambda view: overlays.acquaint(view, name, several(claims), stance, connections), dry_run
        )

    def remove(self, agent: str, claims: Sequence[str], *, dry_run: bool = False) -> Change:
        return self._change(
            lambda view: overlays.estrange(view, agent_named(agent), several(claims)), dry_run
        )

    def limit(self, agent: str, limited: bool = True, *, dry_run: bool = False) -> Change:
        return self._change(lambda view: overlays.limit(view, agent_named(agent), limited), dry_run)

    def _change(self, plan: Plan, dry_run: bool) -> Change:
        return with_impact(self._store, lambda view: (plan(view), None), dry_run)

"""Badges that say where a claim lies, and which way its data may flow."""

from collections.abc import Iterable

from memstudio.core.model.flow import TITLES
from memstudio.core.model.records import Claim, Entity, Relation
from memstudio.ui.widgets.badges import Tag

_OWN_FLOW = {
    "closed": "Its own setting lets no data in or out.",
    "osmotic_inward": "Its own setting lets data in, but none out.",
    "osmotic_outward": "Its own setting lets data out, but none in.",
}


def compartment_tags(names: Iterable[str]) -> list[Tag]:
    return [Tag(name, "accent", f"In the compartment {name}") for name in names]


def boundary_tags(claim: Claim) -> list[Tag]:
    """An entity's compartments, and the permeability of an entity or relation unless it is open."""
    if isinstance(claim, Entity):
        hint = _OWN_FLOW.get(claim.permeability)
        own = [Tag(TITLES[claim.permeability], "warning", hint)] if hint else []
        return [*compartment_tags(claim.compartments), *own]
    if not isinstance(claim, Relation) or claim.permeability == "open":
        return []
    if claim.permeability == "closed":
        return [Tag("Closed", "warning", "No data flows along this relation.")]
    forward = claim.permeability == "osmotic_outward"
    source, target = (claim.from_name, claim.to_name) if forward else (claim.to_name, claim.from_name)
    title = "Flows forward only" if forward else "Flows back only"
    return [Tag(title, "warning", f"Along this relation, data flows only from {source} to {target}.")]

"""The reads behind the list of claims. Call them inside a task."""

from contextlib import suppress
from typing import NamedTuple

from memstudio.core.model.errors import InputError, NotFoundError
from memstudio.core.model.filters import EntityFilter
from memstudio.core.model.records import Claim
from memstudio.core.model.tracing import Brief
from memstudio.core.workspace import Workspace
from memstudio.core.workspace.lookups import Lookups
from memstudio.ui.wording import dotted

_ENTITIES = 10
_CLAIMS = 300
_TRACED_FOR_RETIRED = 30


class Lead(NamedTuple):
    id: str
    text: str
    remark: str


class Leads(NamedTuple):
    title: str
    leads: list[Lead]
    remark: str = ""


def state_of(claim: Brief) -> str:
    return {"void": "taken back", "retired": "retired"}.get(claim.status, claim.approval or "placeholder")


def search(workspace: Workspace, text: str) -> Leads:
    """An exact id or name first, also a retired one; then names that hold the text, then observations."""
    lookups, found, remark = Lookups(workspace), [], ""
    try:
        found.append(_lead_of(workspace.audit.trace(text).claim))
    except NotFoundError:
        pass
    except InputError as namesakes:
        remark = str(namesakes)
    found += [
        Lead(row.id, row.name, dotted("entity", row.type)) for row in lookups.entities_named(text, _ENTITIES)
    ]
    keys = lookups.entity_keys(EntityFilter(query=text), "name", False)
    for row in lookups.entity_rows(keys[:_ENTITIES].tolist()).values():
        observations = workspace.entities.get(row.id, limit=_CLAIMS).observations
        saying = [each for each in observations if text.casefold() in each.text.casefold()]
        found += [Lead(each.id, each.text, dotted(row.name, each.approval)) for each in saying]
        if not saying:
            found.append(Lead(row.id, row.name, dotted("entity", row.type)))
    if len(keys) > _ENTITIES:
        remark = remark or f"From the first {_ENTITIES} of {len(keys):,} entities. Type more to narrow it."
    if not found:
        remark = (
            remark or "Nothing says that. A retired claim is found by its id, or its entity's whole name."
        )
    return Leads("Found", list({lead.id: lead for lead in found}.values()), remark)


def claims_on(workspace: Workspace, entity: str) -> Leads:
    """The entity, and what is or was said of it."""
    lineage = workspace.audit.trace(entity)
    leads = {lineage.claim.id: _lead_of(lineage.claim)}
    live = 0
    with suppress(NotFoundError):
        dossier = workspace.entities.get(entity, limit=_CLAIMS)
        live = dossier.total_observations + dossier.total_relations
        claims: list[Claim] = [*dossier.observations, *dossier.relations]
        leads |= {each.id: Lead(each.id, each.text, dotted(each.kind, each.approval)) for each in claims}
    # Only tracing tells of retired claims, and it takes the live ones first.
    if live < min(lineage.total_claims, _TRACED_FOR_RETIRED):
        traced = workspace.audit.trace(entity, claims=_TRACED_FOR_RETIRED).claims
        leads |= {each.claim.id: _lead_of(each.claim) for each in traced}
    rest = lineage.total_claims + 1 - len(leads)
    remark = f"{rest:,} more are found by their words or ids." if rest > 0 else ""
    name = lineage.claim.text
    # The title names the entity, which leaves its relations room for their other end.
    short = [lead._replace(text=lead.text.removeprefix(f"{name} → ")) for lead in leads.values()]
    return Leads(f"On {name}", short, remark)


def _lead_of(claim: Brief) -> Lead:
    return Lead(claim.id, claim.text, dotted(claim.kind, state_of(claim)))

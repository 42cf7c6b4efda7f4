"""An entity with what is said of it, and its history."""

from collections.abc import Sequence

from memstudio.core.model.errors import NotFoundError
from memstudio.core.model.filters import at_most
from memstudio.core.model.records import Claim, Entity, Observation, Relation
from memstudio.core.model.results import Dossier
from memstudio.core.store.claims import fetch_claims
from memstudio.core.store.entities import claim_keys_of
from memstudio.core.store.history import history_of
from memstudio.core.store.view import View

_HISTORY_LENGTH = 50


def read_dossier(view: View, key: int, limit: int, others: Sequence[int] = ()) -> tuple[Dossier, list[Claim]]:
    """Also gives other claims, since a second fetch would cost as much as the first."""
    observations = claim_keys_of(view, [key], "observation")
    relations = claim_keys_of(view, [key], "relation")
    listed = [each for keys in (observations, relations) for each in keys[: at_most(limit)].tolist()]
    claims = fetch_claims(view, [*{key, *listed, *others}])
    own = [claims.get(each) for each in listed]
    entity = claims.get(key)
    if not isinstance(entity, Entity):
        raise NotFoundError("That entity is no longer in the workspace.")
    dossier = Dossier(
        entity=entity,
        observations=[claim for claim in own if isinstance(claim, Observation)],
        relations=[claim for claim in own if isinstance(claim, Relation)],
        total_observations=len(observations),
        total_relations=len(relations),
        history=history_of(view, key, _HISTORY_LENGTH),
    )
    return dossier, [claims[each] for each in others if each in claims]

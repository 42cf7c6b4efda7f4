"""What `workspace.review.similar` does."""

from memstudio.core.features.search.api import Search, claim_meanings
from memstudio.core.features.similar.model import SimilarClaim, SimilarClaims
from memstudio.core.features.similar.ranking import CLOSE, best_matches
from memstudio.core.features.similar.reads import read_candidates
from memstudio.core.model.errors import InputError
from memstudio.core.model.records import Claim
from memstudio.core.store.claims import fetch_claims
from memstudio.core.store.comparable_claims import read_comparable
from memstudio.core.store.find import find_claims
from memstudio.core.store.store import Store
from memstudio.core.text.differing_words import differing_words

_NEAREST = 12


def similar_claims(store: Store, search: Search, target: str | Claim, most: int | None) -> SimilarClaims:
    with store.read() as view:
        (key,), _ = find_claims(view, [target if isinstance(target, str) else target.id])
        claim, comparable = fetch_claims(view, [key])[key], read_comparable(view, f"key = {key}")
    if not comparable:
        return SimilarClaims(claim, [])
    own, meanings = comparable[0], claim_meanings(search)
    near, advice, cosines = [], "", None
    if not own.verb:
        try:
            near, cosines = meanings.near_claim(own.home_name, own.text, _NEAREST), meanings.cosines
        except InputError as absence:
            advice = str(absence)
    with store.read() as view:
        found = read_candidates(view, own, near)
    matches = best_matches(own, found, most, cosines, near)
    with store.read() as view:  # Even if it has moved on: working out the past would hold up the reviewer.
        claims = fetch_claims(view, [match.other.key for match in matches])
    similar = [
        SimilarClaim(
            claims[other.key],
            other.home_name or other.text,
            why,
            round(score, 3),
            other.home == own.home != 0,
            (claims[other.key].provenance.created_utc, other.key) > (claim.provenance.created_utc, own.key),
            *differing_words(claims[other.key].text, claim.text),
        )
        for other, score, why in matches
        if other.key in claims
    ]
    would_help = bool(advice) and found.total > len(similar) and all(each.score < CLOSE for each in similar)
    return SimilarClaims(claim, similar, cosines is not None, would_help, advice if would_help else "")

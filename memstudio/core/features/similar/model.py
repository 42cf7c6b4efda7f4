"""What `review.similar` returns."""

from dataclasses import dataclass

from memstudio.core.model.records import Claim
from memstudio.core.text.differing_words import Span


@dataclass(frozen=True)
class SimilarClaim:
    claim: Claim
    entity: str
    """The name of the entity that it is about."""
    why: str
    score: float
    """From 0 to 1. It orders the claims, and is no probability."""
    same_entity: bool
    is_newer: bool
    """It came after the claim asked about, by date and then by arrival, so it may be what replaces."""
    differing: list[Span]
    """In `claim.text`, the words that the claim asked about lacks."""
    own_differing: list[Span]
    """In the `text` of the claim asked about, the words that this one lacks."""


@dataclass(frozen=True)
class SimilarClaims:
    claim: Claim
    similar: list[SimilarClaim]
    """Those on the same entity first, and then the best first."""
    by_meaning: bool = False
    """The embedding model was used as well as the words."""
    model_would_help: bool = False
    """The model is not installed, and words alone found nothing close."""
    advice: str = ""
    """How to get the model, if it would help."""

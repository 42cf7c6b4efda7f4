"""Whether a claim that was read again is still the one that the reviewer was shown."""

from memstudio.core.model.records import Claim, Proposal
from memstudio.ui.pages.review.sheet import Sheet


def is_same(one: Claim | None, other: Claim | None) -> bool:
    return bool(one and other and _version(one) == _version(other))


def takes_in_more(sheet: Sheet, latest: Claim | None, shown: Claim) -> bool:
    """What would be approved or deleted along with the claim has changed."""
    if latest is None or latest.surroundings <= shown.surroundings:
        return False
    return latest.kind == "deletion" or bool(sheet.implied_by([latest]))


def _version(claim: Claim) -> object:
    """All that a decision rests on."""
    return claim.revision, claim.approval, claim.evidence, isinstance(claim, Proposal) and claim.changes

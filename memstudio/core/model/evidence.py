"""What a claim rests on, and the hash by which a source is cited."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from memstudio.core.model.canonical import canonical_sha256

CitationStatus = Literal["verified", "changed", "quarantined", "retired"]


class Citation(BaseModel):
    """A source as it was cited, beside what it is now."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    source: str
    """The id of an entity or an observation."""
    entity: str
    entity_name: str
    """The source's entity: itself, or the one that it is about."""
    hash: str
    locator: str = ""
    cited_text: str
    current_text: str
    status: CitationStatus


def content_hash(text: str, word: str, summary: str) -> str:
    """Of what a claim says and nothing else, so that approving it leaves the hash as it is."""
    return canonical_sha256({"summary": summary, "text": text, "type": word})


def cited_text(text: str, word: str, summary: str) -> str:
    """All that `content_hash` covers, for a person to compare."""
    return text + (f" ({word})" if word else "") + (f": {summary}" if summary else "")

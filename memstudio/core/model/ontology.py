"""The standard's closed vocabularies, and how other words map onto them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

ENTITY_TYPES = (
    "Project", "Task", "ChecklistItem", "Proposal", "Result", "Instrument", "Dataset", "Run", "Artifact",
    "Gate", "Metric", "Claim", "Hypothesis", "Person", "Organization", "Tool", "Script", "File", "Mode",
    "Decision", "Pattern", "Context", "Policy", "Approval", "Standard",
)  # fmt: skip
VERBS = (
    "derives_from", "depends_on", "validates", "measures", "supports", "contradicts", "supersedes",
    "implements", "proposes", "results_in", "observes", "emits", "has_artifact", "authored_by",
    "approved_by", "located_in", "links_to", "mentions", "version_of", "owns",
)  # fmt: skip
FALLBACK_TYPE = "Context"
FALLBACK_VERB = "links_to"

TIER_TRUST = {
    "T0": 0.10, "T1": 0.35, "T2": 0.60, "T3": 0.66, "T4": 0.73,
    "T5": 0.79, "T6": 0.85, "T7": 0.90, "T8": 0.94, "T9": 0.99,
}  # fmt: skip
DEFAULT_TIER = "T0"

_TYPE_ALIASES = {
    "Organisation": "Organization", "Case": "Task", "Program": "Project",
    "Communication Signal": "Artifact", "Interaction Event": "Run", "Commitment Signal": "Decision",
    "Knowledge Artifact": "Artifact", "Temporal Context": "Context",
    "Event": "Run", "Signal": "Claim", "Memory": "Claim",
    "episodic": "Run", "semantic": "Claim", "procedural": "Pattern",
    "emotional": "Context", "sensory": "Context",
}  # fmt: skip
_VERB_ALIASES = {
    "PRECEDES": "links_to", "CAUSES": "results_in", "ENABLES": "supports", "RELATES_TO": "links_to",
    "REFINES": "derives_from", "ABSTRACTS": "derives_from", "EVOKES": "links_to", "REMINDS_OF": "links_to",
    "INVOLVES": "mentions", "ABOUT": "mentions", "LOCATED_AT": "located_in",
}  # fmt: skip


@lru_cache(maxsize=4096)
def fold(word: str) -> str:
    return re.sub(r"[\W_]+", "", word).casefold()


def _by_folded_spelling(standard: Iterable[str], aliases: Mapping[str, str]) -> dict[str, str]:
    return {fold(word): meaning for word, meaning in ({w: w for w in standard} | dict(aliases)).items()}


BUILT_IN_TYPES = _by_folded_spelling(ENTITY_TYPES, _TYPE_ALIASES)
BUILT_IN_VERBS = _by_folded_spelling(VERBS, _VERB_ALIASES)


@dataclass(frozen=True)
class Ontology:
    """Gives the standard equivalent of a word as written: the curator's alias, else a built-in one."""

    type_aliases: Mapping[str, str] = field(default_factory=dict)
    verb_aliases: Mapping[str, str] = field(default_factory=dict)

    def standard_type(self, written: str) -> str:
        return self.type_aliases.get(written) or BUILT_IN_TYPES.get(fold(written), FALLBACK_TYPE)

    def standard_verb(self, written: str) -> str:
        return self.verb_aliases.get(written) or BUILT_IN_VERBS.get(fold(written), FALLBACK_VERB)

"""A claim's fields as words, badges and neighbours."""

import json
from typing import Any

from memstudio.core.features.ledger.model import LedgerTerms, terms_in
from memstudio.core.model.actors import short_name
from memstudio.core.model.flags import FLAGS
from memstudio.core.model.ontology import TIER_TRUST
from memstudio.core.model.records import Claim, Entity, Relation, Source, Temporal
from memstudio.core.model.results import Dossier, HistoryEntry
from memstudio.core.model.strings import as_text, counted, shortened
from memstudio.core.model.times import from_datetime, parse_time
from memstudio.core.model.traits import LEDGER_FIELD, TRAITS, trait_of
from memstudio.core.model.vocabulary import DEFAULT_VISIBILITY
from memstudio.ui.widgets.badges import Tag, state_tags
from memstudio.ui.widgets.boundary_tags import boundary_tags
from memstudio.ui.widgets.neighbourhood import Neighbour
from memstudio.ui.wording import ago, dotted, exact_time, expiry

_MARKDOWN_FIELDS = {"section", "depth", "front_matter"}
PLACEHOLDER = Tag("Placeholder", "neutral", "Relations name it, but nobody has described it.")
_UNRATED = ("T0", TIER_TRUST["T0"])
_NEIGHBOURS_DRAWN = 8
_LONGEST_JSON = 400


def claim_tags(claim: Claim) -> list[Tag]:
    if isinstance(claim, Entity) and claim.placeholder:
        return [PLACEHOLDER, *boundary_tags(claim)]
    flags = [
        Tag(FLAGS[name].title, "warning" if name == "stale_evidence" else "danger", FLAGS[name].reason)
        for name in claim.flags
        if name in FLAGS
    ]
    if claim.lapses_utc:
        flags.append(Tag(expiry(claim.lapses_utc), hint="A draft waits only so long for review."))
    if is_failed_gate(claim):
        flags.append(Tag("Failed", "danger", "What it validates or what depends on it was quarantined."))
    states = state_tags(claim.approval, claim.ai_suggested)
    return [*states, *ledger_tags(claim), *boundary_tags(claim), *flags]


def ledger_tags(claim: Claim) -> list[Tag]:
    """A ledger entry's category and trigger words."""
    if (terms := _terms_of(claim)) is None:
        return []
    words = ", ".join(terms.triggers)
    hint = "A ledger entry: it is kept word for word, and never fades." + (words and f"\nTriggers: {words}")
    return [Tag(terms.category.capitalize() + (words and f": {words}"), "accent", hint)]


def plain_extra(claim: Claim) -> dict[str, Any]:
    """Its extra fields, without traits, a ledger entry's terms, and its context in a Markdown file."""
    placed = {name for name in TRAITS.get(claim.kind, ()) if trait_of(claim.extra, name) is not None}
    placed |= {LEDGER_FIELD} if _terms_of(claim) else set()
    placed |= _MARKDOWN_FIELDS if _is_from_markdown(claim) else set()
    return {name: value for name, value in claim.extra.items() if name not in placed}


def section_of(claim: Claim) -> str:
    """The headings that it stood under."""
    headings = claim.extra.get("section") if _is_from_markdown(claim) else None
    return " › ".join(map(str, headings)) if isinstance(headings, list) else ""


def _is_from_markdown(claim: Claim) -> bool:
    return (claim.source.path or "").lower().endswith((".md", ".mdc", ".markdown"))


def _terms_of(claim: Claim) -> LedgerTerms | None:
    return terms_in(claim.extra) if claim.kind == "observation" else None


def _figure(value: float | None, lead: str = "", style: str = "g") -> str:
    return "" if value is None else f"{lead}{value:{style}}"


def is_gate(claim: Claim) -> bool:
    return isinstance(claim, Entity) and claim.standard_type == "Gate"


def is_failed_gate(claim: Claim) -> bool:
    return is_gate(claim) and str(claim.extra.get("status")).lower() == "failed"


def brief_tags(claim: Claim) -> list[Tag]:
    """Where room is short, "AI-suggested" stands for unreviewed as well."""
    tags = claim_tags(claim)
    return tags[1:] if claim.ai_suggested and claim.approval == "unreviewed" else tags


def source_text(source: Source) -> str:
    """Such as "notes/memory.jsonl, line 14, commit 3f2a9c1d"."""
    line = "" if source.line is None else f"line {source.line}"
    commit = f"commit {source.commit[:8]}" if source.commit else ""
    others = (f"{name} {value}" for name, value in (source.model_extra or {}).items())
    return ", ".join(part for part in (source.uri, source.path, line, commit, *others) if part)


def period_text(temporal: Temporal | None) -> str:
    ends = {"since": temporal.since, "until": temporal.until} if temporal else {}
    return " ".join(f"{word} {moment}" for word, moment in ends.items() if moment)


def credit(claim: Claim) -> str:
    """Who made it, and where it was found or else when."""
    made = claim.provenance
    return dotted(
        ", ".join(map(short_name, (made.author, *claim.coauthors))),
        source_text(claim.source) or ago(made.updated_utc),
    )


def full_credit(claim: Claim) -> str:
    made = claim.provenance
    times = (f"Created {exact_time(made.created_utc)}", f"Updated {exact_time(made.updated_utc)}")
    return "\n".join(
        line for line in (made.author, *claim.coauthors, source_text(claim.source), *times) if line
    )


def describe_optional_fields(claim: Claim) -> str:
    """The optional fields of an observation or relation that have a value."""
    parts, lines = [], []
    if isinstance(claim, Relation):
        parts = [
            "" if claim.standard_rel == claim.rel else f"{claim.standard_rel} in the standard",
            _figure(claim.weight, "weight "),
            _figure(claim.valence, "valence ", "+g"),
            _figure(claim.strength, "strength "),
            period_text(claim.temporal),
        ]
        lines = [claim.notes]
    elif terms := _terms_of(claim):
        named, linked = len(terms.trigger_entities), len(terms.linked)
        parts = [
            _figure(terms.importance, "ledger entry of importance "),
            f"triggered by {counted(named, 'entity')}" * bool(named),
            f"bears on {counted(linked, 'entity')}" * bool(linked),
        ]
    parts.append(_figure(claim.confidence, "confidence "))
    ending = f"expires {exact_time(claim.expires_utc)}" if claim.expires_utc else ""
    reason = f"Reason: {claim.reason}" if claim.reason else ""
    lines = [section_of(claim), *lines]
    lines = [dotted(*parts, claim.visibility or "", ending), *lines, _extra_text(claim), reason]
    return "\n".join(line for line in lines if line)


def facts(entity: Entity) -> dict[str, str]:
    """By title, without those that are empty, or that nobody has set."""
    made = entity.provenance
    if entity.placeholder:
        return {"First named": exact_time(made.created_utc), "Id": entity.id}
    is_standard = entity.type == entity.standard_type
    named = {
        "Type": dotted(
            entity.type or "None", "" if is_standard else f"{entity.standard_type} in the standard"
        ),
        "Labels": ", ".join(entity.labels),
        "Approval": dotted(entity.approval.capitalize(), "inferred by an agent" if entity.inference else ""),
        "Tier": dotted(entity.tier, f"trust {entity.trust:g}") * ((entity.tier, entity.trust) != _UNRATED),
        "Salience": _figure(entity.salience),
        "Confidence": _figure(entity.confidence),
        "Modality": (entity.modality or "").capitalize(),
        "Visibility": entity.visibility.capitalize() * (entity.visibility != DEFAULT_VISIBILITY),
        "Expires": exact_time(entity.expires_utc) if entity.expires_utc else "",
        "Source": source_text(entity.source),
        "Author": made.author,
        "Also claimed by": ", ".join(entity.coauthors),
        "Created": exact_time(made.created_utc),
        "Updated": exact_time(made.updated_utc),
        "Branch": entity.branch * (entity.branch != "signals"),
        "Embedding": _json_text(entity.emb),
        "Extra": _extra_text(entity),
        "Id": entity.id,
        "Merged ids": ", ".join(entity.merged_ids),
    }
    return {title: text for title, text in named.items() if text}


def _json_text(value: object) -> str:
    return shortened(json.dumps(value, ensure_ascii=False) if value else "", _LONGEST_JSON)


def _extra_text(claim: Claim) -> str:
    """Without the fields that only repeat when it was made or updated."""
    shown = {from_datetime(claim.provenance.created_utc), from_datetime(claim.provenance.updated_utc)}
    fields = (
        f"{name}: {as_text(value)}"
        for name, value in plain_extra(claim).items()
        if not (isinstance(value, str) and parse_time(value) in shown)
    )
    return shortened(dotted(*fields), _LONGEST_JSON)


def byline(entry: HistoryEntry) -> str:
    return dotted(short_name(entry.actor), ago(entry.at))


def neighbours_of(dossier: Dossier) -> tuple[list[Neighbour], int]:
    """The relations that fit in the picture, and the number of those that do not."""
    entity = dossier.entity
    drawn: list[Neighbour] = []
    nodes: set[str] = set()
    loops = 0
    for relation in dossier.relations:
        outgoing = relation.from_ == entity.id
        other, name = (relation.to, relation.to_name) if outgoing else (relation.from_, relation.from_name)
        if other == entity.id:
            loops += 1
        elif other in nodes or len(nodes) < _NEIGHBOURS_DRAWN:
            nodes.add(other)
            missing = "placeholder_end" in relation.flags and not entity.placeholder
            unreviewed = relation.approval == "unreviewed"
            drawn.append(Neighbour(other, name, relation.rel, outgoing, unreviewed, missing))
    return drawn, dossier.total_relations - len(drawn) - loops

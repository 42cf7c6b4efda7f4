"""What the Review page says about claims."""

from collections.abc import Iterable

from memstudio.core.model.actors import short_name
from memstudio.core.model.flags import FLAGS
from memstudio.core.model.records import Claim, Entity, Relation
from memstudio.core.model.texts import quoted
from memstudio.core.model.vocabulary import Approval
from memstudio.ui.pages.review.sheet import Decision, Sheet, ends_of
from memstudio.ui.widgets.badges import AI_SUGGESTED, APPROVAL_TAGS, Tag
from memstudio.ui.wording import ago, dotted, plural

VERBS: dict[Approval, str] = {"approved": "Approve", "quarantined": "Quarantine", "unreviewed": "Reopen"}
SELECTED = Tag("Selected", "accent")
SKIPPED = Tag("Skipped")


def warning_tags(flags: Iterable[str], ai_suggested: bool) -> list[Tag]:
    tags = [
        Tag(FLAGS[flag].title, "warning" if flag == "placeholder_end" else "danger", FLAGS[flag].reason)
        for flag in flags
    ]
    return [*tags, AI_SUGGESTED] if ai_suggested else tags


def decision_tag(decision: Decision) -> Tag:
    tag = (
        Tag("Reopened", "warning") if decision.approval == "unreviewed" else APPROVAL_TAGS[decision.approval]
    )
    return Tag(f"{tag.text} · saved", tag.tone) if decision.saved else Tag(f"{tag.text} · saving…")


def kind_of(claim: Claim) -> str:
    return dotted(claim.kind, claim.type) if isinstance(claim, Entity) else claim.kind


def details_of(claim: Claim) -> str:
    """The words that are approved with a claim, beyond its one line."""
    if isinstance(claim, Entity):
        labels = f"Labels: {', '.join(claim.labels)}" if claim.labels else ""
        return "\n".join(part for part in (claim.summary, labels) if part)
    return claim.notes if isinstance(claim, Relation) else ""


def origin_of(claim: Claim) -> str:
    source = claim.source
    place = source.path or source.uri or ""
    line = f", line {source.line}" if place and source.line else ""
    return dotted(short_name(claim.provenance.author), ago(claim.provenance.created_utc), place + line)


def also_approves(implied: dict[str, str]) -> str:
    if not implied:
        return ""
    if len(implied) > 2:
        return f"also approves {plural(len(implied), 'unreviewed entity')}"
    noun = "entity" if len(implied) == 1 else "entities"
    return f"also approves the {noun} {' and '.join(map(quoted, implied.values()))}"


def hidden_with(sheet: Sheet, claim: Claim) -> str:
    """Says so if the claim leads to another entity that is quarantined."""
    for end, name in ends_of(claim).items():
        if end != sheet.entity.id and sheet.state_of(end) == "quarantined":
            return f"{quoted(name)} is quarantined, so this relation stays hidden even if it is approved."
    return ""

"""A claim's fields as words, badges and neighbours."""

from memstudio.core.model.actors import short_name
from memstudio.core.model.flags import FLAGS
from memstudio.core.model.records import Claim, Entity, Source, Temporal
from memstudio.core.model.results import Dossier, HistoryEntry
from memstudio.ui.widgets.badges import Tag, state_tags
from memstudio.ui.widgets.neighbourhood import Neighbour
from memstudio.ui.wording import ago, dotted

PLACEHOLDER = Tag("Placeholder", "neutral", "Relations name it, but nobody has described it.")
_NEIGHBOURS_DRAWN = 8


def claim_tags(claim: Claim) -> list[Tag]:
    if isinstance(claim, Entity) and claim.placeholder:
        return [PLACEHOLDER]
    flags = [Tag(FLAGS[name].title, "danger", FLAGS[name].reason) for name in claim.flags if name in FLAGS]
    return [*state_tags(claim.approval, claim.ai_suggested), *flags]


def source_text(source: Source) -> str:
    """Such as "notes/memory.jsonl, line 14, commit 3f2a9c1d"."""
    line = "" if source.line is None else f"line {source.line}"
    commit = f"commit {source.commit[:8]}" if source.commit else ""
    others = (f"{name} {value}" for name, value in (source.model_extra or {}).items())
    return ", ".join(part for part in (source.uri, source.path, line, commit, *others) if part)


def period_text(temporal: Temporal | None) -> str:
    ends = {"since": temporal.since, "until": temporal.until} if temporal else {}
    return " ".join(f"{word} {moment}" for word, moment in ends.items() if moment)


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

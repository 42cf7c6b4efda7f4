"""Finds what the records of a workspace make use of."""

from collections import Counter

from memstudio.core.features.in_use.model import Use
from memstudio.core.features.ledger.reads import IS_AN_ENTRY
from memstudio.core.model.vocabulary import DEFAULT_VISIBILITY
from memstudio.core.store.database import reads_file_of
from memstudio.core.store.kept_totals import Part, Total, add_difference
from memstudio.core.store.system_records import stored_settings
from memstudio.core.store.view import View

_HAS_A_TIER = """if(contains(body, '"tier":'), (body->>'$.tier') <> 'T0', false)"""
_IN_A_RECORD: dict[Use, str] = {
    "relations": "kind = 'relation'",
    "gravity": "kind = 'reinforcement'",
    "overlays": "kind = 'overlay'",
    "filters": "kind = 'filter'",
    "exports": "kind = 'export'",
    "visibility": f"role = 'claim' AND visibility <> '{DEFAULT_VISIBILITY}'",
    "ledger": f"content IN (SELECT content FROM words WHERE {IS_AN_ENTRY})",
    "tiers": f"kind = 'entity' AND content IN (SELECT content FROM words WHERE {_HAS_A_TIER})",
}


def _count_uses(part: Part) -> Counter[Use]:
    # A scan for each is quicker than one for all, since it skips the blocks that cannot match.
    live = f"{part.view.records} WHERE status = 'live'"
    counts = ", ".join(f"(SELECT count(*) FROM {live} AND {test})" for test in _IN_A_RECORD.values())
    found = part.view.session.rows(f"WITH words AS NOT MATERIALIZED (FROM {part.contents}) SELECT {counts}")
    return Counter(dict(zip(_IN_A_RECORD, found[0], strict=True)))


def _count_formats(part: Part) -> Counter[str]:
    origins = f"SELECT origin AS content, count(*) AS claims FROM {part.view.visible} GROUP BY origin"
    formats = f"SELECT type, sum(claims) FROM ({origins}) JOIN {part.contents} USING (content) GROUP BY type"
    return Counter(dict(part.view.session.rows(formats)))


_USES = Total(_count_uses, add_difference, ("visibility", "content"))
_FORMATS = Total(_count_formats, add_difference, ("origin",))


def used_by_records(view: View) -> dict[Use, bool]:
    counts = _USES.of(view)
    used = {use: counts[use] > 0 for use in _IN_A_RECORD}
    used["reads"] = reads_file_of(view.workspace).exists()
    used["gravity"] |= used["reads"] or "memory.half_life_days" in stored_settings(view)
    used["datasets"] = bool(view.session.value("SELECT 1 FROM contents WHERE type = 'kglite' LIMIT 1"))
    return used


def formats_that_came_in(view: View) -> list[str]:
    """The formats of the files that the claims came from, the most used first."""
    counts = _FORMATS.of(view)
    return sorted(counts, key=lambda name: (-counts[name], name or ""))

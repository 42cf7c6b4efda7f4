"""From matching claims to results, with words that come from the store and never from an index."""

from memstudio.core.model.bodies import decode_body
from memstudio.core.model.rows import Content
from memstudio.core.model.screens import Keys
from memstudio.core.model.searching import Hit, Match
from memstudio.core.model.vocabulary import APPROVALS
from memstudio.core.search.words import Term, matching_spans
from memstudio.core.store.searchable import Census
from memstudio.core.store.view import View

_MATCHES_SHOWN = 3
_BEFORE, _SNIPPET = 60, 240
_LONGEST_READ = 20_000


def by_entity(census: Census, claims: Keys, most: int | None) -> dict[int, list[int]]:
    """The first so many entities in the order of their best claims, each with its best few."""
    groups: dict[int, list[int]] = {}
    for claim, home in zip(claims.tolist(), census.homes[claims].tolist(), strict=True):
        if home not in groups and len(groups) == most:
            break
        if len(group := groups.setdefault(home, [])) < _MATCHES_SHOWN:
            group.append(claim)
    return groups


def describe_hits(
    view: View, census: Census, groups: dict[int, list[int]], terms: list[Term], loosely: bool
) -> list[Hit]:
    keys = [*{key for home, claims in groups.items() for key in (home, *claims)}]
    numbers = dict(zip(keys, census.contents[keys].tolist(), strict=True))
    contents = view.contents([*numbers.values()])
    hits = []
    for home, claims in groups.items():
        entity, matches = contents[numbers[home]], []
        for key in claims:
            words = contents[numbers[key]]
            kind = "entity" if key == home else "relation" if census.is_relation[key] else "observation"
            text, spans = _snippet(_own_text(kind, words), terms, loosely)
            if text and (spans or kind != "entity" or not terms):
                matches.append(Match(words.id, kind, text, spans, APPROVALS[census.approvals[key]]))
        spans = matching_spans(entity.text, terms, loosely=loosely)
        hits.append(
            Hit(entity.id, entity.text, entity.type, APPROVALS[census.approvals[home]], spans, matches)
        )
    return hits


def _own_text(kind: str, words: Content) -> str:
    if kind == "observation":
        return words.text
    body = decode_body(words.body)
    parts = (
        body.get("notes"),
        body.get("summary"),
        *(", ".join(body.get(name, ())) for name in ("aliases", "labels")),
    )
    return " · ".join(filter(None, parts))


def _snippet(text: str, terms: list[Term], loosely: bool) -> tuple[str, list[tuple[int, int]]]:
    spans = matching_spans(text[:_LONGEST_READ], terms, loosely=loosely) if terms else []
    if len(text) <= _SNIPPET:
        return text, spans
    start = max(min(spans[0][0] - _BEFORE, len(text) - _SNIPPET), 0) if spans else 0
    end, lead = start + _SNIPPET, "…" * (start > 0)
    shift = len(lead) - start
    return lead + text[start:end] + "…" * (end < len(text)), [
        (a + shift, min(b, end) + shift) for a, b in spans if a < end
    ]

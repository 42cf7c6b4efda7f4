"""From matching claims to results, with words that come from the store and never from an index."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from memstudio.core.model.bodies import decode_body
from memstudio.core.model.rows import Content
from memstudio.core.model.screens import Keys
from memstudio.core.model.searching import Hit, Match, Request, SearchResults
from memstudio.core.model.vocabulary import APPROVALS
from memstudio.core.search.fusion import MATCHES_SHOWN, Groups
from memstudio.core.search.matching import wanted_terms
from memstudio.core.search.meanings import Nearest
from memstudio.core.search.scopes import Scope, Scopes
from memstudio.core.search.words import Term, matching_spans
from memstudio.core.store.searchable import Census
from memstudio.core.store.view import View

_BEFORE, _SNIPPET = 60, 240
_LONGEST_READ = 20_000
_AT_ONCE = 1_000


@dataclass(frozen=True)
class Page:
    scopes: Scopes
    scope: Scope
    """In which the claims were found."""
    request: Request
    loosely: bool = False

    def by_entity(self, claims: Keys, most: int | None) -> Groups:
        """The first so many entities in the order of their best claims, each with its best few."""
        groups: Groups = {}
        for start in range(0, len(claims), _AT_ONCE):
            some = claims[start : start + _AT_ONCE]
            for claim, home in zip(some.tolist(), self.scope.census.homes[some].tolist(), strict=True):
                if home not in groups and len(groups) == most:
                    return groups
                if len(group := groups.setdefault(home, [])) < MATCHES_SHOWN:
                    group.append(claim)
        return groups

    def fill(
        self, groups: Groups, most: int | None, notes: list[str], near: Nearest | None = None
    ) -> SearchResults:
        """A claim that was changed or hidden while the search ran is left out."""
        likeness = np.zeros(len(self.scope.allowed) if near else 0)
        if near:
            likeness[near.keys] = near.likeness
        with self.scopes.store.read() as view:
            now = self.scopes.current(self.request.conditions)
            if now.allowed is not self.scope.allowed:
                groups = {
                    home: standing
                    for home, claims in groups.items()
                    if (standing := np.array(claims)[now.admits(np.array(claims), self.scope)].tolist())
                }
            shown = dict(islice(groups.items(), most))
            words = _words_of(view, now.census, shown)
        terms = wanted_terms(self.request)
        hits = [
            self._describe(now.census, words, terms, home, claims, likeness[claims].max() if near else 0)
            for home, claims in shown.items()
        ]
        return SearchResults(hits, len(groups) > len(shown), notes)

    def _describe(
        self,
        census: Census,
        words: dict[int, Content],
        terms: list[Term],
        home: int,
        claims: list[int],
        likeness: float,
    ) -> Hit:
        entity, matches = words[home], []
        for key in claims:
            kind = "entity" if key == home else "relation" if census.is_relation[key] else "observation"
            text, spans = _snippet(_own_text(kind, words[key]), terms, self.loosely)
            if text and (spans or likeness or kind != "entity" or not terms):
                matches.append(Match(words[key].id, kind, text, spans, APPROVALS[census.approvals[key]]))
        spans = matching_spans(entity.text, terms, loosely=self.loosely)
        approval = APPROVALS[census.approvals[home]]
        return Hit(
            entity.id, entity.text, entity.type, approval, spans, matches, round(float(likeness), 2) or None
        )


def _words_of(view: View, census: Census, groups: Groups) -> dict[int, Content]:
    keys = [*{key for home, claims in groups.items() for key in (home, *claims)}]
    numbers = census.contents[keys].tolist()
    contents = view.contents(numbers)
    return {key: contents[number] for key, number in zip(keys, numbers, strict=True)}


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

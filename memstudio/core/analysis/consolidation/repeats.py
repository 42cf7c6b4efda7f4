"""Observations and relations that repeat another with the same ends and the same readers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from memstudio.core.analysis.copies import group_copies
from memstudio.core.model import lexicon
from memstudio.core.model.clusters import Candidate
from memstudio.core.model.consolidation import Saying, Stock

_WORD = re.compile(r"\w+")
_COMMON = lexicon.ARTICLES | lexicon.AUXILIARIES | lexicon.PREPOSITIONS | lexicon.PRONOUNS | {"and"}
_STEM_LENGTH = 4
_TELLING_STEMS = 3


def find_repeats(sayings: Iterable[Saying], stock: Stock) -> Iterator[list[Saying]]:
    """Groups that say the same. The one to keep leads: the clearest of those that last longest."""
    scopes: dict[object, list[Saying]] = defaultdict(list)
    for saying in sayings:
        if saying.access:
            scopes[saying.subject, saying.object, saying.access].append(saying)
    for scope in scopes.values():
        if len(scope) > 1 and len(close := _worth_parsing(scope)) > 1:
            for group in group_copies(_candidate(saying, stock) for saying in close.values()):
                yield sorted((close[each.key] for each in group), key=lambda each: -lifetime(each.lapses))


def lifetime(lapses: int | None) -> float:
    return float("inf") if lapses is None else lapses


def _worth_parsing(scope: list[Saying]) -> Mapping[int, Saying]:
    """Parsing is slow, and a sentence that shares no word with any other is no rewording."""
    stems = [
        {word[:_STEM_LENGTH] for word in _WORD.findall(saying.words.lower()) if word not in _COMMON}
        for saying in scope
    ]
    shared = {stem for stem, uses in Counter(stem for some in stems for stem in some).items() if uses > 1}
    return {
        saying.key: saying
        for saying, some in zip(scope, stems, strict=True)
        if len(some) < _TELLING_STEMS or not some.isdisjoint(shared)
    }


def _candidate(saying: Saying, stock: Stock) -> Candidate:
    # A note may spell out the name of the entity that it was written on.
    home = stock.memories[stock.sayings[saying.key].subject].name
    return Candidate(
        saying.key, saying.id, 0, "", "approved", "relation" if saying.object else "observation",
        saying.words, saying.words, home, saying.subject, saying.object, saying.access,
    )  # fmt: skip

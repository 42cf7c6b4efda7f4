"""Observations and relations that repeat another with the same ends and the same readers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from memstudio.core.analysis.copies import group_copies
from memstudio.core.model import lexicon
from memstudio.core.model.clusters import Candidate
from memstudio.core.model.consolidation import Saying, Stock

_WORD = re.compile(r"[^\W_]+")
_EXCHANGEABLE = frozenset().union(
    lexicon.ARTICLES, lexicon.AUXILIARIES, lexicon.PREPOSITIONS, lexicon.PRONOUNS, lexicon.FILLERS
)
_STEM_LENGTH = 4
_MOST_UNSHARED = 2


def find_repeats(sayings: Iterable[Saying], stock: Stock) -> Iterator[list[Saying]]:
    """Groups that say the same. The one to keep leads: the clearest of those that last longest."""
    scopes: dict[object, list[Saying]] = defaultdict(list)
    for saying in sayings:
        if saying.access:
            scopes[saying.subject, saying.object, saying.access].append(saying)
    for scope in scopes.values():
        if len(scope) > 1 and len(close := _worth_parsing(scope, stock)) > 1:
            for group in group_copies(_candidate(saying, stock) for saying in close.values()):
                yield sorted((close[each.key] for each in group), key=lambda each: -lifetime(each.lapses))


def lifetime(lapses: int | None) -> float:
    return float("inf") if lapses is None else lapses


def _worth_parsing(scope: list[Saying], stock: Stock) -> Mapping[int, Saying]:
    """Parsing is slow, and a sentence that shares few telling words with the others is no rewording."""
    stems = [_telling_stems(saying.words, _home(saying, stock)) for saying in scope]
    shared = {stem for stem, uses in Counter(stem for some in stems for stem in some).items() if uses > 1}
    return {
        saying.key: saying
        for saying, some in zip(scope, stems, strict=True)
        if len(some - shared) <= _MOST_UNSHARED + len(some & shared)
    }


def _telling_stems(text: str, subject: str) -> set[str]:
    words = set(_WORD.findall(lexicon.OPENINGS.sub("", text, count=1).lower())) - _EXCHANGEABLE
    return {word[:_STEM_LENGTH] for word in words.difference(_WORD.findall(subject.lower()))}


def _home(saying: Saying, stock: Stock) -> str:
    """The name of the entity that it was written on, which a note may spell out."""
    return stock.memories[stock.sayings[saying.key].subject].name


def _candidate(saying: Saying, stock: Stock) -> Candidate:
    return Candidate(
        saying.key, saying.id, 0, "", "approved", "relation" if saying.object else "observation",
        saying.words, saying.words, _home(saying, stock), saying.subject, saying.object, saying.access,
    )  # fmt: skip

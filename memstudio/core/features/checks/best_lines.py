"""Ranking a repository's lines by how much they bear on a claim."""

import math
import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from heapq import nlargest
from typing import NamedTuple

from memstudio.core.features.checks.claim_terms import LONGEST_CLAIM, Term, telling_parts, terms_in, tokens_in
from memstudio.core.features.checks.context import LONGEST_LINE, indent_of, outline_of, what_follows
from memstudio.core.features.checks.dependencies import dependencies_in
from memstudio.core.features.checks.named_places import named_places, namesakes
from memstudio.core.features.checks.references import folder_of, references_in
from memstudio.core.features.checks.scripts import manifest_kind
from memstudio.core.features.checks.searched_text import SearchedText
from memstudio.core.features.checks.source_kinds import COMMENT, CONFIG, DEFINES, PROSE, TEST, definition_on
from memstudio.core.formats.tracked_text import TrackedText, lines_of
from memstudio.core.model.pins import Excerpt
from memstudio.core.model.strings import quoted
from memstudio.core.text.content_flags import content_flags_in

_MOST_EXCERPTS = 4
_MOST_FOR_A_BLOCK = 8
_MOST_PLACES = 4
_MOST_OUTLINES = 2
_MOST_MISSING = 8
_MOST_FILES = 40
_MOST_TRIES = 20
"""The best lines may all hold a secret, and so be left out."""
_NEAR = 2
_FILE = re.compile(r"/.*\.\w+$|\.(md|py|rs|go|tsx?|toml|ya?ml|sh)$")
_DEFINING_WORDS = ("def", "class", "function", "func", "fn", "struct", "type", "const", "interface")
_IMPORT = re.compile(r"\s*(import|from|use|pub use)\s|\s*\"?[\w./-]+\"?,?$")
_SENTENCE = re.compile(r"[\"'`]\w+ \w+ \w")
_OPENS = re.compile(r"([(\[=]|[=:] \{|^\s*[\w.\"'-]+:)\s*$")


class _Line(NamedTuple):
    path: str
    number: int
    text: str
    shares: dict[Term, float]
    """How fully it holds each term: less for one that is only nearby, or in the file's name."""
    factor: float
    settles: frozenset[Term]
    """The terms that it defines or sets. Only such a line is worth pinning."""


class _Definition(NamedTuple):
    terms: list[Term]
    """Those in the name that a line defines or sets."""
    is_local: bool
    """An indented `name: value` or `name = value` in code, so most often an argument or a variable."""
    is_its_key: bool
    """It is a setting, and the claim has every word of its key."""


def best_lines(
    repository: TrackedText, searched: SearchedText, claim: str, above: Sequence[str] = (), home: str = ""
) -> tuple[list[Excerpt], list[str], list[str]]:
    """The excerpts, best first; what it names and no file has; and notes on what was not searched.

    `above` are the headings and bullets that it stands under, outermost first.
    `home` is the subproject whose memory it is in.
    """
    claim, around, own = claim[:LONGEST_CLAIM], list[str](), [home] if home else []
    for text in above:
        around = _all_of(named_places(repository, text, around or own)) or around
    named = named_places(repository, claim, around or own)
    places = _all_of(named) or [place for place in around if not place.endswith("/")]
    texts, notes = searched.read(repository, places)
    terms = terms_in(claim, set(named))
    code = [name for name in texts if name.startswith(home) and not (PROSE.search(name) or TEST.search(name))]
    # A document that it cites is not the code that it is about.
    akin = namesakes(code, claim) if all(map(PROSE.search, places)) else []
    holders = {term: [name for name, text in texts.items() if term.text in text] for term in terms}
    worth = {
        term: term.weight * (0.3 + math.log((len(texts) + 1) / (len(names) + 0.5)) / math.log(len(texts) + 2))
        for term, names in holders.items()
    }
    close = (*(places or around), *akin)
    weights = {name: _weight_of(name, places, close, claim, home) for name in texts}
    lines = [
        line
        for name in _likely_files(holders, worth, weights, texts)
        for line in _lines_in(
            name, repository.text(name), worth, weights[name], name in places, name.startswith(close)
        )
    ]
    if named:
        # Of a claim about a file, what other files say in the same words is beside the point.
        lines = [n for n in lines if n.path.startswith(close) or any(t.is_code for t in n.shares)]
    most = _MOST_FOR_A_BLOCK if "\n" in claim else _MOST_EXCERPTS
    chosen = list(_chosen(repository, lines, worth, most))
    settled = [each for each in chosen if not each.is_loose]
    libraries = _declarations(repository, claim, settled)[:most]
    loose = [each for each in chosen if each.is_loose and each.place not in {n.place for n in libraries}]
    loose.sort(key=lambda each: bool(PROSE.search(each.path)))
    shown = [*loose[:1], *_places(repository, places or akin * (not libraries), chosen)]
    excerpts = settled + (shown + libraries if named else libraries + shown) + loose[1:]
    excerpts = [*_given_lines(repository, claim, named, excerpts), *excerpts]
    missing = [] if notes else _missing(repository, texts, claim)
    if not notes and (told := _only_in_documents(claim, holders, missing)):
        notes.append(f"Only documents mention {', '.join(map(quoted, told))}.")
    if unseen := [found[0] for found in named.values() if all(e.path not in found for e in excerpts)]:
        notes.append(f"These exist: {', '.join(dict.fromkeys(unseen))}")
    return excerpts, missing, notes


def _declarations(repository: TrackedText, claim: str, settled: list[Excerpt]) -> list[Excerpt]:
    """They are loose, so that a new version does not bring back every claim that names the library."""
    shown = {(each.path, each.line + n) for each in settled for n in range(len(each.lines))}
    places = [at for at in dict.fromkeys(dependencies_in(repository, claim)) if at not in shown]
    return list(filter(_is_safe, (replace(repository.excerpt(*at, 1), is_loose=True) for at in places)))


def _given_lines(
    repository: TrackedText, claim: str, named: dict[str, list[str]], shown: list[Excerpt]
) -> list[Excerpt]:
    """What now stands at `a.py:12`. They are loose, since the number may long have been out of date."""
    given = dict.fromkeys(
        repository.excerpt(found[0], int(number), 1)
        for token, found in named.items()
        for number in re.findall(rf"{re.escape(token)}(?::|#L)(\d{{1,9}})", claim)
    )
    unseen = (each for each in given if all((n.path, n.line) != (each.path, each.line) for n in shown))
    return [
        replace(each, is_loose=True, context=what_follows(repository, each, is_definition=False))
        for each in filter(_is_safe, unseen)
        if len(each.lines[0]) <= LONGEST_LINE
    ][:_MOST_OUTLINES]


def _only_in_documents(claim: str, holders: dict[Term, list[str]], missing: list[str]) -> list[str]:
    """A plan or an old guide repeats a claim long after the code has stopped bearing it out."""
    told = {
        term.text
        for term, names in holders.items()
        if term.is_code and names and all(map(PROSE.search, names))
    }
    tokens = (token for token in tokens_in(claim) if token.lower() in told and token not in missing)
    return [token for token in tokens if "." not in token and "-" not in token][:_MOST_MISSING]


def _is_safe(excerpt: Excerpt) -> bool:
    return bool(excerpt.lines) and "secret" not in content_flags_in("\n".join(excerpt.lines), "", "{}")


def _places(repository: TrackedText, places: list[str], excerpts: list[Excerpt]) -> list[Excerpt]:
    """Those that no line has settled. Among few, each has an outline, which tells what it is for."""
    has_outlines = len(places) <= _MOST_OUTLINES
    shown = {each.path for each in excerpts if not (each.is_loose and has_outlines)}
    left = [place for place in places if place not in shown][:_MOST_PLACES]
    return [Excerpt(place, context=outline_of(repository, place) if has_outlines else ()) for place in left]


def _all_of(named: dict[str, list[str]]) -> list[str]:
    return list(dict.fromkeys(place for found in named.values() for place in found))


def _missing(repository: TrackedText, texts: dict[str, str], claim: str) -> list[str]:
    """A path that the code only mentions, such as a route or an import, is not missing."""
    listed, absent = "/\n/".join(["", *repository.listed, ""]), list[str]()
    for each in references_in(claim):
        pattern = each._replace(name=re.sub("[{<]", "*", each.name))
        if "*" in pattern.name:  # all that a pattern needs is its folder
            each = each._replace(name=pattern.pattern_folder.rstrip("/"))
        top, _, rest = each.name.partition("/")
        is_marked = f"`{each.subject}" in claim or each.subject.endswith("/") or "." in rest
        # Such as "parses/validates".
        is_prose = each.kind == "path" and rest and not is_marked and top not in repository.folders
        # That a document names a file does not make it exist.
        is_file = each.kind == "path" and bool(_FILE.search(each.name))
        if not (
            is_prose
            or any(each.name in other for other in absent)
            or f"/{each.name}{'/' * (each.kind == 'path')}" in listed
            or any(
                each.name.lower() in text
                for name, text in texts.items()
                if not (is_file and PROSE.search(name))
            )
            or (not rest and _is_member(each.name, texts))
            or (each.name.endswith(".js") and not rest and any(dependencies_in(repository, each.name)))
        ):
            absent.append(each.subject)
    return absent[:_MOST_MISSING]


def _is_member(name: str, texts: dict[str, str]) -> bool:
    """The code of `Result.warnings` has the two names apart."""
    owner, _, member = name.lower().partition(".")
    homes = (text for text in texts.values() if any(f"{word} {owner}" in text for word in _DEFINING_WORDS))
    return name[0].isupper() and len(member) > 4 and any(member in text for text in homes)


def _weight_of(name: str, places: list[str], close: tuple[str, ...], claim: str, home: str) -> float:
    if name in places:
        return 1.0 if PROSE.search(name) else 2.0
    weight = 1.3 if name.startswith(close) else 1.0 if name.startswith(home) else 0.5
    if PROSE.search(name):
        return weight * 0.4
    if TEST.search(name):
        return weight * (0.8 if "test" in claim.lower() else 0.5)
    if manifest_kind(name):
        return weight * (1.7 if folder_of(name) == home else 1.3)
    return weight * (1.15 if CONFIG.search(name) else 1.0)


def _likely_files(
    holders: dict[Term, list[str]], worth: dict[Term, float], weights: dict[str, float], texts: dict[str, str]
) -> list[str]:
    """A long file holds many words by chance, and a name is defined in one file of the many that use it."""
    scores: dict[str, float] = {}
    for term, names in holders.items():
        defined = [f"{word} {term.text}" for word in _DEFINING_WORDS]
        for name in names:
            is_home = term.text in name.lower() or (term.is_code and any(d in texts[name] for d in defined))
            chance = 1 if term.is_code else 1 + len(texts[name]) / 30_000
            scores[name] = scores.get(name, 0) + worth[term] * (2 if is_home else 1 / chance)
    return sorted(scores, key=lambda name: -scores[name] * weights[name])[:_MOST_FILES]


def _lines_in(
    name: str, text: str, worth: dict[Term, float], weight: float, is_named: bool, is_close: bool
) -> Iterator[_Line]:
    lines, lowered = lines_of(text), lines_of(text.lower())
    held: dict[int, list[Term]] = {}
    for term in worth:
        for number in (n for n, line in enumerate(lowered) if term.text in line):
            if len(lines[number]) <= LONGEST_LINE and term.pattern.search(lines[number]):
                held.setdefault(number, []).append(term)
    about = name + " ci actions" * name.startswith(".github/workflows/")
    in_name = {term: 0.5 for term in worth if term.pattern.search(about)}
    is_config, plain = bool(CONFIG.search(name)), sum(w for term, w in worth.items() if not term.is_code)
    for number, terms in held.items():
        line = lines[number]
        near = {t: 0.3 for n in range(number - _NEAR, number + _NEAR + 1) for t in held.get(n, ())}
        shares = near | in_name | dict.fromkeys(terms, 1.0)
        share = sum(worth[t] * part for t, part in shares.items() if not t.is_code) / (plain or 1)
        defined = _definition_in(line, terms, is_config)
        words = sum(term.weight for term in terms)
        # Words alone must make up much of the claim, or any line would do.
        if not (
            any(term.is_code and term.weight > 1.5 for term in terms)
            or (is_named and (words >= 1.5 or defined.terms))
            or (any(term.is_code for term in terms) and (defined.terms or words >= 2.5))
            or (words >= 2 and (is_close or share >= 0.5))
            or words >= 4
            or (defined.is_its_key and words >= 1 and share >= 0.2)
        ):
            continue
        # A message, a test's title or a sentence of a document shares a few words with any claim.
        is_talk = _SENTENCE.search(line) or PROSE.search(name) or TEST.search(name)
        if is_talk and not is_named and share < 0.7 and not any(term.is_code for term in terms):
            continue
        settles = [term for term in defined.terms if term.is_code and (term.weight > 1.5 or is_named)]
        # Any file of settings has a key such as `version` or `tags`, so the claim must give the value too.
        values = set(near if _OPENS.search(line) else terms).difference(defined.terms)
        if defined.is_its_key and values and share >= 0.4:
            settles = defined.terms
        settles = [term for term in settles if not term.text.endswith("_")]  # a prefix fits many names
        if not is_named and (defined.is_local or PROSE.search(name) or TEST.search(name)):
            settles = []
        factor = _factor_of(line, defined, is_config, in_name) / (1 + len(line.strip()) / 400)
        yield _Line(name, number + 1, line.strip(), shares, weight * factor, frozenset(settles))


def _definition_in(line: str, terms: list[Term], is_config: bool) -> _Definition:
    found = definition_on(line)
    name = found[found.lastindex or 0] if found else ""
    # A script's pattern takes in the colon.
    if not found or not (defined := [term for term in terms if term.pattern.search(f"{name}:")]):
        return _Definition([], is_local=False, is_its_key=False)
    is_local = found.lastindex == DEFINES.groups and not is_config and line[0].isspace()
    # `runs-on` bears on "runs on macos-13", but `ignore-comments` not on every claim about comments.
    is_its_key = is_config and all(any(t.pattern.search(part) for t in terms) for part in telling_parts(name))
    return _Definition(defined, is_local, is_its_key)


def _factor_of(line: str, defined: _Definition, is_config: bool, in_name: Container[Term]) -> float:
    """Definitions come before mentions, and those before comments and imports."""
    if names := [term for term in defined.terms if term.is_code]:
        return (1.5 if defined.is_local else 2.2) * (1.3 if any(term in in_name for term in names) else 1)
    if defined.terms:
        return 1.5 if is_config else 1.2
    return 0.75 if COMMENT.match(line) else 0.5 if _IMPORT.match(line) and not is_config else 1.0


def _chosen(
    repository: TrackedText, lines: list[_Line], worth: dict[Term, float], most: int
) -> Iterator[Excerpt]:
    """Each pick lowers the worth of its terms, so that the next tells of another part of the claim."""
    left, floor, settled = dict(worth), 0.0, set[Term]()

    def score(line: _Line) -> float:
        return line.factor * sum(left[term] * share for term, share in line.shares.items())

    for count in range(most):
        ranked = ((n, _with_its_value(repository, n)) for n in nlargest(_MOST_TRIES, lines, key=score))
        best, excerpt = next((each for each in ranked if _is_safe(each[1])), (None, None))
        if not (best and excerpt) or score(best) < floor:
            return
        floor = floor or 0.25 * score(best)
        # After a test or a document, the code that does it is still wanted.
        rest = 0.7 if PROSE.search(best.path) or TEST.search(best.path) else 0.3
        for term in left:
            left[term] *= rest if any(map(term.pattern.search, excerpt.lines)) else 1
        if not PROSE.search(best.path):
            is_definition = bool(definition_on(excerpt.lines[0]))
            is_foremost = count < _MOST_OUTLINES or (best.settles and not settled)
            if is_foremost and (is_definition or not count):
                excerpt = replace(
                    excerpt, context=what_follows(repository, excerpt, is_definition=is_definition)
                )
        # What could be pinned gets its own excerpt, even if it is already in view.
        covered = range(best.number, best.number + max(len(excerpt.lines), 1))
        seen = range(best.number, covered.stop + len(excerpt.context))
        lines = [
            line
            for line in lines
            if line.path != best.path or line.number not in (covered if line.settles else seen)
        ]
        lines = [line for line in lines if line.text != best.text or line.settles]
        if PROSE.search(best.path):
            lines = [line for line in lines if line.path == best.path or not PROSE.search(line.path)]
        yield replace(excerpt, is_loose=best.settles <= settled)
        settled |= best.settles


def _with_its_value(repository: TrackedText, line: _Line) -> Excerpt:
    """A line such as `branches:` says nothing without those that are indented under it."""
    first, *rest = lines_of(repository.text(line.path))[line.number - 1 : line.number + 3] or [""]
    count = 1
    for each in rest if _OPENS.search(first) else ():
        is_inside = indent_of(each) > indent_of(first) or each.lstrip().startswith("- ")
        if not is_inside or not each.strip() or len(each) > LONGEST_LINE:
            break
        count += 1
    return repository.excerpt(line.path, line.number, count)

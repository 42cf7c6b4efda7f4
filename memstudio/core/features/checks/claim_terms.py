"""What to look for in a repository, to find the lines that bear on a claim."""

import re
from typing import NamedTuple

from memstudio.core.features.checks.references import MODULES, references_in
from memstudio.core.text.lexicon import AUXILIARIES, FILLERS, NEGATIONS, PREPOSITIONS

_MOST_TERMS = 24
LONGEST_CLAIM = 2000
_ADDRESS = re.compile(r"\w+://\S+")
_SPAN = re.compile(r"`([^`\n]{2,80})`|\"([^\"\n]{4,80})\"")
_TOKEN = re.compile(r"(?:--|[.@])?\w+(?:[-./]\w+)*/?", re.ASCII)
_RUNNER = re.compile(r"\b(?:npm|pnpm|yarn|bun|uv|poetry) run\b")
_LOOKS_LIKE_CODE = re.compile(r"_|[a-z][A-Z]|[A-Z]{2}[a-z]{2}|^--|\w\w\.\w\w|[a-z]-\d|\d\.\d+\.\d")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+(?:\.\d+)*")
_ENDING = re.compile(r"(?<=\w{4})(?:ing|ed|es|ies|e|y)$|(?<=\w\w[^s])s$")
_SAYS_NOTHING = (AUXILIARIES | FILLERS | NEGATIONS | PREPOSITIONS) | frozenset(
    """the and but for that this these those then than when where which while what who why how all any each
    every some only also use uses used using via not its our your you they them their there here now new
    always never should would could need needs into both more most other same such etc one two see like make
    makes sure instead rather because just very well it we if or so as an be do up no file files code project
    contains includes lives located defined""".split()  # noqa: SIM905
)


class Term(NamedTuple):
    text: str
    """In lower case. A line that matches holds it."""
    pattern: re.Pattern[str]
    weight: float
    is_code: bool


def tokens_in(text: str) -> list[str]:
    return list(dict.fromkeys(_TOKEN.findall(_ADDRESS.sub(" ", text[:LONGEST_CLAIM]))))


def terms_in(text: str, paths: set[str]) -> list[Term]:
    """The weightiest first. `paths` are those of its tokens that name a file or folder."""
    text = _ADDRESS.sub(" ", text[:LONGEST_CLAIM])
    spans = [(code or words).strip().removesuffix("()") for code, words in _SPAN.findall(text)]
    terms = [_code(span, 3) for span in spans if len(span) > 2 and span not in paths]
    terms += [_script(each.name, each.runner) for each in references_in(text) if each.kind == "script"]
    for token in tokens_in(_RUNNER.sub(" ", text)):
        if token in paths:
            continue
        names = token.strip("/").split("/")
        # The folders on the way to a file that is not there, such as `src/utils`, would match anything.
        for name in names[-1:] if "." in names[-1] else names:
            if _LOOKS_LIKE_CODE.search(name) or f"{name}(" in text:
                terms.append(_code(name, 3))
                terms += [_code(part, 2) for part in name.split(".") if _is_member(part, name)]
            # With these, "macos-13" finds the line that now says "macos-14".
            is_one_name = "_" in name or re.search("[a-z][A-Z]", name)
            terms += [_word(part, 0.4 if is_one_name else 1) for part in telling_parts(name)]
    ordered = sorted(terms, key=lambda term: -term.weight)
    return list({term.text: term for term in reversed(ordered)}.values())[::-1][:_MOST_TERMS]


def _is_member(part: str, name: str) -> bool:
    return part != name and bool(_LOOKS_LIKE_CODE.search(part) or (len(part) > 4 and part.isalpha()))


def telling_parts(name: str) -> list[str]:
    return [part for part in _PART.findall(name) if part.lower() not in _SAYS_NOTHING and len(part) > 1]


def _code(text: str, weight: float) -> Term:
    before, after = (r"(?<!\w)" * text[0].isalnum()), (r"(?!\w)" * text[-1].isalnum())
    # A plain word in backticks is as likely a word of the prose around the code.
    is_plain = text.isalpha() and text.islower()
    return Term(text.lower(), re.compile(before + re.escape(text) + after), 1.5 if is_plain else weight, True)


def _script(name: str, runner: str) -> Term:
    """Where `package.json`, a Makefile or a justfile gives its command."""
    key = re.escape(name)
    pattern = (
        rf"^{key}(?: [^:]*)?:" if runner in ("make", "just") else rf'^\s*"?{key}"?\s*(?:=|:(?![\w-]+[":]))'
    )
    return Term(name.lower(), re.compile(pattern), 4, True)


def _word(word: str, weight: float) -> Term:
    """It matches a whole part of a name too, such as `retry` in `maxRetries`."""
    if word[0].isdigit():
        return Term(word, re.compile(rf"(?<![\d.]){re.escape(word)}(?!\d)"), weight, False)
    stem = _ENDING.sub("", word.lower())
    start = "(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))"
    pattern = rf"{start}(?i:{stem}(?:e|y|s|es|ies|ed|ing|ers?|ion|ations?)?)(?![a-z])"
    return Term(stem, re.compile(pattern), weight, False)


def names_in(text: str) -> list[str]:
    """What a reviewer would search the code for, as the claim writes it and in its order."""
    terms = (term for term in terms_in(text, set()) if term.is_code)
    named = {found[0] for term in terms if (found := term.pattern.search(text))}
    named |= {each.name for each in references_in(text[:LONGEST_CLAIM]) if each.kind == "script"}
    named -= {name.rpartition("/")[2] for name in named if "/" in name}
    named -= {name.rpartition(".")[0] for name in named if name.endswith(MODULES)}
    return sorted(named, key=lambda name: (text.find(name), name))

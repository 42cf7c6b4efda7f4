"""Names that a text does not rely on: examples, sample code, and places for what is yet to be written."""

import re

from memstudio.core.features.checks.references import CODE, DECORATION, Reference, sentence_around

_STYLE = r"(?:kebab|snake|camel|pascal|lower|upper)[ _-]?case"
# It may be any item of the list that follows. The names after a naming style only show that style.
_EXAMPLE = re.compile(
    rf"(?:\b(?:e\.g\.?|such as|like|for example|for instance|examples?(?=\**:)|ex(?=[.:])|z\. ?B\.|{_STYLE}"
    r"|por e[jx]emplo|par exemple|например)|例えば|例如|比如|[例如예](?=[:：)]))"
    rf"[\s`*,.:：|)（-]*+{DECORATION}(?:[\w./@()-]++[`*\"']*(?:[,、]|,? and|,? or) ?{DECORATION})*\Z",
    re.IGNORECASE,
)
_OF_EXAMPLES = re.compile(r"\b(?:example|avoid)\b|示例|예시|(?<![事条比])例\b", re.IGNORECASE)
_OF_NAMING = re.compile(r"\bnaming\b|命名|명명|네이밍", re.IGNORECASE)
# The examples that a project keeps are real files.
_KEPT = re.compile(r"(?:.*/)?examples?/")
_SHELLS = ("bash", "sh", "shell", "zsh", "console", "powershell", "cmd")
_NO_PROGRAM = ("", "text", "txt", "plaintext", "markdown", "md", "mermaid", "yaml", "yml")
_IN_A_TREE = re.compile(r"[├└]─")
_LANGUAGE = re.compile(r"(?:```|~~~)(\w*)")
_COMMAND = re.compile(r"`[a-z][\w.-]* ")
# The reader puts in the one that they want to run.
_RUNS_ONE = re.compile(r"\b(?:single|specific|individual) (?:test|file)", re.IGNORECASE)
_COMMENT = re.compile(r"(?:^|\s)(?://|#|/?\*|--|<!--)\s")
_SUFFIX = re.compile(r"\.(?:py|[jt]sx?|rs|go|rb|java|kt|swift|cs|php|sh|md|json|ya?ml)\b")
_PUTS = re.compile(
    r"\b(?:add|create|write|put|place|store|save|go(?:es)? (?:in|into|under)|belongs?|new)\b(?![./-]\w)"
    r"|\b(?:be|are) (?:added|created|written|put|placed|stored|saved)\b",
    re.IGNORECASE,
)
# A form of name after a folder, as in "`hooks/` (use-*.ts)", is one for the files that will go there.
_PUTS_AFTER = re.compile(
    rf"配置|作成|構築|追加|保存|置く|생성|추가|작성|\A`? \(`?(?:{_STYLE}|[\w-]*\*\.\w)", re.IGNORECASE
)
_MAKES = re.compile(
    r"(?:\b(?:creates?|generates?|produces?)(?: (?:an?|the|new))*"
    rf"|\b(?:writes?|written|saves?|saved|outputs?|built)(?: \w+){{0,2}} (?:to|as)):?{DECORATION}\Z",
    re.IGNORECASE,
)
_IF_THERE = re.compile(
    r"\b(?:if|when) (?:it |they |one )?(?:present|exists?|available|any)\b"
    r"|\((?:optional|planned)\)|予定[)）]",
    re.IGNORECASE,
)


def announces_examples(heading: str, name: str) -> bool:
    """Whether a heading, a parent bullet or a comment says that a name after it only shows a form."""
    words = re.sub(r"\S*\w[./]\w\S*", "", heading)
    is_form = "/" not in name.rstrip("/") and _OF_NAMING.search(words)  # a folder makes it one file
    return len(heading.split()) <= 6 and bool(is_form or _OF_EXAMPLES.search(words)) and not _KEPT.match(name)


def is_example(text: str, reference: Reference) -> bool:
    """A script is never one, since whoever follows the example runs it."""
    if reference.kind == "script":
        return False
    if reference.kind == "identifier" and _SUFFIX.match(text, reference.end):
        return True
    is_announced = _EXAMPLE.search(sentence_around(text, reference)[0]) and not _KEPT.match(reference.subject)
    return bool(is_announced) or _is_sample(text, reference)


def _is_sample(text: str, reference: Reference) -> bool:
    code = next((each for each in CODE.finditer(text) if each.end() > reference.start), None)
    if not code or code.start() > reference.start:
        return False
    fence = _LANGUAGE.match(code[0])
    language = fence[1].lower() if fence else ""
    *above, line = text[code.start() : reference.start].split("\n")
    if reference.folder or _IN_A_TREE.search(line):
        return False
    if reference.kind == "identifier":
        # A command relies on its options and variables. Its other words are the reader's to fill in.
        is_setting = reference.name.startswith("--") or reference.name.isupper()
        if fence:
            return not (is_setting and language in _SHELLS)
        return not is_setting and bool(_COMMAND.match(code[0]))
    is_command = language in _SHELLS or _COMMAND.match(code[0])
    if is_command and _RUNS_ONE.search(" ".join(sentence_around(text, reference))):
        return True
    if above and _COMMENT.match(above[-1].lstrip()) and announces_examples(above[-1], reference.subject):
        return True
    return language not in _SHELLS + _NO_PROGRAM


def is_place(reference: Reference, path: str) -> bool:
    """A folder or a pattern. Git keeps no empty folder, so it may only be waiting for its files."""
    return path.endswith("/") or bool(re.search(r"[*<]|\{[^,]*\}", reference.name))


def need_not_exist(text: str, reference: Reference, path: str) -> bool:
    """Whether the path is to be made, is optional, or is where new files go."""
    before, after = sentence_around(text, reference)
    if _MAKES.search(before) or _IF_THERE.search(f"{before}it {after.lstrip('` ')}".replace("`", "")):
        return True
    return is_place(reference, path) and bool(_PUTS.search(before) or _PUTS_AFTER.search(after))

"""The paths, scripts and identifiers that a text may name. Only the repository can tell which it does."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import unquote

from memstudio.core.text.secrets import find_sensitive


class Reference(NamedTuple):
    kind: Literal["path", "script", "identifier"]
    subject: str
    """As it is written, without a line number."""
    name: str
    """As it is looked for. A path has forward slashes, and none at its ends."""
    start: int
    runner: str = ""
    """For a script, the program that runs it."""
    folder: str = ""
    """For a path in a drawing of a tree, the name of the folder that it is drawn in."""
    near: frozenset[str] = frozenset()
    """For a path, the names of the folders that it is drawn under, or else that its line gave before it."""
    memory: str = ""
    """The file that names it, from the top of the repository. Empty if that lies elsewhere."""

    @property
    def home(self) -> str:
        """The memory's folder. What lay in there is meant before a namesake."""
        return folder_of(self.memory)

    @property
    def pattern_folder(self) -> str:
        """For a pattern, the folder before its first `*`, with its last slash. Otherwise empty."""
        fixed, star, _ = self.name.partition("*")
        return folder_of(fixed) if star else ""

    @property
    def key(self) -> tuple[str, ...]:
        """The same wherever a text names this in this way."""
        return self.kind, self.subject, self.runner, self.folder, self.home, *sorted(self.near)

    @property
    def end(self) -> int:
        return self.start + len(self.subject)


MODULES = (".js", ".jsx", ".ts", ".tsx", ".mjs", ".py", ".vue", ".svelte", ".rs", ".go", ".rb")
CODE = re.compile(r"(```|~~~).*?(?:\1|\Z)|`[^`\n]+`", re.DOTALL)
_ADDRESS = re.compile(r"(?<![\w+])(?!file:)(?:[a-z][a-z+]{1,15}://|package:)[^\s`)>\]]*")
# Chinese, Japanese and Korean put no space around a path, so their letters end one.
_LETTER = r"0-9A-Za-z_\u00c0-\u024f\u0400-\u04ff"
_PATH = re.compile(
    rf"(?:[{_LETTER}.@~$%+*/\\-]|\{{[\w.,/-]{{1,200}}\}}|(?<=/)[(\[<]{{1,2}}[\w.-]{{1,60}}[)\]>]{{1,2}})++"
)
_WHOLE_SPAN = re.compile(r"(?<=`)[\w.][\w./-]*+(?: [\w./-]++){0,4}(?=`)")
_FILE_NAME = re.compile(r"[^.].*\.[A-Za-z]\w{0,11}|\.[A-Za-z][\w.-]{2,}")
_BARE_NAME = re.compile(r"(?:Docker|Make|[Jj]ust|Proc|Gem|Rake|Pip|Caddy|Vagrant|Jenkins|Container)file")
_METHOD = re.compile(r"\b(?:GET|POST|PUT|PATCH|DELETE)[ `|]+\Z")
_UNDER_A_URL = re.compile(r"\$\{?\w*(?:URL|URI|HOST|ENDPOINT)\}?/")
_BRANCH = re.compile(r"(?:feat(?:ure)?|(?:hot|bug)?fix|chore|docs|test|refactor|release|ci)/(?:\*|<.*>)")
_PACKAGE = re.compile(r"@[\w-]+/[\w-]+|@types/")
LEAD = re.compile(r"(?:@/|@|\$(?:\{\w+\}|[A-Z_]+)/|\.{1,3}/|/)*")
_SCRIPT = re.compile(
    r"(?<![\w./-])(?:(?P<sure>npm|pnpm|yarn|bun|uv|poetry|pdm|pipenv|rye|composer|mise|deno)"
    r" (?:run-script|run|task)|(?P<bare>npm(?= (?:test|start)\b)|pnpm|yarn|make|just|task|poe|composer))"
    r" +(?:(?:-s|--silent|-j\d*|-r) +)?(?:(?:poe|task) +)?"
    r"(?P<name>[A-Za-z](?:[\w:.-]*\w)?)(?![\w/=*]|[:.-][\w*<{])",
    re.ASCII,
)
_ALSO_ENGLISH = ("make", "just", "task", "composer", "yarn")
_WORD = re.compile(r"(?<![\w$-])[A-Za-z_]\w{3,79}(?![\w*]|-\w)", re.ASCII)
_COMPOUND = re.compile(r"[a-z0-9][A-Z]|[A-Za-z0-9]_+[A-Za-z0-9]|[A-Z]{2}[a-z]{2}")
_OPTION = re.compile(r"(?<![\w-])--[a-z][a-z0-9]*+(?:-[a-z0-9]++)*+(?![\w*-])")

SENTENCE_END = re.compile(r"(?<!e\.g)(?<!\b[Ee]x)(?<!\bz\.B)[.!?;]\**\s|[\n。]")
DECORATION = r"[\s`*\"'(\[]*"
_DRAWN = re.compile(r"^[ \t\u00a0\u2500-\u257f|`+-]*+(\S+)", re.MULTILINE)
_DRAWN_FOLDER = re.compile(r"(?:.*/)?([.(\[]?\w[\w.-]*[)\]]?)/")
_MOST_NEAR = 8
_NO_NAMES = {
    "alwaysapply",  # a key of Cursor's rules
    "camelcase",
    "pascalcase",
    "snake_case",
    "upper_case",
    "upper_snake_case",
    "screaming_snake_case",
}
REACH = 400


def without_code(text: str) -> str:
    """With spaces in its place, so that nothing moves."""
    return CODE.sub(lambda span: re.sub(r"[^\r\n]", " ", span[0]), text)


def without_secrets(text: str) -> str:
    for start, end, kind in find_sensitive(text):
        if kind == "secret":
            text = text[:start] + " " * (end - start) + text[end:]
    return text


def folder_of(file: str) -> str:
    """With its last slash, and empty at the top of the repository."""
    return file[: file.rfind("/") + 1]


def references_in(text: str, memory: str = "") -> list[Reference]:
    """In the order of the text. A secret is none, so that no finding repeats it."""
    text = _ADDRESS.sub(lambda found: " " * len(found[0]), without_secrets(text))
    in_code = bytearray(len(text))
    for span in CODE.finditer(text):
        in_code[span.start() : span.end()] = b"\1" * len(span[0])
    found = list(_placed(text, _paths_in(text, in_code)))
    for match in _SCRIPT.finditer(text):
        runner, name = match["sure"] or match["bare"], match["name"]
        is_command = (
            in_code[match.start()] and not text[max(0, match.start() - 2) : match.start()].strip().isalpha()
        )
        if match["sure"] or runner not in _ALSO_ENGLISH or is_command or not name.isalpha():
            found.append(Reference("script", name, name, match.start("name"), runner))
    # `Store.write` may be a file or a method, but the words of `src/my_app` are no identifiers.
    taken = bytearray(len(text))
    for each in found:
        if each.kind == "script" or "/" in each.subject:
            taken[each.start : each.end] = b"\1" * len(each.subject)
    for match in _WORD.finditer(text):
        is_call = text.startswith("()", match.end())
        is_example = match[0].lower() in _NO_NAMES or text.startswith(
            (f"<{match[0]}>", f"[{match[0]}]"), match.start() - 1
        )
        if not taken[match.start()] and not is_example and (is_call or _COMPOUND.search(match[0])):
            found.append(Reference("identifier", match[0], match[0], match.start()))
    found += [Reference("identifier", each[0], each[0], each.start()) for each in _OPTION.finditer(text)]
    return sorted((each._replace(memory=memory) for each in found), key=lambda each: each.start)


def _paths_in(text: str, in_code: bytearray) -> Iterator[Reference]:
    # In backticks, a path may have spaces, and letters of any script.
    for match in _WHOLE_SPAN.finditer(text):
        if "/" in match[0].partition(" ")[0] and not _PATH.fullmatch(match[0]):
            yield Reference("path", match[0], _name_of(match[0]), match.start())
    is_of_branches = "branch" in text.lower()
    for match in _PATH.finditer(text):
        subject = match[0].rstrip(".")
        if not in_code[match.start()] or (subject.startswith("**") and not subject.startswith("**/")):
            subject = subject.strip("*").rstrip(".") if not subject.endswith("/*") else subject.lstrip("*")
        name = _name_of(subject)
        is_path = (
            "/" in subject or "\\" in subject or _FILE_NAME.fullmatch(name) or _BARE_NAME.fullmatch(name)
        )
        is_call = text.startswith("(", match.end()) and "/" not in subject and not subject.endswith(MODULES)
        is_route = _METHOD.search(text, max(0, match.start() - 10), match.start())
        is_route = is_route or _UNDER_A_URL.match(subject)
        is_branch = is_of_branches and _BRANCH.fullmatch(subject)
        is_package = _PACKAGE.fullmatch(subject)
        if (
            is_path
            and not (is_call or is_route or is_package or is_branch)
            and name.strip("*./")
            and not subject.startswith("~")
            and len(name) < 400
        ):
            yield Reference("path", subject, name, match.start() + match[0].index(subject))


def _placed(text: str, paths: Iterator[Reference]) -> Iterator[Reference]:
    """With the folders that the text puts each in."""
    drawn, given, end = _drawn_under(text), list[str](), 0
    for path in sorted(paths, key=lambda each: each.start):
        if "\n" in text[end : path.start]:
            given = []
        above = drawn.get(path.start, [])
        parent = _DRAWN_FOLDER.fullmatch(above[-1]) if above else None
        near = frozenset("/".join(above or given).split("/")) - {""}
        yield path._replace(folder=parent[1] if parent else "", near=near)
        given, end = [*given[-_MOST_NEAR:], folder_of(path.subject)], path.end


def _drawn_under(text: str) -> dict[int, list[str]]:
    """By where a line's first word starts, the first words of the lines under which it is indented."""
    drawn, above = {}, list[tuple[int, str]]()
    for line in _DRAWN.finditer(text):
        indent = line.start(1) - line.start()
        while above and above[-1][0] >= indent:
            above.pop()
        drawn[line.start(1)] = [word for _, word in above[-_MOST_NEAR:]]
        above.append((indent, line[1]))
    return drawn


def _name_of(subject: str) -> str:
    path = unquote(subject).replace("\\_", "_").replace("\\", "/")
    return LEAD.sub("", path, 1).removesuffix("/...").rstrip("/")


def sentence_around(text: str, reference: Reference) -> tuple[str, str]:
    """What comes before it, and what comes after."""
    before = SENTENCE_END.split(text[max(0, reference.start - REACH) : reference.start])[-1]
    return before, SENTENCE_END.split(text[reference.end : reference.end + REACH])[0]

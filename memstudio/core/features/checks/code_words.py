"""Which files are the project's code, and which identifiers a stretch of it holds or defines."""

import fnmatch
import re
import string

_PROSE = ("md", "mdc", "mdx", "markdown", "rst", "adoc", "log", "patch", "diff", "jsonl")
_GENERATED = ("lock", "sum", "map", "min.js", "min.css", "svg", "csv", "snap", "tsbuildinfo")
_BINARY = ("png", "jpg", "jpeg", "gif", "webp", "pdf", "zip", "gz", "xlsx", "db", "mp4", "wav", "exe", "jar")
_OTHERS = ("node_modules", "site-packages", "vendor", "Pods", ".next", "coverage", "htmlcov")
NOT_CODE = (
    *(f"*.{suffix}" for suffix in (*_PROSE, *_GENERATED, *_BINARY)),
    "*-lock.json",
    "*-lock.yaml",
    *(f"{above}{folder}/*" for folder in _OTHERS for above in ("", "*/")),
)
"""A plan or a change log goes on naming what the code has lost, so prose is no evidence either way."""
_NOT_CODE = re.compile("|".join(map(fnmatch.translate, NOT_CODE)), re.IGNORECASE)
MANIFEST = re.compile(
    r"(?:^|/)(?:(?:package|composer)\.json|(?:pyproject|Cargo|libs\.versions)\.toml|go\.mod|pubspec\.yaml"
    r"|requirements[\w-]*\.txt|build\.gradle(?:\.kts)?|[\w.]+\.csproj|Gemfile)$"
)
_IN_A_WORD = (string.ascii_letters + string.digits + "_").encode()
_ONLY_WORDS = bytes(byte if byte in _IN_A_WORD else 32 for byte in range(256))
_OPTION = re.compile(rb"--[a-z][a-z0-9-]*")
_DECLARES = re.compile(
    rb"\b(?:def|class|func|function|fn|fun|interface|type|struct|enum|trait|const|let|var|val|static|record"
    rb"|object|protocol|module|mod|namespace|define|macro_rules!|message|model|(?i:table|view|exists))"
    rb"(?: +mut| +\([^()]*\))?[ *\"`]+\Z"
)
_MODIFIED = re.compile(
    rb"\s*(?:(?:pub|public|private|protected|internal|export|readonly|async|self\.|this\.) ?)*"
)
_TYPED = re.compile(rb"\s*(?!return|await|new|else|throw|if|yield|go |defer)(?:[\w<>\[\],?*&:]++ ++)*+[*&]?")
_ASSIGNED = re.compile(rb"\??\s*(?::(?!:)|=(?![=>]))| +[\w.*\[\]]+ *(?:`.*|//.*|=.*)?\r?\Z")
_SIGNATURE = re.compile(rb"(?:<[^()]*>)?\((?:[^()]*\)[^;()=]*\{\s*|\s*)\Z")
_LONGEST_LINE = 400
"""A longer line was made by a program."""


def is_code(path: str) -> bool:
    return not _NOT_CODE.match(path)


def words_of(code: bytes, among: set[bytes]) -> set[bytes]:
    """Those of `among` that it holds. An option such as `--dry-run` is a word too."""
    return among.intersection(code.translate(_ONLY_WORDS).split() + _OPTION.findall(code))


def bare_spellings(option: bytes) -> re.Pattern[bytes]:
    """Many parsers take `--dry-run` from a string or a field without the dashes: "dry-run", `dryRun:`."""
    name = b"[-_]?".join(option.removeprefix(b"--").split(b"-"))
    return re.compile(rb"([\"'])%b\1|^\s*(?:pub )?%b:" % (name, name), re.IGNORECASE | re.MULTILINE)


def defines(code: bytes, word: bytes) -> bool:
    """Whether the word is the project's own. That it no longer calls a library's function proves nothing."""
    for found in re.finditer(rb"%b(?![\w-])" % re.escape(word), code):
        before = code[max(0, found.start() - _LONGEST_LINE) : found.start()].rpartition(b"\n")[2]
        after = code[found.end() : found.end() + _LONGEST_LINE].partition(b"\n")[0]
        if len(before + after) >= _LONGEST_LINE or (before and before[-1] in _IN_A_WORD):
            continue
        if word.startswith(b"--"):
            if re.search(rb"(?i:option|argument|flag|arg)\w*\([^()]*[\"']\Z", before) or after.startswith(
                b")"
            ):
                return True
        elif (
            _DECLARES.search(before)
            or (_MODIFIED.fullmatch(before) and _ASSIGNED.match(after))
            or (_TYPED.fullmatch(before) and _SIGNATURE.match(after) and (before.strip() or b"{" in after))
            or (word.isupper() and re.search(rb"(?i:env)\w*(?:\.\w+)?(?:\.|[(\[][\"'])\Z", before))
        ):
            return True
    return False

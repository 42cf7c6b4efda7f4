"""Finds what should not be published: e-mail addresses, home paths and secrets.

Each pattern starts at a boundary or a fixed word and never backtracks far, so the time is linear.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

SensitiveKind = Literal["email", "home_path", "secret"]


class SensitiveSpan(NamedTuple):
    start: int
    end: int
    kind: SensitiveKind


_EMAIL = re.compile(r"(?<![\w.%+-])[\w.%+-]++(?:'[\w.+-]++)?@((?:[\w-]++\.){1,8}[^\W\d_]{2,24}+)")
_NOT_A_MAIL_HOST = re.compile(r"\dx\.(?:png|jpe?g|webp|svg|gif)|v?\d+\.[\dx].*|.*\.(?:service|socket|timer)")

_SEGMENT = r"""[^\s/\\"'`<>|,;:()\[\]{}*?$%]"""
_HOME_PATH = re.compile(
    rf"""(?:
        (?:
            (?<![\w.~])(?:/(?:var|usr|export|data|mnt|nfs|net))?/home
          | (?<![\w.~])(?:(?:/mnt|/cygdrive)?/[a-zA-Z]|/System/Volumes/Data)?/Users
          | (?:(?<!\w)[a-zA-Z]:[/\\]{{1,4}}|\\)(?i:users|documents\ and\ settings)
          | \\home
        )
        [/\\]{{1,4}}(?!(?:Public|Shared|Default)(?!{_SEGMENT}))
        (?:{_SEGMENT}++(?:\ {_SEGMENT}++){{1,2}}(?=\\) | {_SEGMENT}++)
      | (?<![\w.~])/root(?=/{_SEGMENT})
    )
    (?:[/\\]++{_SEGMENT}*+)*+""",
    re.VERBOSE,
)

_TOKEN = re.compile(
    r"""(?<![\w-])(?:
        gh[pousr]_[A-Za-z0-9]{30,} | github_pat_\w{30,} | glpat-[\w-]{20,}
      | sk-(?=[\w-]{0,80}[A-Z0-9])(?=[\w-]{0,80}?[A-Za-z0-9]{16})[\w-]{20,}
      | [sr]k_(?:live|test)_[A-Za-z0-9]{16,} | whsec_[A-Za-z0-9]{24,}
      | (?:xox[abeprs]|xapp)-[\w-]{10,} | hooks\.slack\.com/services/[\w/]{20,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{35,} | ya29\.[\w-]{20,} | GOCSPX-[\w-]{20,}
      | (?:hf|npm|gsk|shpat|dop_v1)_[A-Za-z0-9]{30,} | pypi-AgE[\w-]{30,} | SG\.[\w-]{16,}+\.[\w-]{16,}
      | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+
    )""",
    re.VERBOSE | re.ASCII,
)
# Without its end line, a key runs to the end of the text.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN[ A-Z0-9]{0,30} PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END[ A-Z0-9]{1,50}-----|\Z)", re.DOTALL
)
_URL_CREDENTIALS = re.compile(r"://([^\s/:@]*+:([^\s/]+))@")

_PASSWORD_WORDS = r"pass(?:word|wd|phrase)|(?<=_)pass|pwd"
_KEY_WORDS = (
    r"secret|key_base|token|credentials?|(?:api|access|account|private|secret|signing|encryption)[ _-]?key"
)
_SECRET_NAME = re.compile(rf"(?:(?P<password>{_PASSWORD_WORDS})|{_KEY_WORDS})\Z", re.IGNORECASE)
_ASSIGNMENT = re.compile(
    rf"""(?:(?P<password>{_PASSWORD_WORDS})|{_KEY_WORDS})\\?["'`]?
    (?P<sign>[ \t]{{0,8}}(?::=|=>|[:=](?![:=]))[ \t]{{0,8}}|\ is:?\ )
    (?:\\?(?P<mark>["'`])(?P<quoted>(?:(?!(?P=mark)).){{1,200}})(?P=mark) | ["'`]?(?P<bare>[^\s"'`]++))""",
    re.VERBOSE | re.IGNORECASE,
)
_AUTHORIZATION = re.compile(r"(?:[Bb]earer|[Aa]uthorization: Basic) ([\w.~+/=-]{12,}+)", re.ASCII)
_STAND_IN = re.compile(
    r"\$\{.*|\$[A-Z_]+|\{.*\}|<.*>|\[.*\]|%\w+%|[*x.…•]+|your[\w-]*|true|false|null|none|nil|undefined|str(?:ing)?"
    r"|(?:os|process|env|self|this|config|settings|secrets)\.[a-z_].*|[a-z_.]+\(.*|\{\{.*"
    r"|[\w-]{1,10}(?:\.\.\.|…)|/path/to/.*|[\w./~-]+\.(?:json|pem)",
    re.IGNORECASE,
)
_NOT_A_WORD = re.compile(r"[\d!@#$%^&*+]")
_VARIABLE = re.compile(r"(?:[a-z]{1,14}_)+(?:id|key|token|name)")
_OPTION_OR_QUERY = re.compile(r"[?&-]\w*\Z")
_CLOSING_PUNCTUATION = ".,;)"

# Looking for these first spares most texts every pattern above.
_HOME_HINTS = ("home", "users", "/root/", "documents and")
_ASSIGNMENT_HINTS = ("pass", "pwd", "secret", "token", "credential", "key")
_LONG_WORD = re.compile(r"[\w.-]{15}", re.ASCII)


def find_sensitive(text: str) -> list[SensitiveSpan]:
    """The sensitive spans of `text`, in order. Spans that overlap are joined, as a secret if one is."""
    joined: list[SensitiveSpan] = []
    for finding in sorted(_find_all(text)):
        if joined and finding.start < joined[-1].end:
            last = joined.pop()
            kind = finding.kind if finding.kind == "secret" else last.kind
            finding = SensitiveSpan(last.start, max(last.end, finding.end), kind)
        joined.append(finding)
    return joined


def is_secret_field(name: str, value: str) -> bool:
    """Whether a field's name gives its value away as a secret, as in {"db_password": "…"}."""
    word = _SECRET_NAME.search(name[-30:])
    return word is not None and _is_secret_value(value, certain=bool(word["password"]))


def _find_all(text: str) -> Iterator[SensitiveSpan]:
    lowered = text.lower()
    if "@" in text:
        for match in _EMAIL.finditer(text):
            if not match[0].startswith("git@") and not _NOT_A_MAIL_HOST.fullmatch(match[1]):
                yield SensitiveSpan(*match.span(), "email")
        for match in _URL_CREDENTIALS.finditer(text):
            if not _STAND_IN.fullmatch(match[2]):
                yield SensitiveSpan(*match.span(1), "secret")
    if ("/" in text or "\\" in text) and any(hint in lowered for hint in _HOME_HINTS):
        for match in _HOME_PATH.finditer(text):
            yield SensitiveSpan(match.start(), match.start() + len(match[0].rstrip(".")), "home_path")
    if "PRIVATE KEY" in text:
        yield from (SensitiveSpan(*match.span(), "secret") for match in _PRIVATE_KEY.finditer(text))
    if "bearer " in lowered or "basic " in lowered:
        for match in _AUTHORIZATION.finditer(text):
            if _is_secret_value(match[1], certain=match[0][0] in "Aa"):
                yield SensitiveSpan(*match.span(1), "secret")
    if _LONG_WORD.search(text):
        yield from (SensitiveSpan(*match.span(), "secret") for match in _TOKEN.finditer(text))
    if any(hint in lowered for hint in _ASSIGNMENT_HINTS):
        yield from _find_assignments(text)


def _find_assignments(text: str) -> Iterator[SensitiveSpan]:
    for match in _ASSIGNMENT.finditer(text):
        group = "quoted" if match["quoted"] else "bare"
        value = match["quoted"] or match["bare"].rstrip(_CLOSING_PUNCTUATION)
        if group == "bare" and _is_variable(value, match):
            continue
        # Prose says "password: required" too; only code and quotes vouch for a plain word.
        is_literal = group == "quoted" or "=" in match["sign"]
        if _is_secret_value(value, certain=is_literal and bool(match["password"]), is_literal=is_literal):
            yield SensitiveSpan(match.start(group), match.start(group) + len(value), "secret")


def _is_variable(value: str, assignment: re.Match[str]) -> bool:
    """As in `account_key=account_id`. A password, API_KEY=, --token= and ?token= take the secret itself."""
    text, start = assignment.string, assignment.start()
    name = text[start : assignment.start("sign")]
    if assignment["password"] or name.isupper() or "-" in name or not _VARIABLE.fullmatch(value):
        return False
    has_open_quote = assignment.end("sign") < assignment.start("bare")
    return not (has_open_quote or _OPTION_OR_QUERY.search(text, max(start - 60, 0), start))


def _is_secret_value(value: str, *, certain: bool, is_literal: bool = False) -> bool:
    if not value or _STAND_IN.fullmatch(value):
        return False
    if certain:
        return True
    if value.isdigit():
        return len(value) >= 8
    return len(value) >= 6 and " " not in value and (is_literal or _NOT_A_WORD.search(value) is not None)

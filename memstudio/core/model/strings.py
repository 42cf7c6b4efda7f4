"""Checking the text that a caller hands in, and quoting and counting in messages."""

import json
from collections.abc import Sequence

from memstudio.core.model.errors import InputError

_LONGEST_QUOTE = 80


def require_unicode(text: str) -> str:
    """Refuses lone surrogates, which a terminal in the wrong encoding passes on and no file can hold."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{text[:_LONGEST_QUOTE]!a} is not valid Unicode. Check the encoding.") from None
    return text


def require_words(text: str, what: str) -> str:
    if not text.strip():
        raise InputError(f"{what} cannot be empty.")
    return require_unicode(text)


def quoted(text: str) -> str:
    return f"“{text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 1] + '…'}”"


def shortened(text: str, limit: int) -> str:
    """At most `limit` characters of it and an ellipsis. It ends with a whole word if that loses little."""
    if len(text) <= limit:
        return text
    words = text[: limit + 1].rpartition(" ")[0]
    return f"{(words if len(words) > 0.8 * limit else text[:limit]).rstrip()}…"


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def first_few(names: Sequence[str], shown: int = 5) -> str:
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more


def several(texts: Sequence[str]) -> Sequence[str]:
    """A lone text counts as one, and not as a sequence of letters."""
    return [texts] if isinstance(texts, str) else texts


def printable(text: str) -> str:
    """A file name need not be valid Unicode, but whatever is stored or shown must be."""
    return text.encode(errors="replace").decode()


def counted(count: int, noun: str, nouns: str = "") -> str:
    """Such as "1 claim" or "1,204 entities". Give `nouns` for an irregular plural."""
    if count == 1:
        return f"1 {noun}"
    if not nouns:
        if noun.endswith("y") and noun[-2:-1] not in "aeiou":
            nouns = f"{noun[:-1]}ies"
        else:
            nouns = noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")
    return f"{count:,} {nouns}"

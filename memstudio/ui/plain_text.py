"""Makes text from files and agents safe to show: never markup, and with nothing hidden."""

import html
import re
import unicodedata

from memstudio.core.model.strings import shortened
from memstudio.core.text.secrets import find_sensitive

MARK = re.compile("‹(?:U\\+[0-9A-F]{4,6}|hidden: [ -~]*)›")
"""Matches what `reveal` puts in place of hidden characters."""

_TOOLTIP_LIMIT = 1000
_LONGEST_SECRET = 10_000
_UNUSUAL = re.compile("[\U000e0020-\U000e007e]+\U000e007f?|[^\t\n -~]")
_REGIONAL_FLAG = re.compile("(?<=\U0001f3f4)\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f")
_BLANK_LETTERS = "\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0"
_JOINERS = "\u200c\u200d"
_DIRECTION_MARKS = "\u200e\u200f\u061c"
_ARABIC_SIGNS = "\u0600\u0601\u0602\u0603\u0604\u0605\u06dd"


def reveal(text: str) -> str:
    """Replace invisible and direction-changing characters with marks such as ‹U+202E›.

    Those that emoji and scripts such as Persian need in order to be read are left alone.
    """
    return _UNUSUAL.sub(_reveal_match, text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = 500) -> str:
    """Revealed, on one line and cut to `limit` characters: for table cells, list rows and titles."""
    return reveal(shortened(text, limit)).replace("\n", " ↵ ").replace("\t", " ")


def without_secrets(text: str) -> str:
    """A long secret keeps its first characters, which tell its kind."""
    for start, end, kind in reversed(find_sensitive(text)):
        if kind == "secret":
            text = f"{text[: start + 4 * (end - start >= 20)]}••••{text[end:]}"
    return text


def masked(text: str, limit: int) -> str:
    """Without secrets and then shortened, because half a secret would not be recognised."""
    return shortened(without_secrets(text[: limit + _LONGEST_SECRET]), limit)


def tooltip(text: str) -> str:
    """For `setToolTip` and `ToolTipRole`, which would otherwise guess that the text is HTML."""
    if not text:
        return ""
    shown = reveal(shortened(text, _TOOLTIP_LIMIT))
    spacing = "pre" if all(len(line) <= 80 for line in shown.split("\n")) else "pre-wrap"
    return f'<p style="white-space: {spacing}">{html.escape(shown)}</p>'


def no_mnemonic(text: str) -> str:
    """For buttons, menus, tabs and check boxes, which would otherwise swallow an ampersand."""
    return one_line(text).replace("&", "&&")


def _reveal_match(match: re.Match[str]) -> str:
    found, text, start = match[0], match.string, match.start()
    if "\U000e0020" <= found[0] <= "\U000e007e":
        if _REGIONAL_FLAG.match(text, start):
            return found
        # Tag characters mirror ASCII, and language models read them.
        return f"‹hidden: {''.join(chr(ord(tag) - 0xE0000) for tag in found).rstrip(chr(127))}›"
    before, after = text[start - 1 : start] or " ", text[start + 1 : start + 2] or " "
    return f"‹U+{ord(found):04X}›" if _is_hidden(before, found, after) else found


def _is_hidden(before: str, char: str, after: str) -> bool:
    if char in _JOINERS:
        in_emoji = char == "\u200d" and _is_emoji(after) and (_is_emoji(before) or before == "\ufe0f")
        return not (in_emoji or _joins(before))
    if char in _DIRECTION_MARKS:
        return not any(unicodedata.category(c)[0] == "L" and _is_right_to_left(c) for c in (before, after))
    if _is_selector(char):
        if char in "\ufe0e\ufe0f":
            return not (_is_emoji(before) or before in "‼⁉ℹ〰〽" or after == "\u20e3")
        return not unicodedata.name(before, "").startswith("CJK")
    if char in _ARABIC_SIGNS:
        return False
    unassigned_tag = "\U000e0000" <= char <= "\U000e0fff"
    invisible = unicodedata.category(char) in ("Cc", "Cf", "Cs", "Zl", "Zp")
    return invisible or unassigned_tag or char in _BLANK_LETTERS


def _is_selector(char: str) -> bool:
    return "\ufe00" <= char <= "\ufe0f" or "\U000e0100" <= char <= "\U000e01ef"


def _is_emoji(char: str) -> bool:
    is_symbol = not char.isascii() and unicodedata.category(char) in ("So", "Sm")
    return is_symbol or "\U0001f000" <= char <= "\U0001faff"


def _joins(char: str) -> bool:
    """A letter of the Arabic or an Indic script, whose shape a joiner changes."""
    return "\u0600" <= char <= "\u0dff" and unicodedata.category(char)[0] in "LM"


def _is_right_to_left(char: str) -> bool:
    return unicodedata.bidirectional(char) in ("R", "AL")

"""Keeping a spreadsheet from running text as a formula, in a way that can be undone."""

import re

# Text that already looks guarded is guarded again, so that taking one apostrophe off is always right.
_RISKY = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def guard(text: str) -> str:
    return f"'{text}" if _RISKY.match(text) else text


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _RISKY.match(cell) else cell

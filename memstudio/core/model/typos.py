"""Slips of the keyboard, told apart from other words without a dictionary."""

from collections.abc import Iterator

_SHORTEST = 6
_SHORTEST_TO_LOSE_A_LETTER = 9


def is_typo(a: str, b: str) -> bool:
    """Whether one spelling is the other with two letters swapped, one doubled, or one missing from a long word."""
    return a != b and (a in slips(b) or b in slips(a))


def slips(spelling: str) -> Iterator[str]:
    """The ways to mistype a word. Its ends are left alone, since that is where prefixes and endings change it."""
    if len(spelling) < _SHORTEST or not (spelling.isascii() and spelling.isalpha()):
        return
    for at in range(1, len(spelling) - 1):
        before, letter, after = spelling[:at], spelling[at], spelling[at + 1 :]
        if len(after) > 1:
            yield before + after[0] + letter + after[1:]
        if (len(spelling) > _SHORTEST and letter == after[0]) or (
            len(spelling) >= _SHORTEST_TO_LOSE_A_LETTER and at > 2 and len(after) > 2
        ):
            yield before + after

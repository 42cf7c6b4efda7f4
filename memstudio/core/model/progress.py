"""How a long job tells of its progress, and how it is stopped."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with (stage, done, total); a total of 0 means unknown. It cancels by raising `CancelledError`."""


def silent(stage: str, done: int, total: int) -> None:
    """The progress callback of a caller that does not watch."""

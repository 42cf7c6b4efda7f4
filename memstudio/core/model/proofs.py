"""Showing that some leaves belong to one of the chain's hash trees, without the rest of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from io import BytesIO

from memstudio.core.model.chain import FAN_OUT, parent_of, parents_of

_DIGEST_BYTES = 32


def prove(leaves: Sequence[bytes], places: Iterable[int]) -> bytes:
    """The digests that `root_from` needs beside the leaves at those places, joined."""
    levels = [leaves]
    while len(level := levels[-1]) > FAN_OUT:
        levels.append(parents_of(level, len(levels)))
    needed: list[bytes] = []

    def note(height: int, place: int) -> bytes:
        needed.append(levels[height][place])
        return needed[-1]

    _climb({place: leaves[place] for place in places}, len(leaves), note)
    return b"".join(needed)


def root_from(known: Mapping[int, bytes], size: int, proof: bytes) -> str | None:
    """The root of a tree of `size` leaves, or None if the proof does not fit them."""
    if not known or not 0 <= min(known) <= max(known) < size:
        return None
    digests = BytesIO(proof)

    def take(height: int, place: int) -> bytes:
        if len(digest := digests.read(_DIGEST_BYTES)) < _DIGEST_BYTES:
            raise EOFError
        return digest

    try:
        root = _climb(known, size, take)
    except EOFError:
        return None
    return None if digests.read(1) else root.hex()


def _climb(known: Mapping[int, bytes], size: int, other: Callable[[int, int], bytes]) -> bytes:
    height = 0
    while height == 0 or size > 1:
        parents = {}
        for group in sorted({place // FAN_OUT for place in known}):
            places = range(group * FAN_OUT, min((group + 1) * FAN_OUT, size))
            parents[group] = parent_of([known.get(p) or other(height, p) for p in places], height + 1)
        known, size, height = parents, -(-size // FAN_OUT), height + 1
    return known[0]

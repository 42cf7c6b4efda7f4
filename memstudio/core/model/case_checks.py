"""Whether a bundle's rows are those that its chain covers, and how far a head kept elsewhere reaches."""

import base64
from collections import defaultdict
from collections.abc import Iterator

from memstudio.core.model.case_bundle import Bundle, ContentRow, Tree, VersionRow
from memstudio.core.model.chain import GENESIS
from memstudio.core.model.proofs import root_from

_SUBJECTS = {"contents": "Text", "versions": "A version"}


def find_faults(bundle: Bundle) -> Iterator[str]:
    yield from _chain_faults(bundle)
    yield from _row_faults(bundle)
    erasures = bundle.erasures()
    for row in bundle.contents:
        seq, vouched = erasures.get(str(row.content), (None, None))
        if seq is None and row.first_digest:
            yield f"Text that event {row.seq} wrote is given as erased, but no erasure names it."
        elif seq is not None and vouched != row.digest():
            yield f"Text that event {row.seq} wrote is not as the erasure in event {seq} left it."
    said, first, last = bundle.statement, bundle.events[0].seq, bundle.events[-1].seq
    if not all(first <= seq <= said.as_of <= last for seq in (said.first, said.last, *said.copies)):
        yield "The case speaks of events that its bundle does not hold."


def place_of_head(bundle: Bundle, head: str) -> int | None:
    return next((event.seq for event in bundle.events if event.hash == head), None)


def find_gaps(bundle: Bundle, anchor: int | None) -> Iterator[str]:
    """What a sound bundle leaves open. `anchor` is the event whose hash was kept elsewhere."""
    last = bundle.events[-1].seq
    if anchor is None:
        yield (
            "That this history is the workspace's: anyone can make up a chain that holds. "
            "Check it against a head that reached you another way."
        )
    elif anchor < last:
        seal = ", nor that no step was dropped, since the seal is among them" * bundle.statement.is_sealed
        yield f"Events after the given head, which is event {anchor:,} of {last:,}{seal}."
        erasures = bundle.erasures()
        if any(erasures.get(str(row.content), (0,))[0] > anchor for row in bundle.contents):
            yield "The texts marked as changed by an erasure that came after the given head."
    if not bundle.statement.is_sealed:
        yield (
            "That no step was dropped since it was written, or what it says of its scope and audience. "
            "It has no seal: it came from a read-only workspace, or the seal was taken off."
        )
    if bundle.model_extra:
        yield "Parts of the bundle that this release does not know."


def _chain_faults(bundle: Bundle) -> Iterator[str]:
    previous, first = bundle.previous, bundle.events[0].seq
    if (first == 1) != (previous == GENESIS):
        yield f"Event {first} does not follow from the hash before it."
    for expected, event in enumerate(bundle.events, first):
        if event.seq != expected:
            yield f"Event {expected} is missing or out of order."
            return
        if event.hash_after(previous) != event.hash:
            yield f"Event {expected} does not match its hash."
        previous = event.hash


def _row_faults(bundle: Bundle) -> Iterator[str]:
    trees: dict[tuple[int, Tree], list[ContentRow | VersionRow]] = defaultdict(list)
    for content in bundle.contents:
        trees[content.seq, "contents"].append(content)
    for version in bundle.versions:
        trees[version.seq, "versions"].append(version)
    events = {event.seq: event for event in bundle.events}
    proofs = {(proof.seq, proof.tree): proof for proof in bundle.proofs}
    if len(proofs) < len(bundle.proofs):
        yield "The bundle gives one proof twice."
    for seq, tree in sorted({*trees, *proofs}):
        rows, proof, root = trees[seq, tree], proofs.get((seq, tree)), None
        leaves = {row.place: row.leaf() for row in rows}
        if proof and len(leaves) == len(rows):
            root = root_from(leaves, proof.size, _decode(proof.digests))
        if seq not in events or root != getattr(events[seq], f"{tree}_root"):
            yield f"{_SUBJECTS[tree]} that event {seq} wrote was changed, added or removed."


def _decode(digests: str) -> bytes:
    try:
        return base64.b64decode(digests, validate=True)
    except ValueError:
        return b"?"  # which fits no tree

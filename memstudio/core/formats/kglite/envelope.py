"""Opens one envelope, and runs the checks that need no other file."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any, NamedTuple, NotRequired

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from memstudio.core.formats.kglite import files
from memstudio.core.formats.kglite.files import Location, UnreadableError
from memstudio.core.formats.kglite.layout import (
    ARRAYS,
    CHUNK_TYPES,
    LONGEST_NAME,
    PART_CHARACTERS,
    ChunkType,
    chunk_id,
)
from memstudio.core.formats.kglite.sharding import Part, Payload, hash_text
from memstudio.core.formats.standard_schema import list_breaches
from memstudio.core.model.canonical import canonical_bytes
from memstudio.core.model.envelopes import Fault
from memstudio.core.model.graph import Limits

_CHUNK_ID = re.compile(rf"^([^@]+)@([^:]+):({'|'.join(CHUNK_TYPES)})$")
_OWN_TO_A_PART = ("part", "content_sha256", "payload")


@with_config(ConfigDict(strict=True))
class _Schema(TypedDict):
    set_id: Annotated[str, Field(max_length=LONGEST_NAME)]
    set_version: str
    chunk_type: ChunkType
    chunk_id: Annotated[str, Field(pattern=_CHUNK_ID.pattern)]
    scope: NotRequired[str]
    updated: str
    source: str
    content_sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    part: Annotated[int, Field(ge=1)]
    total_parts: Annotated[int, Field(ge=1)]
    tags: NotRequired[list[str]]
    payload: dict[str, Any]


class Identity(NamedTuple):
    set_id: str
    set_version: str
    chunk_type: str


@dataclass(slots=True)
class Envelope:
    """The verdict on one file. It is small, so that a whole dataset's can be kept."""

    location: Location
    identity: Identity | None = None
    """None if the file does not say which chunk it is, or cannot be read."""
    part: int | None = None
    total_parts: int | None = None
    expected_sha256: str | None = None
    computed_sha256: str | None = None
    """None if there is no payload."""
    hash_verified: bool = False
    errors: list[Fault] = field(default_factory=list)
    warnings: list[Fault] = field(default_factory=list)
    kept_payload: Payload | None = None
    """Set by a caller that holds the payload anyway, so that the file is not read again."""

    def fail(self, code: str, message: str, pointer: str = "", line: int | None = None) -> None:
        self.errors.append(Fault(self.location.file, code, message, pointer, line))

    def warn(self, code: str, message: str, pointer: str = "") -> None:
        self.warnings.append(Fault(self.location.file, code, message, pointer))

    def warn_of_escaped_hash(self) -> None:
        message = "The hash fits only if the text is written with \\u escapes, not as UTF-8."
        self.warn("escaped_hash", message, "/content_sha256")


class Content(NamedTuple):
    """What a file holds. Validation lets go of it before it opens the next."""

    document: dict[str, Any]
    part: Part | None

    @property
    def metadata(self) -> dict[str, Any]:
        """What all parts of a chunk must agree on."""
        return {key: value for key, value in self.document.items() if key not in _OWN_TO_A_PART}


def open_envelope(location: Location, limits: Limits) -> tuple[Envelope, Content | None] | None:
    """Reads and checks a file; None if it is not an envelope.

    A hash that does not fit is left for the chunk to judge, since it may be the hash of the whole.
    """
    envelope = Envelope(location)
    try:
        try:
            content = _parse(envelope, limits)
        except UnreadableError as error:
            if not (location.is_named_like_envelope or files.holds_envelope(location.path)):
                return None
            envelope.fail(error.code, str(error), line=error.line)
            return envelope, None
    except OSError as error:
        envelope.fail("unreadable", f"The file cannot be read: {error.strerror}.")
        return (envelope, None) if location.is_named_like_envelope else None
    if content is None:
        return None
    _check_fields(envelope, content.document)
    if content.part:
        _check_payload(envelope, content.part)
    return envelope, content


def check_document(location: Location, document: dict[str, Any]) -> tuple[Envelope, Content]:
    """Like `open_envelope`, for one that is not yet a file."""
    envelope = Envelope(location)
    content = _hash(envelope, document)
    _check_fields(envelope, document)
    if content.part:
        envelope.kept_payload = content.part.payload
        _check_payload(envelope, content.part)
    return envelope, content


def reread_payload(envelope: Envelope, limits: Limits) -> Payload:
    """Empty if the file has gone or broken meanwhile, which fails any hash."""
    if envelope.kept_payload is not None:
        return envelope.kept_payload
    _, content = open_envelope(envelope.location, limits) or (None, None)
    return content.part.payload if content and content.part else {}


def _parse(envelope: Envelope, limits: Limits) -> Content | None:
    if (read := files.read_json_bytes(envelope.location, limits)) is None:
        return None
    data, encoding = read
    if not files.is_envelope(document := files.parse_quickly(data)):
        return None
    if encoding != "utf-8":
        found = "starts with a byte order mark" if encoding == "utf-8-sig" else f"is in {encoding.upper()}"
        envelope.warn("encoding", f"The file {found}; the standard asks for plain UTF-8.")
    content = _hash(envelope, document)
    keys_seen = len(document) + (content.part.canonical.count(b'":') if content.part else 0)
    if not envelope.hash_verified or data.count(b'":') != keys_seen:
        document, repeated = files.parse_exactly(data)
        content = _hash(envelope, document)
        for key in dict.fromkeys(repeated):
            envelope.warn("duplicate_key", f"An object gives {quote(key)} twice; only the last value counts.")
    return content


def _hash(envelope: Envelope, document: dict[str, Any]) -> Content:
    if isinstance(expected := document.get("content_sha256"), str):
        envelope.expected_sha256 = expected
    if not isinstance(payload := document.get("payload"), dict):
        return Content(document, None)
    part = Part(payload, canonical_bytes(payload))
    envelope.computed_sha256 = hashlib.sha256(part.canonical).hexdigest()
    envelope.hash_verified = envelope.computed_sha256 == expected
    return Content(document, part)


def _check_fields(envelope: Envelope, document: dict[str, Any]) -> None:
    broken = set()
    try:
        _schema_checker()(document)
    except ValidationError as error:
        for breach in list_breaches(error):
            broken.add(breach.place[0])
            envelope.fail("schema", f"The envelope's {breach}.", f"/{breach.place[0]}")

    if broken.isdisjoint(Identity._fields):
        envelope.identity = Identity(document["set_id"], document["set_version"], document["chunk_type"])
        due = chunk_id(*envelope.identity)
        if isinstance(given := document.get("chunk_id"), str) and given != due:
            message = f"The chunk_id is {quote(given)}, but the set, version and type make it {quote(due)}."
            envelope.fail("chunk_id_mismatch", message, "/chunk_id")
    elif spelled := _CHUNK_ID.match(str(document.get("chunk_id"))):
        envelope.identity = Identity(*spelled.groups())

    part, total = document.get("part"), document.get("total_parts")
    if type(part) is int and type(total) is int and not 1 <= part <= total:
        envelope.fail("part_out_of_range", f"The envelope says that it is part {part} of {total}.", "/part")
    envelope.part = None if "part" in broken else part
    envelope.total_parts = None if "total_parts" in broken else total


def _check_payload(envelope: Envelope, part: Part) -> None:
    if (
        not envelope.hash_verified
        and hash_text([part.canonical.decode()]).escaped == envelope.expected_sha256
    ):
        envelope.hash_verified = True
        envelope.warn_of_escaped_hash()
    if len(part.canonical) <= PART_CHARACTERS or (size := len(part.canonical.decode())) <= PART_CHARACTERS:
        return
    arrays = (
        [part.payload.get(key) for key in ARRAYS[envelope.identity.chunk_type]] if envelope.identity else []
    )
    excess = f"The payload has {size:,} characters, over the {PART_CHARACTERS:,} of a part"
    if sum(len(array) for array in arrays if isinstance(array, list)) > 1:
        envelope.warn("oversized_part", f"{excess}. Split it between items.", "/payload")
    else:
        envelope.warn("oversized_item", f"{excess}, but it is one item and cannot be split.", "/payload")


def quote(value: object) -> str:
    """A file's own text, made short and safe for a message."""
    text = str(value)
    return repr(text if len(text) <= 100 else text[:99] + "…")


@cache
def _schema_checker() -> Callable[[object], object]:
    return TypeAdapter(_Schema).validator.validate_python

"""Times are whole microseconds since 1970 in UTC inside the core, and ISO 8601 with a Z in files."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta
from functools import lru_cache

DAY = 86_400_000_000

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_lag = ContextVar("lag", default=0)
_stopped = ContextVar("stopped", default=0)


def now() -> int:
    return _stopped.get() or time.time_ns() // 1000 - _lag.get()


def stopped() -> int | None:
    """The moment at which this thread's clock stands, if it does."""
    return _stopped.get() or None


@contextmanager
def stopped_at(moment: int) -> Iterator[None]:
    """Makes `now` that moment in this thread, so that a view of the past knows what had expired then."""
    token = _stopped.set(moment)
    try:
        yield
    finally:
        _stopped.reset(token)


@contextmanager
def set_back(micros: int) -> Iterator[None]:
    """Makes `now` earlier in this thread, so that the demo's drafts have an age."""
    token = _lag.set(micros)
    try:
        yield
    finally:
        _lag.reset(token)


def to_datetime(micros: int) -> datetime:
    return _EPOCH + micros * _MICROSECOND


def from_datetime(moment: datetime) -> int:
    """A time without a zone is taken as UTC."""
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    return (moment - _EPOCH) // _MICROSECOND


@lru_cache(maxsize=4096)
def format_time(micros: int) -> str:
    return to_datetime(micros).isoformat().replace("+00:00", "Z")


@lru_cache(maxsize=4096)
def parse_time(text: str) -> int | None:
    """The time that ISO 8601 `text` gives, or None if it gives none."""
    try:
        micros = from_datetime(datetime.fromisoformat(text.strip().upper()))
        to_datetime(micros)  # an offset can push year 1 or 9999 out of range
    except (ValueError, OverflowError):
        return None
    return micros


def spell_time(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M:%S}Z"


def event_number(when: int | str | datetime) -> int | None:
    """Of a point in the history that is given as one, and not as a time."""
    if isinstance(when, str) and when.strip().isascii() and when.strip().isdigit():
        return int(when.strip()[:18])
    return when if isinstance(when, int) else None

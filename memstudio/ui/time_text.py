"""Parses and formats the event numbers and local times that name a point in the history."""

import re
from datetime import datetime, timedelta

from memstudio.core.model.errors import InputError
from memstudio.core.model.strings import quoted
from memstudio.core.model.times import event_number
from memstudio.ui.wording import localise

_TIME = re.compile(r"\d{4}-\d\d-\d\d(?P<minutes>[ T]\d\d:\d\d(?P<seconds>:\d\d)?)?(Z|[+-]\d\d:\d\d)?")
_INSTANT = timedelta(microseconds=1)


def parse_when(text: str, *, is_end: bool) -> int | datetime | None:
    """None for no text. An end includes the whole of the day, minute or second that it names."""
    text = " ".join(text.upper().split())
    if not text:
        return None
    if (seq := event_number(text.replace(",", ""))) is not None:
        return seq
    try:
        if typed := _TIME.fullmatch(text):
            seconds = 1 if typed["seconds"] else 60 if typed["minutes"] else 86_400
            rest = timedelta(seconds=seconds) - _INSTANT if is_end else timedelta()
            return (datetime.fromisoformat(text) + rest).astimezone()
    except (ValueError, OverflowError, OSError):
        pass
    raise InputError(
        f"{quoted(text)} is neither an event's number nor a time. "
        "Write it like 120, 2027-03-03 or 2027-03-03 14:00."
    )


def as_typed(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M:%S}"


def to_the_second(moment: datetime) -> str:
    """Such as "3 Mar 2026, 14:02:31"."""
    local = localise(moment)
    return f"{local.day} {local:%b} {local.year}, {local:%H:%M:%S}"

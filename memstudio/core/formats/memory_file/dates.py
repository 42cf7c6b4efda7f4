"""Times as programs and people spell them. A spelling with two readings is not guessed."""

import re
from functools import lru_cache

from memstudio.core.model.times import parse_time

_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_LONGEST_DATE = 100
_EPOCH_NUMBER = re.compile(r"\d{9,19}(?:\.\d+)?", re.ASCII)
_CLOCK = re.compile(
    r"(?:t|,? (?:at )?)(\d\d?):(\d\d)(:\d\d(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)?"
    r" ?(?:z|utc?|gmt)? ?([+-]\d\d(?::?\d\d)?)?(?: utc| \(.*\))?$"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_DATE_PARTS = re.compile(r"(\d{1,4}|[a-z]+)(?:st|nd|rd|th)?[-/., ]+" * 2 + r"(\d{1,4})", re.ASCII)


def parse_date(value: object) -> int | None:
    """Microseconds since 1970, or None if `value` does not give exactly one time."""
    if type(value) not in (str, int, float):
        return None
    text = str(value)
    return _parse_text(text) if len(text) <= _LONGEST_DATE else None


@lru_cache(maxsize=4096)
def _parse_text(text: str) -> int | None:
    text = " ".join(text.lower().split())
    if _EPOCH_NUMBER.fullmatch(text):
        return _parse_epoch(text)
    exact = parse_time(text)
    return exact if exact is not None else _parse_spelled(_WEEKDAY.sub("", text))


def _parse_epoch(number: str) -> int | None:
    """Seconds, or thousandths, millionths or billionths of one: only one unit gives 1973 to 2100."""
    whole, _, fraction = number.partition(".")
    millionths = int(whole + fraction[:6].ljust(6, "0"))
    readings = (millionths // 1000**power for power in range(4))
    return next((micros for micros in readings if 10**14 <= micros < 41 * 10**14), None)


def _parse_spelled(text: str) -> int | None:
    time = ""
    if clock := _CLOCK.search(text):
        hour, minute, second, half, zone = clock.groups("")
        hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
        text, time = text[: clock.start()], f"T{hours:02}:{minute}{second}{zone}"
    parts = _DATE_PARTS.fullmatch(text)
    if parts is None:
        return None
    first, middle, last = parts.groups()
    if len(first) == 4 and first.isdigit():
        orders = [(first, middle, last)]
    else:
        orders = [(last, middle, first), (last, first, middle)]
    readings = {
        parse_time(f"{year}-{_number_month(month):0>2}-{day:0>2}{time}") for year, month, day in orders
    }
    readings.discard(None)
    return readings.pop() if len(readings) == 1 else None


def _number_month(month: str) -> str:
    named = (str(number) for number, name in enumerate(_MONTHS, 1) if name.startswith(month))
    return next(named, month) if len(month) >= 3 else month

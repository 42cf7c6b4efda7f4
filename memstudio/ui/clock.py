"""The time that the window shows, from which "3 h ago" and "Expired" are counted."""

from datetime import UTC, datetime

from memstudio.core.model.results import Moment

_moment: Moment | None = None


def now() -> datetime:
    """The real time, unless the window stands in the past."""
    return _moment.at if _moment else datetime.now(UTC)


def stand_at(moment: Moment | None) -> None:
    """For `Studio`, of which one is in use at a time. None is the present."""
    global _moment
    _moment = moment

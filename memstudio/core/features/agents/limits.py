"""How much an agent may write, in one call and in a day."""

from collections.abc import Callable
from typing import Any

from memstudio.core.model import times
from memstudio.core.model.canonical import canonical_json
from memstudio.core.model.errors import RefusedError
from memstudio.core.store.gates import GateError
from memstudio.core.store.history import count_events_of_day
from memstudio.core.store.view import View


class Limits:
    def __init__(self, setting: Callable[[str], Any]) -> None:
        self._setting = setting

    def require_quota(self, view: View) -> None:
        """Refusals count too. Only the first over the quota is recorded, so no loop fills the history."""
        allowed, now = self._setting("agents.writes_per_day"), times.now()
        used = count_events_of_day(view, now)
        if used >= allowed:
            message = (
                f"You have made today's {allowed:,} write calls (the setting agents.writes_per_day). Reading "
                "still works. Write again after midnight UTC, or ask a curator to raise the limit."
            )
            raise (GateError if used == allowed else RefusedError)(message, "quota")

    def require_few(self, claims: int) -> None:
        if claims > (most := self._setting("agents.claims_per_call")):
            message = f"One call may hold {most:,} claims (agents.claims_per_call), and this has {claims:,}."
            raise GateError(f"{message} Split it into several calls.", "limit")

    def require_small(self, arguments: object) -> None:
        try:
            size = len(canonical_json(arguments).encode())
        except (ValueError, RecursionError) as error:
            raise GateError(
                f"The call is not valid JSON text: {type(error).__name__}. Remove lone surrogates and NaN.",
                "schema",
            ) from None
        if size > (most := self._setting("agents.bytes_per_call")):
            message = f"One call may hold {most:,} bytes (agents.bytes_per_call), and this has {size:,}."
            raise GateError(
                f"{message} Split it, and store a pointer to long text instead of the text.", "limit"
            )

"""What a request must pass before its body is read, and the limits on that body."""

import threading
import time
from collections.abc import AsyncIterator
from urllib.parse import urlsplit

from starlette.requests import Request

from memstudio.core.model.errors import BusyError, InputError, RefusedError
from memstudio.core.model.team import TokenError, is_loopback

_MOST_CALLERS = 10_000


class TooLargeError(InputError):
    """A request's body is over its limit."""


class TooOftenError(BusyError):
    """A caller is over its rate."""


class RateLimit:
    def __init__(self, per_second: float, at_once: float) -> None:
        self._per_second, self._at_once = per_second, at_once
        self._left: dict[object, tuple[float, float]] = {}
        self._lock = threading.Lock()

    def allows(self, caller: object) -> bool:
        with self._lock:
            if len(self._left) > _MOST_CALLERS:
                self._left.clear()
            now = time.monotonic()
            left, then = self._left.get(caller, (self._at_once, now))
            left = min(left + (now - then) * self._per_second, self._at_once)
            self._left[caller] = left - (left >= 1), now
            return left >= 1


def require_own_address(request: Request, hosts: set[str]) -> None:
    """Or a web page could reach a server on its visitor's own computer, under a name that it controls."""
    given = {"Host": f"//{request.headers.get('host', '')}", "Origin": request.headers.get("origin")}
    for header, address in given.items():
        try:
            host = address is not None and (urlsplit(address).hostname or "?")
        except ValueError:
            host = "?"
        if host and host not in hosts and not is_loopback(host):
            raise RefusedError(
                f"The request's {header} is not this server's. If it should be, start the server with --url.",
                "address",
            )


def token_of(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise TokenError(
            "Send the header Authorization: Bearer TOKEN, with a token from `memstudio team add`."
        )
    return token.strip()


async def body_of(request: Request, most: int) -> bytes:
    return b"".join([piece async for piece in pieces_of(request, most)])


async def pieces_of(request: Request, most: int) -> AsyncIterator[bytes]:
    too_large = TooLargeError(
        f"The request is over this server's limit of {most:,} bytes. Nothing was changed."
    )
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    size = 0
    async for piece in request.stream():
        if (size := size + len(piece)) > most:
            raise too_large
        yield piece

"""A copy's calls to its team's server. It needs only the standard library, and none of the extras."""

import http.client
import io
import json
import select
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from typing import IO

from memstudio.core.model import errors
from memstudio.core.model.chain import Event
from memstudio.core.model.errors import InputError
from memstudio.core.model.team import (
    Member,
    NotShownError,
    OfflineError,
    TokenError,
    UnconfirmedError,
    team_address,
)
from memstudio.core.store.session import Session
from memstudio.core.store.team import wire
from memstudio.core.store.team.pages import Page

_CONNECT_WITHIN = 5.0
_ANSWER_WITHIN = 600.0
_NEWS_WITHIN = 10.0
_RESEND_FOR = 15.0
_BETWEEN_TRIES = 0.25
_PIECE = 256 * 1024
_BY_STATUS: dict[int, type[errors.RefusedError]] = {
    401: TokenError,
    403: errors.RefusedError,
    409: errors.ConflictError,
}


class TeamClient:
    def __init__(self, url: str, token: str) -> None:
        self.url, self._token = url.rstrip("/"), token
        self._address = team_address(self.url)
        self._host, self._port = self._address.hostname or "", self._address.port
        self._idle: list[http.client.HTTPConnection] = []
        self._waiting: set[socket.socket] = set()
        self._lock = threading.Lock()

    def fetch(self, session: Session, turn: float = 0) -> Page:
        """With `turn`, nobody else may write for that many seconds, or until this member has."""
        tip = session.tip
        return Page.unpacked(self.post("history", {"since": tip.seq, "content": tip.content, "turn": turn}))

    def submit(self, message: IO[bytes], keep: Callable[[Page], Event]) -> Event:
        """`keep` gets what follows the edit's head, its own event included. Sending it again is safe."""
        deadline = None
        while True:
            try:
                return self._send_edit(message, keep)
            except NotShownError:
                raise  # the copy may have moved on from that head
            except (errors.StorageError, errors.BusyError) as error:
                if deadline is None and not isinstance(error, UnconfirmedError):
                    raise
                deadline = deadline or time.monotonic() + _RESEND_FOR
                if time.monotonic() > deadline:
                    raise OfflineError(
                        f"{self.url} did not say whether it saved the change. If it did, the change will "
                        "appear here once the server is back."
                    ) from error
            time.sleep(_BETWEEN_TRIES)

    def news(self, head: int, seconds: float) -> tuple[int, Member]:
        """The newest event, and whose the token is. It waits that long for the head to differ from `head`."""
        try:
            answer = json.loads(
                self._exchange(f"news?head={head}&seconds={seconds}", b"", seconds + _NEWS_WITHIN)
            )
        except UnconfirmedError as error:
            if isinstance(error.__cause__, TimeoutError):
                self.hang_up()  # the server is frozen or cut off, and other calls would wait for minutes
            raise
        return answer["head"], Member.from_json(answer["member"])

    def post(self, route: str, arguments: wire.Header) -> bytes:
        return self._exchange(route, wire.pack(arguments))

    def hang_up(self) -> None:
        """Ends the calls that other threads are waiting on, as if the connection were lost."""
        with self._lock:
            for line in self._waiting:
                with suppress(OSError):
                    socket.socket.shutdown(line, socket.SHUT_RDWR)  # beneath TLS, which is that thread's

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def _send_edit(self, message: IO[bytes], keep: Callable[[Page], Event]) -> Event:
        """The page comes while the server is still saving, and the outcome after it."""
        with self._asking("edits", message, _ANSWER_WITHIN) as read:

            @cache
            def outcome() -> bytes:
                with suppress(UnconfirmedError):
                    return read(None)
                return b""

            def confirm() -> None:
                if outcome() != wire.SAVED:  # anything but an error of the server's leaves it unconfirmed
                    raise self._error(http.HTTPStatus.INTERNAL_SERVER_ERROR, outcome())

            event = keep(replace(Page.unpacked(wire.read_part(read)), confirm=confirm))
            confirm()
            return event

    def _exchange(self, route: str, body: bytes, within: float = _ANSWER_WITHIN) -> bytes:
        with self._asking(route, io.BytesIO(body), within) as read:
            return read(None)

    @contextmanager
    def _asking(self, route: str, body: IO[bytes], within: float) -> Iterator[Callable[[int | None], bytes]]:
        connection, response = self._connection(), None
        line = connection.sock
        line.settimeout(within)
        with self._lock:
            self._waiting.add(line)
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/octet-stream"}
        headers["Content-Length"] = str(body.seek(0, io.SEEK_END))
        body.seek(0)

        def read(size: int | None) -> bytes:
            assert response
            with self._noticing_loss(connection):
                part = response.read(size)
                if len(part) < (size or 0):
                    raise http.client.IncompleteRead(part)
            return part

        try:
            with self._noticing_loss(connection):
                connection.request(
                    "POST", f"{self._address.path}/team/{wire.PROTOCOL}/{route}", body, headers
                )
                response = connection.getresponse()
            if response.status != http.HTTPStatus.OK:
                raise self._error(response.status, read(None))
            yield read
        finally:
            with self._lock:
                self._waiting.discard(line)
                if response and response.isclosed():
                    self._idle.append(connection)
                else:
                    connection.close()

    @contextmanager
    def _noticing_loss(self, connection: http.client.HTTPConnection) -> Iterator[None]:
        try:
            yield
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            raise UnconfirmedError(f"The team's server at {self.url} did not answer: {error}.") from error

    def _connection(self) -> http.client.HTTPConnection:
        with self._lock:
            while self._idle:
                connection = self._idle.pop()
                # An idle connection is readable only if the server has closed it.
                if connection.sock and not select.select([connection.sock], [], [], 0)[0]:
                    return connection
                connection.close()
        is_secure = self._address.scheme == "https"
        kind = http.client.HTTPSConnection if is_secure else http.client.HTTPConnection
        connection = kind(self._host, self._port, timeout=_CONNECT_WITHIN, blocksize=_PIECE)
        try:
            connection.connect()
        except OSError as error:
            raise OfflineError(
                f"Cannot reach the team's server at {self.url}: {error.strerror or error}. Until it is back, "
                "this copy can only be read."
            ) from error
        return connection

    def _error(self, status: int, answer: bytes) -> errors.MemstudioError:
        try:
            error = json.loads(answer)["error"]
            message, code = str(error["message"]), str(error["code"])
            status = int(error.get("status", status))  # an edit's error may follow a page, sent with 200
            if code == "role":
                return errors.RoleError(message, error.get("roles", ()), bool(error.get("unlimited")))
        except (ValueError, TypeError, KeyError):
            # A proxy whose server has gone answers like this, perhaps after passing the request on.
            kind = UnconfirmedError if status >= http.HTTPStatus.INTERNAL_SERVER_ERROR else OfflineError
            return kind(f"{self.url} answered with status {status}, and not as a memstudio server does.")
        if status in _BY_STATUS:
            return _BY_STATUS[status](message, code)
        kinds = {"busy": errors.BusyError, "offline": OfflineError, "unconfirmed": UnconfirmedError}
        is_ours = status < http.HTTPStatus.INTERNAL_SERVER_ERROR
        return kinds.get(code, InputError if is_ours else errors.StorageError)(message)

"""Messages as lines on standard input and output.

The SDK's own transport reads a line of any length, leaves malformed JSON unanswered, and drops the calls
in progress when input ends.
"""

import asyncio
import json
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import BinaryIO

import anyio
import orjson
from mcp import types
from mcp.shared.message import ServerMessageMetadata, SessionMessage
from pydantic import ValidationError

_BACKLOG_BYTES = 64 * 1024**2
_AROUND_REQUEST = 64 * 1024
"""Counted for each unanswered request, for its reply."""
_EDGE = 1024
_PIECE = 1024**2

# Clients put the id before the parameters or after them, so it can be found in a line that cannot be parsed.
_ID = rb'"id"\s*:\s*(-?\d{1,18}|"[^"\\]*")\s*'
_OTHER = rb'\s*"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*'
_ID_AT_START = re.compile(rb"\A\s*\{(?:%s,)*\s*%s[,}]" % (_OTHER, _ID))
_ID_AT_END = re.compile(rb"%s(?:,%s)*\}\s*\Z" % (_ID, _OTHER))


@contextmanager
def standard_streams() -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """Private copies of both. Whatever else is printed meanwhile, by any library, goes to standard error."""
    sys.stdout.flush()
    protocol = os.dup(1)
    os.dup2(2, 1)
    try:
        # Not closed, since a thread may still be waiting in a read.
        yield os.fdopen(os.dup(0), "rb", closefd=False), os.fdopen(protocol, "wb", closefd=False)
    finally:
        sys.stdout.flush()
        os.dup2(protocol, 1)


class Wire:
    """`incoming` and `outgoing` are the server's ends. `incoming` closes once all input is answered."""

    def __init__(self, source: BinaryIO, sink: BinaryIO, longest_line: Callable[[], int]) -> None:
        self._source, self._sink, self._longest_line = source, sink, longest_line
        self._to_server, self.incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
        self.outgoing, self._from_server = anyio.create_memory_object_stream[SessionMessage]()
        self._unanswered: dict[types.RequestId, list[int]] = {}
        self._backlog = 0
        self._settled = asyncio.Event()
        self._writing = asyncio.Lock()

    async def run(self) -> None:
        # A daemon, because nothing can interrupt its read when the process is told to stop.
        threading.Thread(
            target=self._read, args=[asyncio.get_running_loop()], name="stdin", daemon=True
        ).start()
        async with self._from_server:
            async for sent in self._from_server:
                await self._write(sent.message)
                if isinstance(sent.message, types.JSONRPCResponse | types.JSONRPCError):
                    await self._settle(sent.message.id)

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(CancelledError, RuntimeError):  # the loop has stopped
            try:
                with suppress(OSError):
                    for line, is_whole in self._lines():
                        asyncio.run_coroutine_threadsafe(self._receive(line, is_whole), loop).result()
            finally:
                asyncio.run_coroutine_threadsafe(self._finish(), loop)

    def _lines(self) -> Iterator[tuple[bytes, bool]]:
        """Of a line that is too long, only the start and the end are kept."""
        line, is_whole = bytearray(), True
        while True:
            piece = self._source.readline(_PIECE)
            line += piece
            if not is_whole or len(line) > self._longest_line():
                is_whole = False
                del line[_EDGE:-_EDGE]
            if not piece or piece.endswith(b"\n"):
                if line.strip():
                    yield bytes(line), is_whole
                if not piece:
                    return
                line, is_whole = bytearray(), True

    async def _receive(self, line: bytes, is_whole: bool) -> None:
        message = _parse(line) if is_whole else _too_long(self._longest_line())
        if isinstance(message, types.ErrorData):
            await self._write(types.JSONRPCError(jsonrpc="2.0", id=_find_id(line), error=message))
            return
        metadata = None
        # A listener's request stays open for as long as the connection does.
        if isinstance(message, types.JSONRPCRequest) and message.method != "subscriptions/listen":
            await self._wait_for_backlog(_BACKLOG_BYTES)
            self._unanswered.setdefault(message.id, []).append(cost := len(line) + _AROUND_REQUEST)
            self._backlog += cost
            metadata = ServerMessageMetadata(on_request_unanswered=partial(self._settle, message.id))
        await self._to_server.send(SessionMessage(message, metadata))

    async def _finish(self) -> None:
        await self._wait_for_backlog(0)
        self._to_server.close()

    async def _wait_for_backlog(self, most: int) -> None:
        while self._backlog > most:
            self._settled.clear()
            await self._settled.wait()

    async def _settle(self, request: types.RequestId | None) -> None:
        if request is not None and (costs := self._unanswered.get(request)):
            self._backlog -= costs.pop()
            if not costs:
                del self._unanswered[request]
            self._settled.set()

    async def _write(self, message: types.JSONRPCMessage) -> None:
        line = message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n"
        async with self._writing:
            await asyncio.to_thread(self._flush, line)

    def _flush(self, line: bytes) -> None:
        with suppress(OSError):  # the client has gone, and the end of input will follow
            self._sink.write(line)
            self._sink.flush()


def _parse(line: bytes) -> types.JSONRPCMessage | types.ErrorData:
    try:
        value = orjson.loads(line)
    except orjson.JSONDecodeError as error:
        advice = "Send one JSON object a line, in UTF-8 and without lone surrogates."
        return types.ErrorData(code=types.PARSE_ERROR, message=f"Parse error: {error}. {advice}")
    try:
        if isinstance(value, dict) and "method" in value and value.get("id") is not None:
            return types.JSONRPCRequest.model_validate(value)
        return types.jsonrpc_message_adapter.validate_python(value, by_name=False)
    except ValidationError:
        advice = 'Send one object with "jsonrpc": "2.0", an id, a method, and an object as its params.'
        return types.ErrorData(code=types.INVALID_REQUEST, message=f"Invalid request. {advice}")


def _too_long(most: int) -> types.ErrorData:
    return types.ErrorData(
        code=types.INVALID_REQUEST,
        message=f"This message is over {most:,} bytes, far more than one call may hold "
        "(agents.bytes_per_call). Split it into several calls.",
    )


def _find_id(line: bytes) -> types.RequestId | None:
    with suppress(ValueError, RecursionError, TypeError, KeyError):
        match = _ID_AT_START.search(line[:_EDGE]) or _ID_AT_END.search(line[-_EDGE:])
        found = json.loads(match[1]) if match else json.loads(line)["id"]
        if type(found) is int or (isinstance(found, str) and found.isprintable()):
            return found
    return None

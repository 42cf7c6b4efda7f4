"""The server's routes: who is asking, whether they may, and what an error looks like."""

import asyncio
import io
import logging
import time
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from typing import IO, Any

from anyio import CapacityLimiter, to_thread
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from memstudio.core.features.team.serving import PROTOCOL
from memstudio.core.model import errors, team
from memstudio.core.model.actors import is_agent
from memstudio.mcp.wire import longest_message
from memstudio.server.team import guards
from memstudio.server.team.agents import answer_agent
from memstudio.server.team.config import ServerConfig
from memstudio.server.team.tenants import OpenTenant, Tenants

_SMALL_BODY = 1024**2
_PIECE = 4 * 1024**2
_LONGEST_WAIT = 30.0
_BETWEEN_LOOKS = 0.05
_AGENTS_AT_ONCE = 64
_STATUSES: list[tuple[type[Exception], HTTPStatus, str]] = [
    (team.TokenError, HTTPStatus.UNAUTHORIZED, ""),
    (errors.ConflictError, HTTPStatus.CONFLICT, ""),
    (errors.RefusedError, HTTPStatus.FORBIDDEN, ""),
    (guards.TooLargeError, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "limit"),
    (guards.TooOftenError, HTTPStatus.TOO_MANY_REQUESTS, "busy"),
    (errors.InputError, HTTPStatus.BAD_REQUEST, "input"),
    (errors.BusyError, HTTPStatus.SERVICE_UNAVAILABLE, "busy"),
    (team.UnconfirmedError, HTTPStatus.SERVICE_UNAVAILABLE, "unconfirmed"),
    (team.OfflineError, HTTPStatus.SERVICE_UNAVAILABLE, "offline"),
    (errors.MemstudioError, HTTPStatus.INTERNAL_SERVER_ERROR, "storage"),
]

_log = logging.getLogger(__name__)


@dataclass
class _Caller:
    """As much as is known of them so far."""

    tenant: OpenTenant | None = None
    name: str = ""


_Handler = Callable[[Request, OpenTenant, team.Member], Awaitable[Response]]


class Routes:
    def __init__(self, tenants: Tenants, config: ServerConfig, is_stopping: Callable[[], bool]) -> None:
        self._tenants, self._config, self._is_stopping = tenants, config, is_stopping
        self._requests = guards.RateLimit(config.requests_per_second, 5 * config.requests_per_second)
        self._strangers = guards.RateLimit(1, 60)
        # Agents wait for their turn in threads of their own, so that none is missing for a person.
        self._agents = CapacityLimiter(_AGENTS_AT_ONCE)

    def app(self) -> Starlette:
        return Starlette(
            routes=[
                Route("/health", self._health),
                Route("/mcp", self._guarded(self._mcp), methods=["GET", "POST", "DELETE"]),
                Route(f"/team/{PROTOCOL}/news", self._guarded(self._news), methods=["POST"]),
                Route(f"/team/{PROTOCOL}/edits", self._edit, methods=["POST"]),
                Route(f"/team/{PROTOCOL}/{{call}}", self._guarded(self._call), methods=["POST"]),
            ]
        )

    async def _health(self, request: Request) -> Response:
        try:
            down = await to_thread.run_sync(self._tenants.stores_down)
        except errors.MemstudioError:
            return JSONResponse({"ok": False}, HTTPStatus.SERVICE_UNAVAILABLE)
        return JSONResponse({"ok": True} | ({"down": down} if down else {}))

    async def _mcp(self, request: Request, tenant: OpenTenant, member: team.Member) -> Response:
        if not is_agent(member.name):
            raise errors.RefusedError("This is a person's token. Add an agent, and use its token.", "role")
        if request.method != "POST":
            return Response(status_code=HTTPStatus.METHOD_NOT_ALLOWED, headers={"Allow": "POST"})
        guest = tenant.guest(member.name)
        body = await guards.body_of(request, longest_message(guest.largest_call))
        asked = guest, tenant.service.last_known_name, member.name, request.headers, body
        return await to_thread.run_sync(answer_agent, *asked, limiter=self._agents)

    async def _news(self, request: Request, tenant: OpenTenant, member: team.Member) -> Response:
        if is_agent(member.name):
            raise errors.RefusedError("An agent's token is for the address that ends in /mcp.", "role")
        try:
            known, seconds = int(request.query_params["head"]), float(request.query_params["seconds"])
        except (KeyError, ValueError):
            raise errors.InputError("Give head and seconds, as numbers.") from None
        deadline = time.monotonic() + min(_LONGEST_WAIT, seconds)
        while tenant.service.head() == known and time.monotonic() < deadline and not self._is_stopping():
            await asyncio.sleep(_BETWEEN_LOOKS)
        return JSONResponse({"head": tenant.service.head(), "member": member.as_json()})

    async def _edit(self, request: Request) -> Response:
        """Its answer starts as soon as there is a page to send, and ends with how the commit went."""
        page: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()
        outcome = asyncio.ensure_future(self._guarded(partial(self._submit, page))(request))
        either: list[asyncio.Future[Any]] = [page, outcome]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        return (
            StreamingResponse(_page_then_outcome(page.result(), outcome)) if page.done() else outcome.result()
        )

    async def _submit(
        self, page: asyncio.Future[bytes], request: Request, tenant: OpenTenant, member: team.Member
    ) -> Response:
        def send(packed: bytes) -> None:
            page.get_loop().call_soon_threadsafe(page.set_result, packed)

        with tenant.service.message_file() as message:
            async for piece in guards.pieces_of(request, self._config.edit_bytes):
                message.write(piece)
            return Response(await to_thread.run_sync(tenant.service.submit, member, message, send))

    async def _call(self, request: Request, tenant: OpenTenant, member: team.Member) -> Response:
        call, body = request.path_params["call"], await guards.body_of(request, _SMALL_BODY)
        with ExitStack() as stack:
            answer = stack.enter_context(tenant.service.message_file())
            await to_thread.run_sync(tenant.service.answer, member, call, body, answer)
            size = answer.seek(0, io.SEEK_END)
            answer.seek(0)
            if size <= _PIECE:
                return Response(answer.read())
            return StreamingResponse(
                _read_out(answer, stack.pop_all()), headers={"Content-Length": str(size)}
            )

    def _guarded(self, handler: _Handler) -> Callable[[Request], Awaitable[Response]]:
        async def guarded(request: Request) -> Response:
            caller, start, facts = _Caller(), time.monotonic(), dict[str, str]()
            try:
                guards.require_own_address(request, self._config.own_hosts)
                tenant, member = await to_thread.run_sync(self._identify, guards.token_of(request), caller)
                if not self._requests.allows((tenant, member.name)):
                    raise guards.TooOftenError("Too many requests. Nothing was changed; slow down.")
                response = await handler(request, tenant, member)
            except ClientDisconnect:
                response = Response(status_code=HTTPStatus.BAD_REQUEST)
            except Exception as error:
                response, facts = await to_thread.run_sync(self._refuse, request, caller, error)
                traceback.clear_frames(error.__traceback__)  # or a cycle would keep an edit's file open
            self._log_request(request, caller, response.status_code, start, facts)
            return response

        return guarded

    def _identify(self, token: str, caller: _Caller) -> tuple[OpenTenant, team.Member]:
        tenant = caller.tenant = self._tenants.of_token(token)
        member = tenant.service.authenticate(token)
        caller.name = member.name
        return tenant, member

    def _refuse(self, request: Request, caller: _Caller, error: Exception) -> tuple[Response, dict[str, str]]:
        """With what the log may say of it. An error's message may quote a claim, so it is left out."""
        known = next((each[1:] for each in _STATUSES if isinstance(error, each[0])), None)
        status, code = known or (HTTPStatus.INTERNAL_SERVER_ERROR, "bug")
        code = error.code if isinstance(error, errors.RefusedError) else code
        message, facts = str(error), {"error": code}
        if known is None:
            message = f"The team's server hit a bug ({type(error).__name__}). Its log has the details."
            facts["trace"] = "".join([*traceback.format_tb(error.__traceback__), type(error).__name__])
        is_denial = status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN) or code == "limit"
        if caller.tenant and (is_denial or (code == "input" and request.url.path.endswith("/edits"))):
            # Without a token, nobody may fill the database. The server's own log still has every attempt.
            with suppress(errors.MemstudioError):
                if caller.name or self._strangers.allows(request.client and request.client.host):
                    caller.tenant.service.roster.note(caller.name, "denied", message)
        headers = {"WWW-Authenticate": "Bearer"} if status == HTTPStatus.UNAUTHORIZED else {}
        body: dict[str, object] = {"code": code, "message": message, "status": status}
        if isinstance(error, errors.RoleError):
            body |= {"roles": error.roles, "unlimited": error.unlimited}
        return JSONResponse({"error": body}, status, headers), facts

    def _log_request(
        self, request: Request, caller: _Caller, status: int, start: float, facts: dict[str, str]
    ) -> None:
        route = request.url.path.rpartition("/")[2][:20]
        if status != HTTPStatus.OK or route not in ("news", "history", "reads"):  # those come by the second
            known = {
                "tenant": caller.tenant and caller.tenant.service.last_known_name,
                "actor": caller.name or None,
                "from": request.client and request.client.host,
                "route": route,
                "status": status,
                "ms": round(1000 * (time.monotonic() - start)),
            }
            _log.info("request", extra={"facts": known | facts})


async def _page_then_outcome(page: bytes, outcome: Awaitable[Response]) -> AsyncIterator[bytes | memoryview]:
    for start in range(0, len(page), _PIECE):  # sent whole, it would be copied twice more on its way out
        yield memoryview(page)[start : start + _PIECE]
    yield (await asyncio.shield(outcome)).body  # the edit goes on if its sender hangs up


def _read_out(answer: IO[bytes], closing: ExitStack) -> Iterator[bytes]:
    with closing:
        while piece := answer.read(_PIECE):
            yield piece

"""One workspace, served to any number of agents. It knows nothing of how their calls arrive."""

import gc
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, cast

import orjson

from memstudio.core.features.agents.api import AgentMemory
from memstudio.core.model.actors import DEFAULT_AGENT
from memstudio.core.model.errors import (
    BusyError,
    CancelledError,
    InputError,
    MemstudioError,
    MissingEventsError,
)
from memstudio.core.model.settings import SETTINGS
from memstudio.core.model.team import BY_TOKEN
from memstudio.core.shared_workspace import SharedWorkspace, giving_up_after
from memstudio.mcp.protocol import GRAPH
from memstudio.mcp.tool import as_json, as_text
from memstudio.mcp.tools import TOOLS
from memstudio.server.address import Header
from memstudio.server.chores import doing_chores

_SHORT_PATIENCE = 5.0
_IDLE = 0.005
_THINKING = 0.2
"""Calls that a model makes together are closer than this, and its next turn is further off."""
_LARGEST_CALL = cast(int, SETTINGS["agents.bytes_per_call"].default)


class Host:
    """Calls take turns, since all agents read one replica."""

    def __init__(self, path: Path) -> None:
        self.shared = SharedWorkspace(path)
        self._turn = threading.Lock()
        self._called = threading.Event()
        """Set by the next call, which ends the warming."""
        self._warming: threading.Thread | None = None
        self._chores = ExitStack()
        self._chores.enter_context(doing_chores(self.shared))

    @contextmanager
    def turn(self, patience: float) -> Iterator[None]:
        deadline = time.monotonic() + patience
        self._called.set()
        if not self._turn.acquire(timeout=patience):
            raise BusyError("The workspace is busy with another call. Nothing was changed; try again.")
        try:
            self._called.set()  # The call that it waited for may have begun another warming.
            with giving_up_after(deadline - time.monotonic()):
                yield
        finally:
            self._turn.release()

    def warm_when_idle(self, memory: AgentMemory, has_written: bool) -> None:
        """Changes are taken in while the agent thinks, instead of during its next call."""

        def give_way(*_: object) -> None:
            if called.is_set():
                raise CancelledError

        def warm() -> None:
            # The next call meets any fault again, and reports it without quoting a claim.
            with suppress(Exception):
                with self._idle_turn(memory, called, _IDLE):
                    memory.warm()
                if memory.expects_recall:
                    with self._idle_turn(memory, called, _THINKING):
                        memory.warm_recall(give_way)

        if has_written or memory.expects_recall:
            called = self._called = threading.Event()
            warming = threading.Thread(target=warm, name="warming")
            warming.start()
            self._warming = warming

    @contextmanager
    def _idle_turn(self, memory: AgentMemory, called: threading.Event, pause: float) -> Iterator[None]:
        """Raises `CancelledError` if a call comes first, or the agent leaves."""
        if called.wait(pause):
            raise CancelledError
        with self._turn, giving_up_after(_SHORT_PATIENCE):
            if called.is_set() or not self.shared.is_serving(memory):
                raise CancelledError
            yield

    def close(self) -> None:
        self._called.set()
        if self._warming:
            self._warming.join()  # or it would open the workspace again
        self._chores.close()
        self.shared.close()


class Guest:
    """One client of a host. `keep_receipt` is told of each write just before it is saved.

    `prepare` runs before each call, in its turn, and is told whether the call writes.
    """

    def __init__(
        self,
        host: Host,
        keep_receipt: Callable[[str], None] | None = None,
        *,
        known_by: str = "",
        prepare: Callable[[bool], None] = lambda writes: None,
    ) -> None:
        self.host, self._keep_receipt, self._known_by, self._prepare = host, keep_receipt, known_by, prepare
        self._memory: AgentMemory | None = None
        self._fault = ""
        """Of the access log, as the client's own log was last told."""

    @property
    def largest_call(self) -> int:
        return self._memory.largest_call if self._memory else _LARGEST_CALL

    def answer(self, request: Header, body: bytes) -> tuple[Header, bytes]:
        reply: Header = {}
        try:
            with self.host.turn(request["patience"]):
                memory = self._memory = self._memory or self._admit(request["agent"], request["project"])
                reply = {"agent": memory.agent, "largest_call": memory.largest_call}
                if request["do"] == "warm":
                    memory.warm()
                    if not gc.get_freeze_count():
                        gc.freeze()  # or every full collection walks the whole replica
                    return reply | {"largest_call": memory.largest_call}, b""
                result, has_changed = self._call(memory, request, body)
                if (fault := memory.recorder.log.fault) != self._fault:
                    self._fault = fault
                    reply |= {"log": fault} if fault else {}
            return reply | {"has_changed": has_changed}, as_json(result)
        except MemstudioError as error:
            if isinstance(error, MissingEventsError):
                reply["log"] = str(error)  # for the person, whom the agent may not tell
            is_unknown = self._memory is None and isinstance(error, InputError)
            return reply | {"error": str(error), "is_unknown": is_unknown}, b""
        except Exception as error:
            return self._report_bug(error), b""

    def leave(self) -> None:
        if memory := self._memory:
            self._memory = None
            self.host.shared.stop_serving(memory)
            with suppress(MemstudioError), self.host.turn(_SHORT_PATIENCE):
                memory.close()

    def _report_bug(self, error: Exception) -> Header:
        """Its message may quote a claim, so neither the agent nor the log of a team's server gets that."""
        name = type(error).__name__
        if self._known_by == BY_TOKEN:
            whose, log = "server", "".join([*traceback.format_tb(error.__traceback__), name])
        else:
            whose, log = "client", ascii(traceback.format_exc())[1:-1].replace("\\n", "\n")
        return {"error": f"memstudio hit a bug ({name}). The {whose}'s log has the details.", "log": log}

    def _admit(self, agent: str | None, project: str | None) -> AgentMemory:
        if project is not None:
            agent = self.host.shared.acting_as(None).projects.with_agent(project, agent).agent
        memory = self.host.shared.serve(DEFAULT_AGENT if agent is None else agent, self._known_by)
        memory.receipts.keep = self._keep_receipt
        return memory

    def _call(self, memory: AgentMemory, request: Header, body: bytes) -> tuple[dict[str, Any], bool]:
        self._prepare(request["tool"] is not None and TOOLS[request["tool"]].changes_graph)
        if request["tool"] is None:
            return _read_graph(memory), False
        try:
            tool, arguments = TOOLS[request["tool"]], orjson.loads(body)
        except orjson.JSONDecodeError as error:
            raise InputError(f"The arguments cannot be read: {error.msg}.") from None
        memory.receipts.presented = request.get("receipt")
        result = tool.call(memory, arguments)
        has_changed = tool.changes_graph and not result["isError"]
        self.host.warm_when_idle(memory, has_changed)
        return result, has_changed


def _read_graph(memory: AgentMemory) -> dict[str, Any]:
    reply = memory.read_graph()
    parts = {"application/json": as_text(reply.result), "text/plain": "\n".join(reply.notes)}
    return {
        "contents": [{"uri": GRAPH, "mimeType": mime, "text": text} for mime, text in parts.items() if text]
    }

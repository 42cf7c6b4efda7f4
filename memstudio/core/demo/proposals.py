"""The calls that the demo's agents make, through the same door as a real agent's."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from memstudio.core.demo.notebooks import Table
from memstudio.core.model import times
from memstudio.core.model.agent_calls import EvidencePack, SourceRef
from memstudio.core.workspace.agent_memory import AgentMemory


def make_calls(path: Path, calls: Sequence[Table]) -> None:
    with ExitStack() as stack:
        agents = {
            name: stack.enter_context(closing(AgentMemory(path, name)))
            for name in {call["agent"] for call in calls}
        }
        for call in calls:
            with times.set_back(int(call["hours_ago"] * times.DAY / 24)):
                _make_call(agents[call["agent"]], call)


def _make_call(memory: AgentMemory, call: Table) -> None:
    if "deletes" in call:
        memory.delete_entities([call["deletes"]])
        return
    sources = tuple(_cite(memory, *each) for each in call.get("cites", ()))
    pack = EvidencePack(call.get("confidence"), sources, f"run-{times.to_datetime(times.now()):%m%d-%H%M}")
    if "rel" in call:
        memory.propose(pack, record={"from": call["entity"], "rel": call["rel"], "to": call["to"]})
    else:
        replaced = _cite(memory, call["entity"], call["replaces"]).id if "replaces" in call else None
        memory.propose(pack, claim=call["claim"], entity=call["entity"], replaces=replaced)


def _cite(memory: AgentMemory, entity: str, note: str, locator: str = "") -> SourceRef:
    (source,) = (each for each in memory.cite([entity]).result if note in each.values())
    return SourceRef(source["id"], source["hash"], locator)

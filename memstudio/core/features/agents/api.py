"""All that the MCP server can do for one agent. It cannot approve, and it names no other agent."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from memstudio.core.features.agents.cited_files import pins_for, require_citable
from memstudio.core.features.agents.corrections import KnownCorrections
from memstudio.core.features.agents.edits.additions import Additions
from memstudio.core.features.agents.edits.call import AgentCall
from memstudio.core.features.agents.edits.changes import Changes
from memstudio.core.features.agents.edits.propose import propose
from memstudio.core.features.agents.limits import Limits
from memstudio.core.features.agents.own_ids import own_ids_by_stored, stored_ids_by_own
from memstudio.core.features.agents.reads import ENTITY, OBSERVATION, Replica
from memstudio.core.features.agents.receipts import Receipts
from memstudio.core.features.agents.replica_policy import ReplicaPolicy
from memstudio.core.features.agents.replies import (
    reply_with_all,
    reply_with_citable,
    reply_with_matching,
    reply_with_named,
)
from memstudio.core.features.agents.submissions import entry_submission, read_submission
from memstudio.core.features.gravity.api import ReadRecorder, ReadState
from memstudio.core.features.recall.model import CHARACTERS_IN_A_TOKEN, SHORTENED, RecallResult, handle_in
from memstudio.core.folders import default_workspace
from memstudio.core.model.actors import DEFAULT_AGENT, agent_named
from memstudio.core.model.agent_calls import (
    EvidencePack,
    NamedEntity,
    NamedGraph,
    NamedRelation,
    Reply,
    SourceRef,
)
from memstudio.core.model.audience import Audience
from memstudio.core.model.errors import InputError, MemstudioError
from memstudio.core.model.flow_arrays import Mask
from memstudio.core.model.graph import Entry
from memstudio.core.model.progress import Progress
from memstudio.core.model.references import with_ids_replaced
from memstudio.core.model.settings import SETTINGS, draft_lifetime
from memstudio.core.model.strings import require_unicode
from memstudio.core.store.edit import Edit
from memstudio.core.store.evidence import hash_of
from memstudio.core.store.gates import GateError
from memstudio.core.store.store import Store
from memstudio.core.store.view import View
from memstudio.core.store.working_memory import WorkingMemory

if TYPE_CHECKING:
    from memstudio.core.features.agents.queries import AgentQueries
    from memstudio.core.features.recall.api import Recaller
    from memstudio.core.features.search.api import Search

T = TypeVar("T")
_CLOSEST, _LONGEST_CLOSEST = 5, 300

_REINFORCING = ("recall", "search_nodes", "open_nodes")


class AgentMemory:
    """A write is durable when its call returns, and whole or absent. Policy is read afresh on every call."""

    def __init__(
        self,
        path: Path | None = None,
        agent: str = DEFAULT_AGENT,
        *,
        sharing: tuple[Store, Replica] | None = None,
    ) -> None:
        self.agent = agent_named(agent)
        self._store, self._replica = sharing or (
            Store(Path(path or default_workspace()).expanduser().resolve(), self.agent),
            Replica(),
        )
        self.receipts = Receipts(self._store)
        self._corrections, self._limits = KnownCorrections(), Limits(self._setting)
        self.scratch = WorkingMemory(self._store.work_folder, self.agent, self.setting)
        self._seen = self._store.seen_by(Audience(include_unreviewed=True, agent=self.agent))
        self.recorder = ReadRecorder(self._store, self.agent)
        self.expects_recall = False

    @cached_property
    def _search(self) -> "Search":
        from memstudio.core.features.search.api import search_among

        return search_among(self._seen, self._visible_claims)

    @cached_property
    def _recaller(self) -> "Recaller":
        from memstudio.core.features.recall.api import Recaller

        return Recaller(self._seen, self._search)

    @cached_property
    def _queries(self) -> "AgentQueries":
        from memstudio.core.features.agents.queries import AgentQueries

        return AgentQueries(self._seen, self._search)

    @property
    def work_folder(self) -> Path:
        """Beside the workspace, for what is expendable."""
        return self._store.work_folder

    @property
    def largest_call(self) -> int:
        """In bytes, as of the last call. Any thread may ask, and it never waits for the workspace."""
        return int(self._setting("agents.bytes_per_call"))

    def warm(self) -> None:
        """Loads what the next call would otherwise wait for."""
        # Taken first: a workspace that does not exist yet is read without a lease.
        fingerprint = self._store.fingerprint()
        if fingerprint != self._replica.fingerprint:
            with self._store.read() as view:
                self._catch_up(view)
            self._replica.fingerprint = fingerprint

    def warm_recall(self, progress: Progress) -> None:
        """If it fails or is cancelled, it is not worth trying again before the agent's next recall."""
        self.expects_recall = False
        self._recaller.warm(progress)
        self.expects_recall = True

    def setting(self, key: str) -> Any:
        self.warm()
        return self._setting(key)

    def read_graph(self) -> Reply[NamedGraph]:
        policy, budget = self._policy(), self._setting("agents.reply_characters")
        return self._logged("read_graph", reply_with_all(policy, budget))

    def search_nodes(self, query: str) -> Reply[NamedGraph]:
        policy, budget = self._policy(), self._setting("agents.reply_characters")
        return self._logged("search_nodes", reply_with_matching(policy, require_unicode(query), budget))

    def closest(self, query: str) -> Reply[list[dict[str, str]]]:
        """For a search that found nothing: the claims that hold most of its words, or mean the same."""
        found: list[tuple[int, str, str]] = []
        with suppress(MemstudioError):  # a search must not fail for the sake of a suggestion
            found = self._recaller.closest(query, _CLOSEST)
        closest = [
            {
                "entity": name,
                "text": text if len(text) <= _LONGEST_CLOSEST else text[:_LONGEST_CLOSEST] + SHORTENED,
            }
            for _, name, text in found
        ]
        self.warm()
        self._log("search_nodes", [], [key for key, _, _ in found])
        note = "Nothing holds the query as one piece of text. `closest` has the nearest claims, best first."
        return Reply(closest, [note] * bool(closest))

    def open_nodes(self, names: Sequence[str]) -> Reply[NamedGraph]:
        policy, budget = self._policy(), self._setting("agents.reply_characters")
        reply = reply_with_named(policy, list(names), budget)
        self._log("open_nodes", reply.claims, policy.offered)
        return reply

    def recall(self, context: str, budget: int) -> RecallResult:
        most = self.setting("agents.reply_characters") // CHARACTERS_IN_A_TOKEN
        result, claims = self._recaller.recall(context, min(budget, most))
        self.expects_recall = True
        self.warm()
        self._log("recall", claims)
        return result

    def cite(self, names: Sequence[str]) -> Reply[list[dict[str, Any]]]:
        """The ids and hashes of the named entities with their observations, and of handles' claims."""
        by_handle = {name: found[0] for name in names if (found := self._behind(name))}
        with self._looking() as (view, policy):
            reply = reply_with_citable(
                view, policy, list(names), by_handle, self._setting("agents.reply_characters")
            )
            self._log("cite", reply.claims, policy.offered)
            lost = [n for n in names if handle_in(n) and n not in by_handle and not len(policy.entities(n))]
            stale = "If you gave a handle, its claim has changed or is gone. Call `recall` again."
            result = with_ids_replaced(reply.result, own_ids_by_stored(view, policy))
            return Reply(result, reply.notes + [stale] * bool(lost))

    def query(self, query: Mapping[str, Any]) -> Reply[dict[str, Any]]:
        with self._looking() as (view, policy):
            own_ids, meant = own_ids_by_stored(view, policy), stored_ids_by_own(view, policy)
        reply = self._queries.run(query, meant, self._setting("agents.reply_characters"))
        self.warm()
        self._log("query", reply.claims)
        return Reply(with_ids_replaced(reply.result, own_ids), with_ids_replaced(reply.notes, own_ids))

    def create_entities(self, entities: Sequence[NamedEntity]) -> Reply[list[NamedEntity]]:
        """Gives the new ones. A known name's new observations are proposed too."""

        def create(call: AgentCall) -> list[NamedEntity]:
            additions = Additions(call)
            made: dict[str, NamedEntity] = {}
            for entity in entities:
                name, notes = entity["name"], entity["observations"]
                if additions.entity(Entry(name, entity["entityType"]), notes).is_new:
                    made[name] = {"name": name, "entityType": entity["entityType"], "observations": []}
                added = _observe(additions, additions.meant_by(name), notes)
                if name in made:
                    made[name]["observations"] += added
            return list(made.values())

        return self._write(
            "create_entities", entities, sum(1 + len(e["observations"]) for e in entities), create
        )

    def create_relations(self, relations: Sequence[NamedRelation]) -> Reply[list[NamedRelation]]:
        def create(call: AgentCall) -> list[NamedRelation]:
            additions = Additions(call)
            return [
                r
                for r in relations
                if additions.relation(r["from"], r["to"], Entry("", r["relationType"])).is_new
            ]

        return self._write("create_relations", relations, len(relations), create)

    def add_observations(self, observations: Sequence[tuple[str, Sequence[str]]]) -> Reply[list[list[str]]]:
        """For each entity's name and texts, gives the texts that were new. An unknown name fails them all."""

        def add(call: AgentCall) -> list[list[str]]:
            additions = Additions(call)
            return [_observe(additions, additions.known(name), texts) for name, texts in observations]

        return self._write(
            "add_observations", observations, sum(len(texts) for _, texts in observations), add
        )

    def delete_entities(self, names: Sequence[str]) -> Reply[None]:
        return self._write(
            "delete_entities", names, len(names), lambda call: Changes(call).delete_entities(list(names))
        )

    def delete_observations(self, deletions: Sequence[tuple[str, Sequence[str]]]) -> Reply[None]:
        count = sum(len(texts) for _, texts in deletions)
        return self._write(
            "delete_observations",
            deletions,
            count,
            lambda call: Changes(call).delete_observations(deletions),
        )

    def delete_relations(self, relations: Sequence[NamedRelation]) -> Reply[None]:
        triples = [(r["from"], r["relationType"], r["to"]) for r in relations]
        return self._write(
            "delete_relations",
            relations,
            len(relations),
            lambda call: Changes(call).delete_relations(triples),
        )

    def propose(
        self,
        pack: EvidencePack,
        *,
        claim: str | None = None,
        entity: str | None = None,
        record: Mapping[str, Any] | None = None,
        replaces: str | None = None,
        ledger: Mapping[str, Any] | None = None,
    ) -> Reply[dict[str, str]]:
        """One draft with its evidence. Gives its `id`, and the `hash` by which it can be cited in turn.

        It is `claim`, as an observation on `entity` or else as an entity of the type Claim; or `record`, in
        the standard's form. `replaces` is the id of a claim that it rewords.
        `ledger` makes `claim` a ledger entry.
        """
        pins = pins_for(self._store, self.agent, pack.files)
        pack = replace(pack, sources=tuple(map(self._in_full, pack.sources)))
        entity, replaces = (each and self._in_full(SourceRef(each)).id for each in (entity, replaces))

        def submit(call: AgentCall) -> dict[str, str]:
            submission = read_submission(pack, claim, entity, record, replaces)
            if ledger is not None:
                submission = entry_submission(call, claim, entity, ledger)._replace(replaces=replaces)
            self._limits.require_few(len(submission.notes) + 1)
            key = propose(call, submission, pack, require_citable(pack.files, pins))
            return {"id": call.id_of(key), "hash": hash_of(call.content_of(key))}

        return self._write(
            "propose", [claim, entity, record, replaces, ledger, vars(pack)], len(pack.sources), submit
        )

    def refuse(self, tool: str, message: str) -> None:
        """Records, and raises, the refusal of a write whose arguments do not fit the tool's schema."""

        def fail(call: AgentCall) -> None:
            raise InputError(message)

        self._write(tool, None, 0, fail)

    def close(self) -> None:
        self.recorder.close()
        self._store.close()

    @contextmanager
    def _looking(self) -> Iterator[tuple[View, ReplicaPolicy]]:
        with self._store.read() as view:
            self._catch_up(view)
            yield view, ReplicaPolicy(self._replica, self.agent)

    def _policy(self) -> ReplicaPolicy:
        """While the workspace is unchanged, this neither opens it nor waits for whoever has it."""
        self.warm()
        return ReplicaPolicy(self._replica, self.agent)

    def _visible_claims(self, view: View) -> Mask:
        self._catch_up(view)
        return ReplicaPolicy(self._replica, self.agent).all_claims(view.session.tip.key + 1)

    def _behind(self, reference: str) -> tuple[int, SourceRef] | None:
        """The claim that it is the handle of. An entity's name is never taken for one."""
        if not handle_in(reference) or len(self._policy().entities(reference)):
            return None
        return self._recaller.resolve(reference)

    def _in_full(self, source: SourceRef) -> SourceRef:
        """With the id and hash in place of a handle. The write checks them, as it does any source."""
        found = self._behind(source.id)
        return source._replace(id=found[1].id, hash=found[1].hash) if found else source

    def _logged(self, tool: str, reply: Reply[T]) -> Reply[T]:
        self._log(tool, reply.claims)
        return reply

    def _log(self, tool: str, claims: list[int], suggested: Sequence[int] = ()) -> None:
        """Whatever gives the agent a claim's words calls this first. A suggestion reinforces nothing."""
        replica, keys = self._replica, np.array(claims, np.int64)
        entities = keys[replica.columns["kind"][keys] == ENTITY].tolist() if tool in _REINFORCING else []
        given = np.array([*claims, *suggested], np.int64)
        # An observation always comes with its entity's name.
        homes = replica.columns["subject"][given[replica.columns["kind"][given] == OBSERVATION]]
        self.recorder.record(
            tool,
            {key: id for key in [*given.tolist(), *homes.tolist()] if (id := replica.id[key])},
            dict.fromkeys(entities),
            ReadState(replica.seq, replica.boundaries, replica.settings),
        )

    def _catch_up(self, view: View) -> None:
        self._replica.catch_up(view)

    def _setting(self, key: str) -> Any:
        return self._replica.settings.get(key, SETTINGS[key].default)

    def _write(self, tool: str, arguments: object, claims: int, act: Callable[[AgentCall], T]) -> Reply[T]:
        replies: list[Reply[T]] = []

        def plan(view: View) -> Edit:
            self._catch_up(view)
            view.session.give_way()
            self._limits.require_quota(view)
            self._limits.require_few(claims)
            self._limits.require_small(arguments)
            lifetime = draft_lifetime(self._replica.settings, is_draft=tool == "propose")
            call = AgentCall(view, ReplicaPolicy(self._replica, self.agent), tool, lifetime)
            try:
                replies.append(Reply(act(call), call.notes, call.quoted))
            except InputError as error:
                self._log(tool, [], call.policy.offered)
                refusal = GateError(str(error), "schema")
                refusal.__notes__ = getattr(error, "__notes__", [])
                raise refusal from error
            view.session.give_way()
            call.quoted += call.policy.offered
            call.notes += dict.fromkeys(self._corrections.notes_on(call))
            return call.finish()

        if earlier := self.receipts.redeem():
            self.warm()
            return self._logged(tool, cast(Reply[T], earlier))
        self._store.write(plan, partial(self.receipts.hand_over, replies))
        try:
            return self._logged(tool, replies[-1])
        except MemstudioError:  # the write is saved, but what its notes quote cannot be logged
            return Reply(replies[-1].result, ["Saved. The notes on this call are not available."])


def _observe(additions: Additions, meant: list[int], texts: Sequence[str]) -> list[str]:
    return [text for text in texts if additions.observation(meant, Entry(text)).is_new]

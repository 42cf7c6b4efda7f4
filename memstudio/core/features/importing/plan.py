"""Planning an import: which of a file's records are new, which are known, and which a person has settled."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import Any, cast

import pyarrow as pa
import pyarrow.compute as pc

from memstudio.core.features.importing.compartment import place_in_compartments
from memstudio.core.features.importing.conflicts import Outcome, reconcile, says_it_all
from memstudio.core.features.importing.homes import Home, Homes, only_mentioned
from memstudio.core.features.importing.reach import Reach, Reaches
from memstudio.core.features.importing.reads import ExistingRecords, PastWording
from memstudio.core.features.importing.rows import ImportOptions, ImportRows
from memstudio.core.model.bodies import decode_body, encode_body
from memstudio.core.model.columns import text_column
from memstudio.core.model.graph import Entry, Graph, Problem
from memstudio.core.model.progress import Progress
from memstudio.core.model.results import ImportReport
from memstudio.core.model.rows import LIVE, Content
from memstudio.core.model.strings import quoted
from memstudio.core.store.edit import Draft, Edit

Ends = tuple[int | None, int | None]

_NO_ENDS: Ends = (None, None)
_SETTLED = 0
"""In place of the key of a retired entity: nothing may be added to it."""
_REPORTS_OF_A_KIND = 100
_COMPARING = "Comparing with the workspace"
_PROGRESS_EVERY = 20_000
_WRITTEN_AT_ONCE = 65_536
_MESSAGES = {
    Outcome.WINS: "replaces the unreviewed version in the workspace, which stays in its history",
    Outcome.LOSES: "differs from the workspace's version, which is more trusted or newer and stays",
    Outcome.DECIDED: "differs from what a person has already decided or written, which stays",
    Outcome.RETIRED: "is already decided: it or its entity was retired, and it is not brought back",
    Outcome.UNVOUCHED: "stays unreviewed: it was reopened, or says more in the workspace than in the file",
    Outcome.NAMESAKE: "has the name of another entity but not its id, and is kept apart from it",
    Outcome.WALLED: "has the name of an entity on the other side of a wall, and is kept apart from it",
    Outcome.OTHER_ID: "is in the workspace under another id, which it keeps",
}


@dataclass(frozen=True)
class SourceFile:
    graph: Graph
    source: dict[str, str]
    """Its relative `path`, and the `commit` of the checkout that it lies in."""


def wanted_names_and_ids(files: Sequence[SourceFile]) -> tuple[pa.Array, pa.Array]:
    graphs = [file.graph for file in files]
    entries = (entry for g in graphs for kind in (g.entities, g.observations, g.relations) for entry in kind)
    names = [entity.text for g in graphs for entity in g.entities]
    return text_column(names), text_column([entry.id for entry in entries if entry.id])


class ImportPlan:
    """Works from `ExistingRecords` alone, so others can use the workspace. It uses up the files' graphs."""

    def __init__(
        self,
        files: Sequence[SourceFile],
        known: ExistingRecords,
        homes: Homes,
        terms: ImportOptions,
        actor: str,
        tool: str,
        progress: Progress,
    ) -> None:
        self._known, self._terms, self._progress = known, terms, progress
        self._draft = Draft(actor, known.seq)
        self._homes, self._reaches = homes, Reaches(known, homes)
        self._landing: dict[int, Home] = {}
        """The files' entities that an import may place, by key."""
        self._seen: dict[Hashable, int] = {}
        """The keys of this kind's entries so far, by what makes them the same."""
        self._may_repeat = True
        self._ids: set[str] = set()
        self._new_names: dict[tuple[str, frozenset[int]], int] = {}
        """The entities that came with ids, for another file's missing ends that have only a name."""
        self._fresh: list[int] = []
        """The records that the import makes out of a placeholder, or out of one whose creation was undone."""
        self._matched: set[int] = set()
        self._counts: Counter[object] = Counter()
        self._fates: dict[int, str] = {}
        """How each entity that the workspace had was counted."""
        self._problems = [problem for file in files for problem in file.graph.problems]
        self._total = sum(
            len(f.graph.entities) + len(f.graph.observations) + len(f.graph.relations) for f in files
        )
        self._done = 0

        origins = [self._draft.write(_describe_file(file, tool)) for file in files]
        keys = [[_SETTLED] * len(file.graph.entities) for file in files]
        # A memory file's reader gives each claim once, so only two names for one entity could repeat one.
        is_one_memory_file = len(files) == 1 and files[0].graph.format == "mcp"
        self._entities_are_new = is_one_memory_file and not (len(known.rows) or homes.boundaries.walls)
        """Its entities have no ids, and there is nothing for them to meet or to join."""
        # Placeholders wait for every file's entities, since one file may describe another's missing end.
        for step in ("entity", "placeholder", "observation", "relation"):
            if step == "observation" and is_one_memory_file:
                self._may_repeat = len(set(keys[0])) < len(keys[0])
            for file, origin, entity_keys in zip(files, origins, keys, strict=True):
                self._take(step, file, origin, entity_keys)
            if step != "entity":
                self._seen.clear()
        placement = place_in_compartments(self._draft, homes, self._landing, self._fresh)
        self._problems += placement.problems
        counts = self._counts
        for key in placement.moved & self._fates.keys():
            counts[self._fates[key]] -= 1
            counts["updated"] += 1
        self.edit: Edit = self._draft.finish(
            "import",
            claims=counts["added"] + counts["updated"],
            files=len(files),
            about=origins[0],
            tool=tool,
            bypassed=placement.bypassed,
        )
        self.report = ImportReport(
            format="+".join(dict.fromkeys(file.graph.format for file in files)),
            entities=counts["entity"],
            observations=counts["observation"],
            relations=counts["relation"],
            placeholders=counts["placeholder"],
            added=counts["added"],
            updated=counts["updated"],
            already_decided=counts["decided"],
            problems=self._problems + self._unlisted(),
        )

    def _take(self, step: str, file: SourceFile, origin: int, keys: list[int]) -> None:
        graph = file.graph
        batch = _Batch("entity" if step == "placeholder" else step, file, origin)
        if step == "entity" and self._entities_are_new:
            self._add_entities(batch, keys)
        elif batch.kind == "entity":
            mentioned = (
                only_mentioned(graph) if step == "placeholder" and self._homes.boundaries.walls else ()
            )
            for place, entry in enumerate(graph.entities):
                if (entry.role == "placeholder") == (step == "placeholder"):
                    keys[place] = self._place_entity(batch, entry, place in mentioned)
        else:
            for rows in _pop_slices(graph.observations if step == "observation" else graph.relations, keys):
                if self._are_all_new(rows):
                    self._add_all(batch, rows)
                else:
                    self._place_claims(batch, rows)
        self._write_new(batch)
        self._write_changed(batch)

    def _add_entities(self, batch: "_Batch", keys: list[int]) -> None:
        entities = batch.file.graph.entities
        described = [place for place, entry in enumerate(entities) if entry.role == "claim"]
        for start in range(0, len(described), _WRITTEN_AT_ONCE):
            places = described[start : start + _WRITTEN_AT_ONCE]
            for key, place in zip(count(self._draft.next_key, -1), places):
                keys[place] = key
            no_ends: list[int | None] = [None] * len(places)
            self._add_all(batch, ImportRows([entities[place] for place in places], no_ends, no_ends))

    def _are_all_new(self, rows: ImportRows) -> bool:
        """Without an id, a claim is known by its ends. So none can be met on an entity that is itself new."""
        # Only a memory file is sure not to repeat, and it gives no ids. New records have negative keys.
        return (
            not self._may_repeat and _SETTLED not in rows.objects and max(cast(list[int], rows.subjects)) < 0
        )

    def _add_all(self, batch: "_Batch", rows: ImportRows) -> None:
        self._write_new(batch)
        self._counts[batch.kind] += len(rows.entries)
        self._done += len(rows.entries)
        self._progress(_COMPARING, self._done, self._total)
        batch.new = rows
        self._write_new(batch)

    def _place_claims(self, batch: "_Batch", rows: ImportRows) -> None:
        reach_of = cache(
            lambda author: self._reaches.of(self._homes.of(author), batch.file.graph.sha256, False)
        )
        for entry, ends in zip(rows.entries, zip(rows.subjects, rows.objects, strict=True), strict=True):
            if _SETTLED in ends:
                self._counts.update((batch.kind, "decided") * (entry.role == "claim"))
                self._report(Outcome.RETIRED, batch, entry)
            else:
                self._place(batch, entry, ends, (ends, entry.text, entry.type), reach_of(entry.author))

    def _place_entity(self, batch: "_Batch", entry: Entry, is_mentioned: bool) -> int:
        home = self._homes.of(entry.author)
        reach = self._reaches.of(home, batch.file.graph.sha256, is_mentioned)
        key = self._place(
            batch, entry, _NO_ENDS, entry.id.lower() if entry.id else (entry.text,), reach, home.side
        )
        # The envelopes of a dataset are nobody's members.
        if home.compartments and key != _SETTLED and key not in reach.beyond and entry.role != "bookkeeping":
            self._landing.setdefault(key, home)
        return key

    def _place(
        self,
        batch: "_Batch",
        entry: Entry,
        ends: Ends,
        identity: Hashable,
        reach: Reach,
        side: frozenset[int] = frozenset(),
    ) -> int:
        """Settles what becomes of one entry, and gives the key of its record."""
        self._done += 1
        if self._done % _PROGRESS_EVERY == 0:
            self._progress(_COMPARING, self._done, self._total)
        index, mark = reach.records, (identity, side) if side else identity
        key = self._seen.get(mark)
        if key is not None:
            return key
        # A Markdown file is known by its id alone: another folder's may have the same title and name.
        is_file = batch.kind == "entity" and batch.file.graph.format == "markdown"
        sought = entry._replace(body=None) if is_file else entry
        wordings = index.find(batch.kind, sought, identity) if index else None
        if entry.id and (
            self._id_is_taken(batch.kind, entry.id, wordings) or _is_walled(wordings, ends, reach)
        ):
            self._warn(batch, entry, f"has the id of another record, {quoted(entry.id)}, and gets a new one")
            entry, wordings = (
                entry._replace(id=None),
                index.find(batch.kind, entry._replace(id=None), identity),
            )
        if wordings and entry.id and self._is_filled_by_namesake(entry.id, wordings[0]):
            wordings = None
        if wordings:
            key = self._meet(batch, entry, ends, wordings)
        elif entry.role == "placeholder" and not entry.id and (entry.text, side) in self._new_names:
            return self._new_names[entry.text, side]
        else:
            if len(batch.new.entries) == _WRITTEN_AT_ONCE:
                self._write_new(batch)
            key = self._draft.next_key - len(batch.new.entries)
            batch.new.add(entry, ends)
            if entry.role == "claim" and batch.kind == "entity" and index.has_live_entity(entry.text):
                self._report(Outcome.NAMESAKE, batch, entry)
            elif batch.kind == "entity" and entry.text in reach.hidden_names:
                self._report(Outcome.WALLED, batch, entry)
        if entry.role == "claim":
            self._counts[batch.kind] += 1
        elif entry.role == "placeholder" and (not wordings or wordings[0].role == "placeholder"):
            self._counts["placeholder"] += 1
        if self._may_repeat:
            self._seen[mark] = key
        if entry.id:
            self._ids.add(entry.id.lower())
            if batch.kind == "entity" and entry.role != "bookkeeping":
                self._new_names.setdefault((entry.text, side), key)
        return key

    def _is_filled_by_namesake(self, record_id: str, held: PastWording) -> bool:
        return (
            held.role == "placeholder" and held.key in self._matched and held.id.lower() != record_id.lower()
        )

    def _id_is_taken(self, kind: str, record_id: str, wordings: list[PastWording] | None) -> bool:
        return record_id.lower() in self._ids or bool(wordings and wordings[0].kind != kind)

    def _meet(self, batch: "_Batch", entry: Entry, ends: Ends, wordings: list[PastWording]) -> int:
        held = wordings[0]
        outcome = reconcile(entry, ends, wordings, self._draft.now)
        # A file can reach one record twice, by its name and by an earlier one; the first has the say.
        first = held.key not in self._matched
        self._matched.add(held.key)
        if outcome in _MESSAGES:
            self._report(outcome, batch, entry)
        if entry.id and entry.id.lower() != held.id.lower() and held.role == "claim":
            self._report(Outcome.OTHER_ID, batch, entry)
        approval = self._terms.approval(entry.role, entry.approval)
        fate = "decided" if outcome in (Outcome.DECIDED, Outcome.RETIRED) else "unchanged"
        if first and outcome in (Outcome.FILLS, Outcome.WINS):
            batch.replacing.add(_replacement(entry, held, keep_rest=approval == "unreviewed"), ends)
            batch.replaced.append(held.key)
            if outcome is Outcome.FILLS:
                self._fresh.append(held.key)
            fate = "updated" if outcome is Outcome.WINS else "added"
        elif (
            first
            and outcome is Outcome.SAME
            and entry.role == "claim"
            and approval != held.approval == "unreviewed"
        ):
            if held.reopened or not says_it_all(entry, held):
                self._report(Outcome.UNVOUCHED, batch, entry)
            else:
                batch.decided[held.key], fate = approval, "updated"
        if entry.role == "claim":
            self._counts[fate] += 1
            if batch.kind == "entity":
                self._fates.setdefault(held.key, fate)
        return _SETTLED if outcome is Outcome.RETIRED else held.key

    def _write_new(self, batch: "_Batch") -> None:
        if size := len(batch.new.entries):
            content, state = batch.new.columns(self._terms, self._draft.now)
            self._draft.create_many(size, content, kind=batch.kind, origin=batch.origin, **state)
            self._counts["added"] += state["role"].count("claim")
            batch.new = ImportRows()

    def _write_changed(self, batch: "_Batch") -> None:
        draft = self._draft
        if batch.replaced:
            content, state = batch.replacing.columns(self._terms, draft.now)
            numbers = draft.write_many(len(batch.replaced), key=batch.replaced, **content)
            del state["created"]
            draft.change(self._rows(batch.replaced), content=numbers, origin=batch.origin, **state)
        if batch.decided:
            draft.change(self._rows(list(batch.decided)), approval=list(batch.decided.values()), reason=None)

    def _rows(self, keys: list[int]) -> pa.Table:
        return self._known.rows.take(pc.index_in(pa.array(keys, pa.int64()), self._known.rows["key"]))

    def _report(self, outcome: Outcome, batch: "_Batch", entry: Entry) -> None:
        self._counts[outcome] += 1
        if self._counts[outcome] <= _REPORTS_OF_A_KIND:
            self._warn(batch, entry, _MESSAGES[outcome])

    def _warn(self, batch: "_Batch", entry: Entry, what: str) -> None:
        words = entry.text
        if entry.subject is not None and entry.object is not None:
            entities = batch.file.graph.entities
            words = f"{entities[entry.subject].text} → {entry.type} → {entities[entry.object].text}"
        message = f"The {batch.kind} {quoted(words)} {what}."
        own = (entry.body or {}).get("source") if batch.file.graph.format == "markdown" else None
        self._problems.append(Problem(entry.line, message, (own or batch.file.source)["path"]))

    def _unlisted(self) -> list[Problem]:
        return [
            Problem(None, f"Each of {self._counts[outcome] - _REPORTS_OF_A_KIND:,} more claims {message}.")
            for outcome, message in _MESSAGES.items()
            if self._counts[outcome] > _REPORTS_OF_A_KIND
        ]


class _Batch:
    """What becomes of one file's entries of one kind."""

    def __init__(self, kind: str, file: SourceFile, origin: int) -> None:
        self.kind, self.file, self.origin = kind, file, origin
        self.new = ImportRows()
        self.replacing = ImportRows()
        self.replaced: list[int] = []
        self.decided: dict[int, str] = {}


def _is_walled(wordings: list[PastWording] | None, ends: Ends, reach: Reach) -> bool:
    """Whether the claim that an id led to lies on an entity out of reach."""
    if not (wordings and reach.hidden):
        return False
    return not reach.hidden.isdisjoint({wordings[0].subject, wordings[0].object}.difference(ends))


def _pop_slices(entries: list[Entry], keys: list[int]) -> Iterator[ImportRows]:
    """With the keys of their ends. Each slice gives up its memory as the draft grows."""
    while entries:
        taken = entries[:_WRITTEN_AT_ONCE]
        del entries[:_WRITTEN_AT_ONCE]
        subjects = [None if entry.subject is None else keys[entry.subject] for entry in taken]
        objects = [None if entry.object is None else keys[entry.object] for entry in taken]
        yield ImportRows(taken, subjects, objects)


def _describe_file(file: SourceFile, tool: str) -> Content:
    graph = file.graph
    facts: dict[str, Any] = {
        "source": file.source,
        "sha256": graph.sha256,
        "tool": tool,
        "header": graph.header,
    }
    return Content(text=file.source["path"], type=graph.format, body=encode_body(facts))


def _replacement(entry: Entry, held: PastWording, keep_rest: bool) -> Entry:
    """With `keep_rest`, fields that the file lacks stay. Without, since a file vouches only for its own."""
    if held.status != LIVE or held.role != "claim":
        return entry._replace(id=entry.id or held.id)
    return entry._replace(
        id=held.id,
        type=entry.type or held.type,
        body=(decode_body(held.body) if keep_rest else {}) | (entry.body or {}),
        visibility=entry.visibility or held.visibility,
        expires=held.expires if entry.expires is None else entry.expires,
    )

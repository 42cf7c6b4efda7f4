"""What one export takes from the workspace, whatever its format."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache, cached_property
from typing import Any

from memstudio.core.features.exporting.model import ExportProfile, Redaction
from memstudio.core.features.exporting.reads.graph import exported_rows, read_graph, read_masks
from memstudio.core.features.exporting.reads.narrowed_view import NarrowedView
from memstudio.core.features.exporting.reads.past_exports import pack_keys
from memstudio.core.features.exporting.reads.secrets import describe_secrets, ids_with_secrets
from memstudio.core.formats.redaction import redact
from memstudio.core.model.bodies import encode_body
from memstudio.core.model.graph import Entry, Graph
from memstudio.core.model.packed_entries import fields_of
from memstudio.core.model.progress import Progress
from memstudio.core.model.results import ExportReport
from memstudio.core.model.settings import SETTINGS
from memstudio.core.store.store import Store
from memstudio.core.store.system_records import stored_settings
from memstudio.core.store.totals import withheld_counts
from memstudio.core.text.content_flags import content_flags_in


@contextmanager
def read_for(store: Store, profile: ExportProfile) -> Iterator[NarrowedView]:
    with store.read(profile.audience) as view:
        yield NarrowedView(view, profile, may_open=not (profile.as_agent or store.has_audience))


class ExportSelection:
    """Fixed at the view's event. The words are read later, so that others can write meanwhile."""

    def __init__(self, store: Store, view: NarrowedView, profile: ExportProfile) -> None:
        self._store, self._profile, self._seq = store, profile, view.seq
        self._rows = exported_rows(view)
        self.keys = self._rows["key"].to_numpy()
        self._withheld = withheld_counts(view)
        self._masks = read_masks(view)
        self._surprises = view.surprises()
        self.settings = stored_settings(view)
        groups = self._rows.group_by(["kind", "role"]).aggregate([([], "count_all")]).to_pylist()
        self._counts = Counter(
            {g["kind" if g["role"] == "claim" else "role"]: g["count_all"] for g in groups}
        )
        self.claims = self._counts.total() - self._counts["placeholder"]
        self.graph = Graph()
        """Empty until `read_words`."""
        self._redacted: dict[str, int] = {}

    def setting(self, key: str) -> Any:
        return self.settings.get(key, SETTINGS[key].default)

    def read_words(self, progress: Progress, redactions: list[Redaction] | None = None) -> None:
        """Fills `graph` with what may leave, and `redactions` with each thing that was taken out of it."""
        whole, citations = read_graph(self._store, self._rows, self._masks, progress)
        entities = cache(lambda: list(fields_of(whole.entities, "id", "text")))

        def note(entry: Entry, field: str, rule: str, before: Any, after: str) -> None:
            if redactions is not None:
                entity_id, name = (
                    (entry.id, entry.text) if entry.subject is None else entities()[entry.subject]
                )
                text = before if isinstance(before, str) else json.dumps(before, ensure_ascii=False)
                redactions.append(Redaction(entry.id or "", entity_id or "", name, field, rule, text, after))

        for entry, path, value in citations:
            note(entry, path, "citation", value, "")
        self.graph, self._redacted = whole, {"citation": len(citations)} if citations else {}
        if self._profile.redacts:
            fields = [*self.setting("export.redact_fields"), *self._profile.redact_fields]
            self.graph, redacted = redact(whole, fields, note)
            self._redacted |= redacted

    def facts(self) -> dict[str, Any]:
        """For the export's record."""
        profile = self._profile
        facts = {
            "as_of": self._seq,
            "audience": asdict(profile.audience),
            "held": pack_keys(self.keys),
        }
        chosen = {
            "project": profile.project,
            "compartments": [*profile.compartments],
            "labels": [*profile.labels],
            "redacted": profile.redacts,
        }
        return facts | {name: value for name, value in chosen.items() if value}

    @cached_property
    def _secrets(self) -> int:
        """If the export is redacted, `read_words` comes first: only what is left in counts."""
        ids = ids_with_secrets(self._store, self._rows["content"].to_numpy())
        if not (ids and self._profile.redacts):
            return len(ids)
        return sum(
            entry.id in ids and "secret" in content_flags_in(entry.text, entry.type, encode_body(entry.body))
            for entries in (self.graph.entities, self.graph.observations, self.graph.relations)
            for entry in entries
        )

    def report(self) -> ExportReport:
        return ExportReport(
            entities=self._counts["entity"],
            observations=self._counts["observation"],
            relations=self._counts["relation"],
            placeholders=self._counts["placeholder"],
            withheld=self._withheld,
            redacted=self._redacted,
            problems=[*describe_secrets(self._secrets), *self._surprises, *self.graph.problems],
            secrets=self._secrets,
        )

"""`workspace.export`: what an audience may see, written as a dataset or a memory file."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa

from memstudio.core.formats.kglite import render_dataset
from memstudio.core.formats.memory_file import render_memory_file
from memstudio.core.formats.publishing import publish_file, publish_folder
from memstudio.core.formats.redaction import redact
from memstudio.core.model.audience import Audience
from memstudio.core.model.errors import InputError
from memstudio.core.model.filters import require_one_of
from memstudio.core.model.graph import Graph
from memstudio.core.model.progress import Progress, silent
from memstudio.core.model.results import ExportReport
from memstudio.core.model.settings import SETTINGS, ontology_from
from memstudio.core.model.version import TOOL
from memstudio.core.model.vocabulary import VISIBILITIES, Visibility
from memstudio.core.ops.own_records import record_export
from memstudio.core.store.counting import withheld_counts
from memstudio.core.store.own_records import exported_digests, stored_settings
from memstudio.core.store.store import Store
from memstudio.core.store.transfer import leaving_rows, read_graph, withheld_contents
from memstudio.core.workspace.collector import without_collections
from memstudio.core.workspace.compartments import agent_named
from memstudio.core.workspace.sources import locate


class Export:
    """By default an export holds the approved claims that are public or internal and may flow outside.

    `visibility` is the most guarded level that leaves; a public export is also redacted. `as_agent`
    exports from inside that agent's compartments. Only files
    that this workspace wrote are replaced, unless `force` is given, which keeps a backup.
    """

    def __init__(self, store: Store) -> None:
        self._store = store

    @without_collections()
    def kglite(
        self,
        out: str | PathLike[str],
        *,
        set_id: str | None = None,
        set_version: str | None = None,
        visibility: Visibility = "internal",
        include_unreviewed: bool = False,
        as_agent: str | None = None,
        force: bool = False,
        dry_run: bool = False,
        progress: Progress = silent,
    ) -> ExportReport:
        """Writes a KG-Lite dataset into the folder `out`."""
        job = _Job(self._store, Path(out), _audience(visibility, include_unreviewed, as_agent), progress)
        names = {
            "set_id": job.setting("export.set_id") if set_id is None else set_id,
            "set_version": job.setting("export.set_version") if set_version is None else set_version,
        }
        files = render_dataset(
            job.graph(dry_run), **names, ontology=ontology_from(job.settings), progress=progress
        )
        if dry_run:
            return job.report()
        backup = publish_folder(
            job.out, files, owned=job.owned, force=force, record=job.recorder("kglite", names)
        )
        return replace(job.report(), backup=backup)

    @without_collections()
    def mcp(
        self,
        out: str | PathLike[str],
        *,
        visibility: Visibility = "internal",
        include_unreviewed: bool = False,
        as_agent: str | None = None,
        force: bool = False,
        dry_run: bool = False,
        progress: Progress = silent,
    ) -> ExportReport:
        """Writes the file `out` as the official MCP memory server keeps it."""
        job = _Job(self._store, Path(out), _audience(visibility, include_unreviewed, as_agent), progress)
        lines = render_memory_file(job.graph(dry_run), progress=progress)
        if dry_run:
            return job.report()
        backup = publish_file(job.out, lines, owned=job.owned, force=force, record=job.recorder("mcp", {}))
        return replace(job.report(), backup=backup)


def _audience(visibility: Visibility, include_unreviewed: bool, as_agent: str | None) -> Audience:
    require_one_of("visibility", visibility, VISIBILITIES)
    return Audience(visibility, include_unreviewed, None if as_agent is None else agent_named(as_agent))


class _Job:
    """One export, fixed at the event that was newest when it began."""

    def __init__(self, store: Store, out: Path, audience: Audience, progress: Progress) -> None:
        if store.owns(out.resolve()):
            raise InputError(f"{out} belongs to the workspace itself. Export to another place.")
        if not store.path.exists():
            raise InputError(f"There is no workspace at {store.path}, so there is nothing to export.")
        self.out = out
        self._store, self._progress = store, progress
        self._audience = audience
        with store.read(self._audience) as view:
            self._seq = view.seq
            self._rows: pa.Table = leaving_rows(view)
            self._withheld = withheld_counts(view)
            self._hidden = withheld_contents(view)
            self.settings = stored_settings(view)
            self.owned = exported_digests(view)
        groups = self._rows.group_by(["kind", "role"]).aggregate([([], "count_all")]).to_pylist()
        self._counts = Counter(
            {g["kind" if g["role"] == "claim" else "role"]: g["count_all"] for g in groups}
        )
        self._graph = Graph()
        self._redacted: dict[str, int] = {}
        self._files = 0

    def setting(self, key: str) -> Any:
        return self.settings.get(key, SETTINGS[key].default)

    def graph(self, dry_run: bool) -> Graph:
        """A dry run reads the words only if it must count redactions."""
        public = self._audience.visibility == "public"
        if public or not dry_run:
            self._graph, citations = read_graph(self._store, self._rows, self._hidden, self._progress)
            self._redacted = {"citation": citations} if citations else {}
        if public:
            self._graph, redacted = redact(self._graph, self.setting("export.redact_fields"))
            self._redacted |= redacted
        return self._graph

    def recorder(self, export_format: str, options: dict[str, str]) -> Callable[[dict[str, str]], None]:
        def record(digests: dict[str, str]) -> None:
            self._files = len(digests)
            claims = self._counts.total() - self._counts["placeholder"]
            facts = {"files": digests, "as_of": self._seq, "audience": asdict(self._audience), "tool": TOOL}
            name = locate(self.out)["path"]
            self._store.write(lambda view: record_export(view, name, export_format, claims, facts | options))

        return record

    def report(self) -> ExportReport:
        return ExportReport(
            entities=self._counts["entity"],
            observations=self._counts["observation"],
            relations=self._counts["relation"],
            placeholders=self._counts["placeholder"],
            withheld=self._withheld,
            redacted=self._redacted,
            problems=self._graph.problems,
            files=self._files,
        )

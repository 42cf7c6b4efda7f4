"""An export's outcome in full, before anything is written."""

from collections import Counter

import pyarrow as pa

from memstudio.core.model.errors import RefusedError
from memstudio.core.model.export_preview import REASONS, ExportPreview, Redaction, Withheld
from memstudio.core.model.profiles import ExportProfile
from memstudio.core.model.progress import Progress
from memstudio.core.model.results import ExportReport
from memstudio.core.model.screens import ExportOutline, Keys
from memstudio.core.store import counting
from memstudio.core.store.store import Store
from memstudio.core.store.transfer import claim_lines, judged_keys
from memstudio.core.workspace.collector import without_collections
from memstudio.core.workspace.export_selection import Selection, read_for


class RedactionList:
    """In columns, so that hundreds of thousands pass from one process to another at once."""

    def __init__(self, redactions: list[Redaction]) -> None:
        self.counts = dict(sorted(Counter(redaction.rule for redaction in redactions).items()))
        self._columns = [
            pa.array([redaction[place] for redaction in redactions], pa.large_string())
            for place in range(len(Redaction._fields))
        ]

    def __len__(self) -> int:
        return len(self._columns[0])

    def __getitem__(self, place: int) -> Redaction:
        return Redaction._make(column[place].as_py() for column in self._columns)


def outline_export(store: Store, profile: ExportProfile) -> ExportOutline:
    with read_for(store, profile) as view:
        sizes, judged, surprises = counting.status(view), judged_keys(view), view.surprises()
    withheld = _by_reason(judged)
    counts = {reason: len(keys) for reason, keys in withheld.items()}
    report = ExportReport(
        sizes.entities, sizes.observations, sizes.relations, sizes.placeholders, counts, problems=surprises
    )
    return ExportOutline(report, judged[None], withheld)


@without_collections()
def list_redactions(store: Store, profile: ExportProfile, progress: Progress) -> RedactionList:
    with read_for(store, profile) as view:
        selection = Selection(store, view, profile)
    redactions: list[Redaction] = []
    selection.read_words(progress, redactions)
    return RedactionList(redactions)


@without_collections()
def preview_export(
    store: Store, profile: ExportProfile, reason: str | None, limit: int | None, progress: Progress
) -> ExportPreview:
    with store.read() as own:
        if own.audience:
            raise RefusedError("This is an agent's view, and a preview shows what is hidden from it.", "view")
    with read_for(store, profile) as view:
        selection = Selection(store, view, profile)
        groups = {why: keys for why, keys in _by_reason(judged_keys(view)).items() if reason in (None, why)}
        listed = [(key, why) for why, keys in groups.items() for key in keys[:limit].tolist()][:limit]
        with store.read() as whole:
            lines = claim_lines(whole, [key for key, _ in listed])
    withheld = [
        Withheld(line.id, line.kind, line.entity, line.text, why, REASONS[why].words)
        for key, why in listed
        if (line := lines.get(key))
    ]
    redactions: list[Redaction] = []
    selection.read_words(progress, redactions)
    return ExportPreview(selection.report(), withheld, redactions[:limit])


def _by_reason(judged: dict[str | None, Keys]) -> dict[str, Keys]:
    """Causes come before the claims that only follow their entity."""
    order = list(REASONS)
    return {reason: judged[reason] for reason in sorted(filter(None, judged), key=order.index)}

"""Erasing a claim: first from the files beside the workspace, then from the workspace in one step."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memstudio.core.folders import data_folder, log_folder
from memstudio.core.model.erasure import SHORTEST_TEXT, Erasure, Giveaways, Holder
from memstudio.core.model.errors import InputError, StorageError
from memstudio.core.model.progress import Progress
from memstudio.core.model.texts import quoted, require_unicode
from memstudio.core.model.vocabulary import KINDS
from memstudio.core.ops.erasing import record_erasure
from memstudio.core.store import database
from memstudio.core.store.drafts import sweep_drafts
from memstudio.core.store.edit import Edit
from memstudio.core.store.erasing import Purge
from memstudio.core.store.history import read_events
from memstudio.core.store.locks import index_lock
from memstudio.core.store.recounting import briefs_of, find_record
from memstudio.core.store.scratch import forget_items
from memstudio.core.store.store import Store
from memstudio.core.store.timeline import entries_of
from memstudio.core.store.view import View

_BLOCK = 16 * 1024**2


def erase(
    store: Store,
    claim: str,
    texts: Sequence[str],
    keep_copies: bool,
    reason: str,
    dry_run: bool,
    progress: Progress,
) -> Erasure:
    store.require_writable()
    for text in texts:
        if len(require_unicode(text).strip()) < SHORTEST_TEXT:
            raise InputError(
                f"{quoted(text)} is too short to erase everywhere. Give {SHORTEST_TEXT} characters or more."
            )
    require_unicode(reason)
    purge: Purge | None = None

    def plan(view: View) -> tuple[Edit, dict[str, str]] | None:
        nonlocal purge
        purge = Purge(view, find_record(view, claim), texts, keep_copies)
        if dry_run:
            return None
        progress("Erasing", 0, 0)
        # First, because afterwards nothing would say what to look for if this were cut short.
        _clear_working_files(store, purge.giveaways)
        if not purge.replacements:
            return None
        replacements = purge.table()
        return record_erasure(view, purge, replacements, reason), {
            "contents": purge.contents_with(replacements)
        }

    progress("Looking for copies", 0, 0)
    seq = None
    if dry_run or not database.exists(store.path):
        with store.read() as view:
            plan(view)
    else:
        with index_lock(None if store.is_read_only else store.path, progress):
            seq = store.rewrite(plan)
    assert purge
    with store.read() as view:
        report = _report(view, purge)
    named = {holder.name for holder in report.holders}
    found = [
        Holder("file", str(path))
        for path in _files_holding(store, purge.quotations)
        if path.name not in named
    ]
    return replace(report, holders=[*report.holders, *found], seq=seq)


def _report(view: View, purge: Purge) -> Erasure:
    briefs = briefs_of(view, [*purge.doomed, *purge.copies, *purge.mentions])
    entries, events = entries_of(view, purge.holding_events), read_events(view, purge.holding_events)
    names = view.contents([event.detail["about"] for event in events.values()])
    return Erasure(
        claims=[briefs[key] for key in purge.doomed if briefs[key].kind in KINDS],
        copies=[briefs[key] for key in sorted(purge.copies)],
        notes=len(purge.notes),
        mentions=[briefs[key] for key in sorted(purge.mentions)],
        holders=[
            Holder(entry.kind, names[events[seq].detail["about"]].text, seq, entry.at)
            for seq, entry in sorted(entries.items())
        ],
    )


def _clear_working_files(store: Store, giveaways: Giveaways) -> None:
    forget_items(store.work_folder, giveaways.are_in)
    try:
        sweep_drafts(store.path)
        with suppress(FileNotFoundError):
            shutil.rmtree(database.index_folder_of(store.path))
        for draft in (data_folder() / "drafts").glob("*"):
            if _holds(draft, giveaways):
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(
            f"Cannot delete {error.filename}: {error.strerror}. Nothing was erased yet."
        ) from error


def _files_holding(store: Store, giveaways: Giveaways) -> Iterator[Path]:
    """Those that the history may not know of: copied-in snapshots, copies kept by an upgrade, and logs."""
    yield from sorted(
        p for p in store.path.parent.glob("*.bak") if p.name.startswith(f"{store.path.name}.format-")
    )
    for path in (
        *sorted(database.snapshot_folder_of(store.path).glob("*")),
        *sorted(log_folder().glob("*.log")),
    ):
        if _holds(path, giveaways):
            yield path


def _holds(path: Path, giveaways: Giveaways) -> bool:
    with suppress(OSError), path.open("rb") as file:
        while lines := file.readlines(_BLOCK):
            if giveaways.are_in(b"".join(lines)):
                return True
    return False

"""`workspace.checks`: what the repositories say about the claims."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from memstudio.core.features.checks import reads
from memstudio.core.features.checks.best_lines import best_lines
from memstudio.core.features.checks.code_search import CodeSearch, lines_at, read_code, search_code
from memstudio.core.features.checks.corrections import corrected
from memstudio.core.features.checks.model import CheckSummary, Finding
from memstudio.core.features.checks.named_places import subproject_of
from memstudio.core.features.checks.pinned_lines import PinnedLines
from memstudio.core.features.checks.running import check_repository
from memstudio.core.features.checks.searched_text import SearchedText
from memstudio.core.formats.tracked_text import TrackedText
from memstudio.core.model.errors import InputError
from memstudio.core.model.pins import Evidence, Excerpt
from memstudio.core.model.progress import Progress, silent
from memstudio.core.model.records import Claim
from memstudio.core.model.results import Change
from memstudio.core.model.strings import several
from memstudio.core.model.vocabulary import PROPOSAL_KINDS
from memstudio.core.ops.decisions import apply_approval, revise
from memstudio.core.ops.targets import Target
from memstudio.core.store.edit import Edit
from memstudio.core.store.find import find_claims
from memstudio.core.store.link_state import LinkState
from memstudio.core.store.saved_checks import (
    CHANGED_LINES,
    STALE_REFERENCE,
    SavedCheck,
    save_checks,
    saved_checks,
    standing_results,
)
from memstudio.core.store.store import Store
from memstudio.core.store.view import View


class Checks:
    """A claim's repository is its project's, or else the checkout that holds its linked file.

    Git runs while the workspace is free, so other threads and processes can go on using it.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._searched: dict[Path, SearchedText] = defaultdict(SearchedText)

    def run(self, *, progress: Progress = silent) -> CheckSummary:
        """Sets and clears the flags `stale_reference` and `changed_lines`, on waiting and approved claims.

        It decides nothing, adds no event, and is quick while neither a repository nor a claim has changed.
        """
        self._store.require_writable()
        with LinkState.open(self._store.path) as state, self._store.read() as view:
            seq, memory_files, last = view.seq, state.linked_files(), saved_checks(self._store.path)
            files = reads.files_of_claims(view, state)
            work = {
                folder: (reads.wordings(view, keys), reads.pins_of(view, keys))
                for folder, keys in reads.claims_by_repository(view, state).items()
                if keys
            }
        checks = {
            str(folder): check_repository(
                TrackedText(folder, memory_files), *each, files, last.get(str(folder)), progress
            )
            for folder, each in work.items()
        }
        with self._store.read() as view:
            if checks != last and not self._store.is_read_only and not reads.is_erased_since(view, seq):
                save_checks(self._store.path, checks)
            flagged = {(claim, result["flag"]) for claim, result in standing_results(view)}
        return CheckSummary(
            repositories=len(work),
            claims=sum(len(claims) for claims, _ in work.values()),
            stale_references=sum(flag == STALE_REFERENCE for _, flag in flagged),
            changed_lines=sum(flag == CHANGED_LINES for _, flag in flagged),
            is_different=_results(checks) != _results(last),
            notes=[
                f"{Path(folder).name}: {note}" for folder, each in checks.items() for note in each["notes"]
            ],
        )

    def findings(self, claim: Target) -> list[Finding]:
        """What the last `run` found gone."""
        with self._store.read() as view:
            return _findings(view, _key_of(view, claim))

    def correction(self, claim: Target) -> dict[str, str]:
        """The fields that `fix` would rewrite, with their new text. Empty if there is nothing to fix."""
        with self._store.read() as view:
            return _correction(view, _key_of(view, claim))

    def fix(self, claim: Target, *, pin: Sequence[Evidence] = ()) -> Change:
        """Writes the new place of what has moved into the claim and approves it, in one event."""

        def plan(view: View) -> Edit:
            fields = _correction(view, _key_of(view, claim))
            return revise(view, claim, fields, "", pin) if fields else view.draft().finish("revise")

        change = apply_approval(self._store, plan)
        return change if change.seq else Change(0, "Nothing to fix: no check has found a new place for it")

    def evidence(self, claim: Target) -> Evidence:
        """The few lines of its repository that bear on it now. An agent's view and the past get none."""
        with LinkState.open(self._store.path) as state, self._store.read() as view:
            key = _key_of(view, claim)
            (row,) = view.rows([key]).to_pylist()
            claim_id = view.contents([row["content"]])[row["content"]].id
            if not view.is_whole or not (folder := reads.repository_of(view, state, key)):
                return Evidence(claim_id)
            keys = [key, row["object"]] if row["kind"] in PROPOSAL_KINDS else [key]
            texts = {each.key: each.text for each in reads.wordings(view, keys)}
            pins, memory_files = reads.pins_of(view, keys), state.linked_files()
            file, above = reads.surroundings(view, state, keys[-1])
        repository = TrackedText(folder, memory_files)
        if not repository.is_readable:
            return Evidence(claim_id, notes=[f"Git cannot read {folder}, so none of its lines are shown."])
        lines = PinnedLines(repository)
        followed = [replace(lines.follow(each.pin), pinned_by=each.author) for each in pins]
        pinned = list({(each.place, each.then): each for each in followed}.values())
        text, home = texts[key] or texts[keys[-1]], subproject_of(repository, file)
        found, missing, notes = best_lines(repository, self._searched[folder], text, above, home)
        more = [each for each in found if not any(other.covers(each) for other in pinned)]
        return Evidence(claim_id, folder, repository.head, [*pinned, *more], missing, notes)

    def search_code(
        self, claim: Target, words: Sequence[str], *, limit: int = 200, progress: Progress = silent
    ) -> CodeSearch:
        """The files and lines of the claim's repository that have every word. A limit of 0 gives all."""
        repository = self._repository_of(claim)
        return search_code(repository, self._searched[repository.checkout], several(words), limit, progress)

    def read_code(self, claim: Target, path: str) -> tuple[str, ...]:
        """The lines of a file in the claim's repository, with secrets masked, or the names in a folder.

        There are none of a memory file, or of one that is not tracked, is binary or is over 500 KB.
        """
        return read_code(self._repository_of(claim), path)

    def lines_at(self, claim: Target, place: str) -> Excerpt:
        """Such as `src/retry.py:3-5`, in the claim's repository. `Evidence.with_lines` takes them to pin."""
        return lines_at(self._repository_of(claim), place)

    def _repository_of(self, claim: Target) -> TrackedText:
        with LinkState.open(self._store.path) as state, self._store.read() as view:
            if not view.is_whole:
                raise InputError("The code is shown only in the present, and not in an agent's view.")
            folder = reads.repository_of(view, state, _key_of(view, claim))
            memory_files = state.linked_files()
        if not folder:
            raise InputError("This claim has no repository here. Link its project to search the code.")
        if not (repository := TrackedText(folder, memory_files)).is_readable:
            raise InputError(f"Git cannot read {folder}, so its code cannot be searched.")
        return repository


def _key_of(view: View, claim: Target) -> int:
    return find_claims(view, [claim.id if isinstance(claim, Claim) else claim])[0][0]


def _findings(view: View, key: int) -> list[Finding]:
    return [
        Finding(**each) for _, result in standing_results(view, f"key = {key}") for each in result["findings"]
    ]


def _correction(view: View, key: int) -> dict[str, str]:
    if view.rows([key])["kind"][0].as_py() in PROPOSAL_KINDS:
        return {}
    (wording,) = reads.wordings(view, [key])
    fields = wording.fields
    for finding in _findings(view, key):
        fields = {name: corrected(text, finding) or text for name, text in fields.items()}
    return {name: text for name, text in fields.items() if text != wording.fields[name]}


def _results(checks: dict[str, SavedCheck]) -> dict[str, object]:
    return {stamp: result for each in checks.values() for stamp, result in each["results"].items()}

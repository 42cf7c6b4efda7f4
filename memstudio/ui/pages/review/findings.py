"""What the memory and the repository say about the current claim. It is read on a thread of its own."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QElapsedTimer, QTimer, Signal
from PySide6.QtWidgets import QWidget

from memstudio.core.lookups import Lookups
from memstudio.core.model.errors import CancelledError, NotFoundError
from memstudio.core.model.pins import Evidence, Excerpt
from memstudio.core.model.progress import Progress
from memstudio.core.model.records import Claim, Proposal
from memstudio.core.workspace import Workspace
from memstudio.ui.context import Context
from memstudio.ui.inspector.sections import Lines, Section
from memstudio.ui.links.place import PlaceSection
from memstudio.ui.pages.review.controls import COMPACT, action_button
from memstudio.ui.pages.review.repository_lines import repository_parts
from memstudio.ui.pages.review.seen_guard import SeenGuardPanel
from memstudio.ui.plain_text import masked, tooltip
from memstudio.ui.search_indexer import indexer_of
from memstudio.ui.slow_reads import SlowRead, SlowReads
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.diff import MarkedLabel, differing_spans
from memstudio.ui.widgets.labels import Link, WrappingLabel
from memstudio.ui.widgets.layouts import STRETCH, hbox, vbox
from memstudio.ui.widgets.panels import clear_layout
from memstudio.ui.wording import ago, dotted

if TYPE_CHECKING:
    from memstudio.core.features.checks.model import Finding
    from memstudio.core.features.merging.model import MergeSuggestion
    from memstudio.core.features.similar.model import SimilarClaim, SimilarClaims

_PAUSE = 110
"""Milliseconds on one claim before it is asked about, so that the question never delays a decision."""
_LONGEST_PAUSE = 800
"""Where answers are slow, the pause is as long as the last one took, up to this."""
_AGAIN = 1000
_LONGEST = 400
_SHORT = 120
_NEAR = 0.25


@dataclass(frozen=True)
class Findings:
    similar: SimilarClaims
    namesakes: list[MergeSuggestion]
    evidence: Evidence
    gone: list[Finding]
    correction: dict[str, str]
    parents: list[str]
    can_download: bool


def _find(workspace: Workspace, claim: Claim, progress: Progress) -> Findings:
    lookups, checks = Lookups(workspace), workspace.checks
    evidence = checks.evidence(claim)
    progress("Comparing", 0, 0)  # It stops here if the reviewer has moved on.
    similar = workspace.review.similar(claim)
    progress("Comparing", 0, 0)
    is_flagged, can_download = "stale_reference" in claim.flags, False
    if similar.model_would_help and lookups.search.uses_standard_model():
        can_download = workspace.search.semantic_status().extra_installed
    return Findings(
        similar,
        workspace.merges.suggest_for(claim)[:2] if claim.kind == "entity" else [],
        evidence,
        checks.findings(claim) if is_flagged else [],
        checks.correction(claim) if is_flagged else {},
        lookups.queue.parent_bullets([claim.id]).get(claim.id, []) if claim.extra.get("depth") else [],
        can_download,
    )


class FindingsView(QWidget):
    """Hidden until all of it is known, so that no part pushes another down."""

    changed = Signal()
    replace_requested = Signal(object)
    """The similar claim that is to go."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._reads = context, SlowReads(context, self)
        self._claim: Claim | None = None
        self._found: Findings | None = None
        self._chosen: list[Excerpt] = []
        """Lines that the reviewer has added to this claim's evidence."""
        self._evidence = Evidence("")
        """As it was read, without those."""
        self.boxes: dict[str, SeenGuardPanel] = {}
        """Where each similar claim shows, by its id."""
        self._asked, self._took = QElapsedTimer(), 0
        self.setStyleSheet(COMPACT)
        self.gone, self.similar = Section("Gone from the code"), Section("Replaces?")
        search = action_button(context.actions, "search_code", "Search the code", "G", "quiet")
        self.namesakes, self.repository = Section("The same entity?"), Section("In the repository", search)
        self.place, self.parents = PlaceSection(context), Lines("Listed under")
        self.related, self.offer = Section("On the same subject"), Section("Find more")
        self._sections = (self.gone, self.similar, self.namesakes, self.repository, self.related, self.offer)
        self._contents = {section: vbox(None, spacing=6) for section in self._sections}
        for section, content in self._contents.items():
            section.body.addLayout(content)
        self.remark = WrappingLabel(role="small", colour="muted")
        vbox(
            self,
            *self._sections[:-2],
            self.place,
            self.parents,
            *self._sections[-2:],
            self.remark,
            spacing=16,
        )
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(self._read)
        context.changed.connect(self.read_again)
        context.rights_changed.connect(self._start_over)
        indexer_of(context).changed.connect(self.read_again)
        self.hide()

    def shown_for(self, claim: Claim | None) -> Findings | None:
        """None unless they are on screen, and about these very words."""
        return self._found if self.isVisible() and _same(claim, self._claim) else None

    def older_than(self, claim: Claim | None) -> SimilarClaim | None:
        """The one that the key would replace."""
        found = self.shown_for(claim)
        return _first_older(claim, found) if claim and found else None

    def search_code(self, claim: Claim | None, start: Excerpt | None = None) -> None:
        """It does not wait for the findings, or what is typed next would decide the claim."""
        from memstudio.ui.pages.review.code_search import CodeSearchDialog

        if claim:
            dialog = CodeSearchDialog(self, self._context, claim, start)
            dialog.lines_chosen.connect(partial(self._add_lines, claim))
            dialog.open()

    def follow(self, claim: Claim | None) -> None:
        before, self._claim = self._claim, claim
        self.place.follow(claim)
        if not _same(claim, before):
            self._found, self._chosen = None, []
            if self._reads.is_busy:  # The reviewer is quicker than the answers, which only hold up the queue.
                self._took = min(2 * max(self._took, _PAUSE), _LONGEST_PAUSE)
            self._reads.drop()
            self.hide()
            self._pause.start(min(max(self._took, _PAUSE), _LONGEST_PAUSE))
        elif claim and before and (claim.flags, claim.approval) != (before.flags, before.approval):
            self._pause.start(_PAUSE)

    def read_again(self) -> None:
        if self._found and not self._pause.isActive():
            self._pause.start(_AGAIN)

    def _add_lines(self, claim: Claim, excerpt: Excerpt) -> None:
        if _same(claim, self._claim):
            self._chosen = [excerpt]
            if self._found:
                self._show(claim, replace(self._found, evidence=self._evidence))
            self._context.notice.emit(f"Approving this claim will pin {excerpt.place}")

    def _start_over(self) -> None:
        claim, self._claim = self._claim, None
        self.follow(claim)

    def _read(self) -> None:
        if claim := self._claim:
            self._asked.start()
            work = partial(_find, self._context.workspace, claim)
            self._reads.ask(SlowRead("Looking for evidence", work, partial(self._take, claim), self._fail))

    def _fail(self, error: Exception) -> None:
        self._found = None
        for section in (*self._sections, self.parents):
            section.hide()
        self.remark.setText("" if isinstance(error, NotFoundError | CancelledError) else str(error))
        self.show()
        self.changed.emit()

    def _take(self, claim: Claim, found: Findings) -> None:
        self._took, self._evidence = self._asked.elapsed(), found.evidence
        self._show(claim, found)

    def _show(self, claim: Claim, found: Findings) -> None:
        found = replace(found, evidence=found.evidence.with_lines(*self._chosen))
        if found != self._found or found.can_download:
            self._found, self.boxes = found, {}
            matches = found.similar.similar
            leading = _leading(claim, found)
            parts = {
                self.gone: self._gone(found),
                self.similar: [self._similar(claim, each) for each in leading],
                self.related: [self._similar(claim, each) for each in matches if each not in leading],
                self.namesakes: [part for pair in found.namesakes for part in self._namesake(claim, pair)],
                self.repository: repository_parts(
                    found.evidence,
                    {each.subject for each in found.gone},
                    self._chosen,
                    partial(self.search_code, claim),
                ),
                self.offer: self._offer() if found.can_download else [],
            }
            for section, widgets in parts.items():
                clear_layout(self._contents[section])
                for widget in widgets:
                    self._contents[section].addWidget(widget)
                section.setVisible(bool(widgets))
            self.parents.set_lines(
                [] if self.place.place else [(masked(each, _LONGEST), "") for each in found.parents]
            )
            self.remark.setText("No other claim is like it." * (not matches and claim.kind == "observation"))
        self.show()
        self.similar.heading.setText("Replaces?" if self.older_than(claim) else "Similar claims")
        self.changed.emit()

    def _gone(self, found: Findings) -> list[QWidget]:
        parts: list[QWidget] = [WrappingLabel(each.message, colour="warning") for each in found.gone]
        if found.correction and self._context.can_write():
            parts.append(action_button(self._context.actions, "fix", "Write the new place and approve", "P"))
        return parts

    def _similar(self, claim: Claim, similar: SimilarClaim) -> QWidget:
        other, box = similar.claim, SeenGuardPanel("card", spacing=3, padding=8)
        box.set_subject(other.id, by_itself=True)
        self.boxes[other.id] = box
        words = MarkedLabel("warning")
        words.setText(masked(other.text, _LONGEST if _is_near(similar) else _SHORT))
        if words.text() == other.text and _is_near(similar):
            words.spans = similar.differing
        elif _is_near(similar):  # It is cut or masked, so the places are others.
            words.spans = differing_spans(words.text(), masked(claim.text, _LONGEST))[0]
        words.setToolTip(tooltip(similar.why))
        state = "waiting" if other.approval == "unreviewed" else other.approval
        remark = dotted(state, ago(other.provenance.created_utc), "written later" * similar.is_newer)
        foot = hbox(None, (WrappingLabel(remark, "small", "warning" if similar.is_newer else "muted"), 1))
        if _can_replace(claim, similar) and self._context.can_write():
            assert self._found
            key = "R" * (similar is _first_older(claim, self._found))
            foot.addWidget(Button("Replace", partial(self.replace_requested.emit, similar), "quiet", key))
        box.body.addWidget(words)
        if not similar.same_entity and other.kind != "entity":
            file = (other.source.path or "").rpartition("/")[2]
            home = dotted(
                f"On {masked(similar.entity, _SHORT)}", file * (other.source.path != claim.source.path)
            )
            box.body.addWidget(WrappingLabel(home, "small", "muted"))
        box.body.addLayout(foot)
        return box

    def _namesake(self, claim: Claim, pair: MergeSuggestion) -> list[QWidget]:
        entity, name = (pair.other, pair.other_name) if pair.keep == claim.id else (pair.keep, pair.keep_name)
        row, link = QWidget(), Link(name)
        link.clicked.connect(lambda: self._context.entity_requested.emit(entity))
        hbox(row, link, STRETCH, action_button(self._context.actions, "tab_merge", "Merge…", "", "quiet"))
        return [row, WrappingLabel(dotted(*pair.reasons), "small", "muted")]

    def _offer(self) -> list[QWidget]:
        indexer = indexer_of(self._context)
        if indexer.meanings:
            return [WrappingLabel("The model is being prepared.", "small", "muted")]
        text = "A model on this computer would also find this in other words."
        download = Button(
            "Download the model (90 MB)", partial(indexer.build_meanings, download=True), "quiet"
        )
        return [WrappingLabel(str(indexer.meanings_error or text), "small", "muted"), download]


def _same(one: Claim | None, other: Claim | None) -> bool:
    return bool(one and other and (one.id, one.revision) == (other.id, other.revision))


def _can_replace(claim: Claim, similar: SimilarClaim) -> bool:
    is_plain = not isinstance(claim, Proposal) and not isinstance(similar.claim, Proposal)
    is_standing = similar.claim.approval != "quarantined"
    return is_plain and is_standing and claim.approval == "unreviewed"


def _first_older(claim: Claim, found: Findings) -> SimilarClaim | None:
    """To replace a newer or a distant one takes a click on it."""
    older = (each for each in found.similar.similar if _is_near(each) and not each.is_newer)
    return next((each for each in older if _can_replace(claim, each)), None)


def _leading(claim: Claim, found: Findings) -> list[SimilarClaim]:
    """Above the repository's lines there is room only for the closest, and the one that the key replaces."""
    near = list(filter(_is_near, found.similar.similar))
    kept = (*near[:1], _first_older(claim, found))
    return [each for each in near if each in kept or not found.evidence.excerpts]


def _is_near(similar: SimilarClaim) -> bool:
    """A claim that shares few words would only push the repository's lines out of sight."""
    length, differing = len(similar.claim.text), sum(end - start for start, end in similar.differing)
    return similar.score >= _NEAR and (length <= _SHORT or differing < length / 2)

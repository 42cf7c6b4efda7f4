"""Who could read the current claim once it is approved."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QTimer

from memstudio.core.model.actors import short_name
from memstudio.core.model.errors import NotFoundError
from memstudio.core.model.flow_results import OUTSIDE, Readership
from memstudio.core.model.records import Claim
from memstudio.ui.inspector.sections import Lines
from memstudio.ui.studio import Studio

_PAUSE = 200
"""Milliseconds on one claim before it is asked about, so that the question never delays a decision."""


class Readers(Lines):
    def __init__(self, studio: Studio) -> None:
        super().__init__("Once approved, readable by")
        self._studio = studio
        self._claim: Claim | None = None
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE)
        self._pause.timeout.connect(self._read)
        self.hide()

    def follow(self, claim: Claim | None) -> None:
        if claim is self._claim or claim is None:
            return
        is_another = self._claim is None or claim.id != self._claim.id
        self._claim = claim
        if is_another:
            self._studio.tasks.drop(self, "readers")
        if is_another or not self._pause.isActive():
            self._pause.start()

    def _read(self) -> None:
        if claim := self._claim:
            read = partial(self._studio.workspace.flow.readers, claim.id)
            self._studio.tasks.read(self, read, partial(self._show, claim), self._fail, channel="readers")

    def _show(self, claim: Claim, readers: Sequence[Readership]) -> None:
        if claim.kind == "deletion":
            self.heading.setText("Until deleted, readable by")
        else:
            self.heading.setText(
                "Readable by" if claim.approval == "approved" else "Once approved, readable by"
            )
        by_reason: dict[str, list[str]] = defaultdict(list)
        for each in readers:
            by_reason[each.reason].append(
                "anyone outside" if each.reader == OUTSIDE else short_name(each.reader)
            )
        allowed = ", ".join(by_reason.pop("", ())) or "Curators only"
        barred = (f"Not {', '.join(names)}: {reason}" for reason, names in by_reason.items())
        self.set_lines([(allowed, ""), *((line, "") for line in barred)])

    def _fail(self, error: Exception) -> None:
        self.set_lines([] if isinstance(error, NotFoundError) else [(str(error), "")])

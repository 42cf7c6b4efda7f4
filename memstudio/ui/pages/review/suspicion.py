"""Keeps the suspicion of the waiting claims up to date, away from the thread that saves decisions."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from memstudio.core.model.errors import CancelledError
from memstudio.core.model.records import Claim
from memstudio.ui.pages.review.feed import Feed
from memstudio.ui.pages.review.repeated_job import RepeatedJob
from memstudio.ui.studio import Studio
from memstudio.ui.work.review import Suspects, find_suspects

_PAUSE = 1500
"""Milliseconds after a change before the model is fitted again."""


class Suspicion(QObject):
    """Until a refit ends, the scores of the last one show."""

    changed = Signal()

    def __init__(self, studio: Studio, feed: Feed, view: QWidget) -> None:
        super().__init__(view)
        self._feed = feed
        self._suspects: Suspects | None = None
        self._refit = RepeatedJob(studio, view, "Ranking by suspicion", self._work)
        self._refit.found.connect(self._adopt)
        self._refit.failed.connect(self._fail)

    def of(self, claim: Claim) -> tuple[float, list[str]] | None:
        """Its score and top reasons. None unless it was waiting at the last refit."""
        suspects = self._suspects
        if suspects is None or claim.approval != "unreviewed" or claim.id not in suspects.keys:
            return None
        key = suspects.keys[claim.id]
        return float(suspects.ranking.scores_of([key])[0]), suspects.ranking.reasons_of(key)

    def refresh(self, from_elsewhere: bool) -> None:
        if self._feed.awaits_ranking:
            self._refit.ask()
        elif from_elsewhere:
            self._refit.ask(_PAUSE)
        else:
            self._refit.postpone(_PAUSE)

    def resume(self) -> None:
        self._refit.resume()

    def follow_filter(self) -> None:
        if self._feed.awaits_ranking:
            self._refit.abandon()
            self._refit.ask()

    def forget(self) -> None:
        self._suspects = None
        self._refit.abandon()

    def _work(self) -> Callable[..., Suspects]:
        return partial(find_suspects, self._feed.where if self._feed.order == "suspicion" else None)

    def _adopt(self, suspects: Suspects) -> None:
        self._suspects = suspects
        if suspects.cards is not None:
            self._feed.rank(suspects.cards)
        self.changed.emit()

    def _fail(self, error: Exception) -> None:
        if self._feed.awaits_ranking:
            self._feed.do_without_ranking()
            self._feed.failed.emit(error)
        elif not isinstance(error, CancelledError):
            self._feed.failed.emit(error)
